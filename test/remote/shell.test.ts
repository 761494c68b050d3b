// What a run counts on in a copy and its shell, on this machine and on a worker alike.
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { rgPath } from "@vscode/ripgrep";
import { describe, expect, onTestFinished, test } from "vitest";
import { openPool } from "../../src/remote/client/pool";
import { receiveEdits } from "../../src/remote/client/transfer";
import { readPoolOptions } from "../../src/remote/options";
import { OPERATIONS } from "../../src/remote/protocol";
import { openSandbox } from "../../src/sandbox/confined";
import { eventually } from "../support/project";
import { processesWith } from "../support/project-folder.mjs";
import { bytes, captured, commitFiles, fixture, read } from "../workspace/fixture";
import { hasNoLease, holds, useCluster } from "./support";

const { address, dist, worker } = await useCluster();
const FILES = {
  "a.txt": "a\n",
  "b.txt": "b\n",
  "dir/c.txt": "c\n",
  ".gitignore": "out\n",
  ".env": "KEY=marker-secret\n",
};

async function open(kind, { files = FILES, env = {}, sharedSecrets = [], isTracked = false } = {}) {
  const place = fixture(files);
  if (isTracked) place.sh("git init -q && git add -A");
  const local = await place.open({ shareSecrets: [".env"] });
  const { commit } = (await local.snapshot()).version;
  const findProjectPaths = async () => ({ folder: place.folder, checkouts: [], private: [place.dir] });
  const onOutage = (message) => expect.unreachable(message);
  const options = readPoolOptions(address, undefined, env);
  const { workspace, sandbox } =
    kind === "remote"
      ? await openPool({ options, workspace: local, dir: place.dir, sharedSecrets, onOutage, onNotice() {} })
      : { workspace: local, sandbox: openSandbox({ env: place.env, ripgrep: rgPath, assets: dist, findProjectPaths }) };
  onTestFinished(() => sandbox.close());

  async function claim(owner, at = commit) {
    const copy = await workspace.claimCopy(owner, at);
    const session = sandbox.openSession();
    const fill = async (command, more) => ({
      ...(await copy.prepareForCommands()),
      ...{ command, cwd: copy.root, temp: copy.temp, services: [], hosts: [], timeoutMs: 100_000 },
      ...{ signal: new AbortController().signal, ...more },
    });
    return {
      copy,
      session,
      run: async (command, more = {}) => session.run(await fill(command, more)),
      runAlone: async (command, more = {}) => sandbox.run(await fill(command, more)),
      start: async (command) => session.start(await fill(command, {})),
    };
  }
  return { ...place, workspace, commit, claim, ...(await claim("run/a")) };
}

describe.each(["local", "remote"])("%s", (kind) => {
  test("a command sees the copy's edits, and the copy gets the command's", async () => {
    const { copy, run, workspace, commit } = await open(kind);
    await copy.write("a.txt", bytes("edited\n"));
    await copy.write("out/ignored.txt", bytes("ignored\n"));
    await copy.remove("b.txt");
    const first = await run("cat a.txt out/ignored.txt; git status --short; exit 3");
    expect(first).toMatchObject({ exit: 3, output: "edited\nignored\n M a.txt\n D b.txt\n" });

    await run("git checkout -q a.txt; rm -r dir; echo x > dir; chmod +x dir; ln -s a.txt link; echo 1 > out/built");
    expect(await captured(copy)).toEqual(["D b.txt", "A dir", "D dir/c.txt", "A link"]);
    expect((await copy.capture()).map(({ after }) => after?.mode)).toEqual([undefined, "100755", undefined, "120000"]);

    expect(await read(copy, "out/built")).toBe("1\n");
    await copy.remove("a.txt");
    await expect(copy.read("a.txt")).rejects.toThrow(/a\.txt/);

    const next = (await commitFiles(workspace, commit, { "merged.txt": "merged\n" })).commit;
    await copy.moveTo(next, next);
    expect((await run("cat merged.txt b.txt out/built; git status --short")).output).toBe("merged\nb\n1\n");

    await run("echo stashed > a.txt; git stash -q");
    expect(copy.hasStash()).toBe(true);
    expect(await copy.listDropped([], [])).toEqual([{ path: "a.txt", reason: "only in the stash" }]);
  });

  test("a copy for checks finds nothing that an earlier one left in Go's build cache", async () => {
    const { copy, run, claim } = await open(kind);
    const folder = (await run('mkdir -p "$GOCACHE"; touch "$GOCACHE/planted"; pwd')).output;
    await copy.release();
    if (kind === "remote") await eventually(() => hasNoLease(worker));
    const checks = await claim("run/checks");
    await checks.copy.resetCaches();
    expect((await checks.run('pwd; ls "$GOCACHE" 2> /dev/null')).output).toBe(folder);
  });

  test("a background process lasts, and what it writes can be read", async () => {
    const { copy, session, run, start } = await open(kind);
    const server = await start("echo up; until [ -f go ]; do sleep 0.05; done; echo late > late.txt; sleep 600");
    await run("touch go");
    await eventually(() => session.whilePaused(() => read(copy, "late.txt").catch(() => "")));
    expect(await server.takeOutput()).toBe("up\n");
    await server.stop();
    await expect(server.result).rejects.toThrow();
  });

  test("output shows while a command runs, and a stop or a time limit ends its processes", async () => {
    const { run } = await open(kind);
    const sleeper = `sleep 600.${process.pid}`;
    const stopping = new AbortController();
    const onOutput = (text) => text.includes("begun") && stopping.abort(new Error("Stopped."));
    await expect(run(`echo begun; ${sleeper}`, { signal: stopping.signal, onOutput })).rejects.toThrow("Stopped.");
    await eventually(() => processesWith(sleeper).length === 0);
    expect(await run("echo slow; sleep 600", { timeoutMs: 1_000 })).toMatchObject({ exit: null });
  });

  test("a command can change a fixture with a secret file's name, if git tracks it", async () => {
    const { copy, run } = await open(kind, { files: { "fixtures/app.env": "A=1\n" }, isTracked: true });
    await run("echo B=2 >> fixtures/app.env; echo C=3 > fixtures/new.env");
    expect(await captured(copy)).toEqual(["M fixtures/app.env"]);
    expect(await copy.listDropped([], [])).toEqual([{ path: "fixtures/new.env", reason: "counts as a secret file" }]);
  });

  test("commands run side by side, and files in the temporary folder go with them", async () => {
    const { copy, runAlone } = await open(kind);
    const folder = join(copy.temp, "reports");
    fs.mkdirSync(folder);
    fs.writeFileSync(join(folder, "given"), "given\n");
    const meets = (own, other) => `touch ${own}; until [ -f ${other} ]; do sleep 0.05; done`;
    await Promise.all([
      runAlone(`${meets("one", "two")}; cp '${folder}/given' '${folder}/left'`, { exchange: { paths: [folder] } }),
      runAlone(meets("two", "one")),
    ]);
    expect(fs.readFileSync(join(folder, "left"), "utf8")).toBe("given\n");
    expect(await captured(copy)).toEqual(["A one", "A two"]);
  });
});

test.each([
  ["through the external storage", () => ({})],
  ["in parts, where the two sides share none", (base) => ({ CREWBOARD_TEMPORAL_STORAGE: join(base, "storage") })],
])("files larger than a payload travel %s", async (_, getEnv) => {
  const large = randomBytes(3 * 2 ** 20);
  const { copy, run } = await open("remote", { files: { large }, env: getEnv(fixture().base) });
  await copy.write("second", large.subarray(1));
  expect(await run("cat large second > both")).toMatchObject({ exit: 0 });
  expect(Buffer.concat([large, large.subarray(1)]).equals(await copy.read("both"))).toBe(true);
});

test("a worker gets a secret file only if it is shared for remote use, and keeps none", async () => {
  const unshared = await open("remote");
  expect((await unshared.run("cat .env")).exit).toBe(1);
  await unshared.copy.release();
  await eventually(() => hasNoLease(worker));
  const { copy, run } = await open("remote", { sharedSecrets: [".env"] });
  expect((await run("cat .env")).output).toBe("KEY=marker-secret\n");
  expect(holds(worker.home, "marker-secret")).toBe(true);
  await copy.release();
  await eventually(() => hasNoLease(worker));
  expect(holds(worker.home, "marker-secret")).toBe(false);
});

test("a setup's result serves the project's later copies, and another project sees nothing of it", async () => {
  const setup = { setup: { inputs: ["a.txt"], isOnSnapshot: true } };
  const install = "mkdir out; date +%N > out/stamp; cat b.txt > out/seen";
  const first = await open("remote");
  await first.copy.write("b.txt", bytes("an agent's edit\n"));
  await first.runAlone(install, setup);
  const made = (await first.run("cat out/*")).output;
  expect(made).toMatch(/^b\n\d+\n$/);

  const second = await first.claim("run/b");
  await second.runAlone(install, setup);
  expect((await second.run("cat out/*")).output).toBe(made);
  const changed = await first.claim("run/c");
  await changed.copy.write("a.txt", bytes("another input\n"));
  await changed.runAlone(install, setup);
  expect((await changed.run("cat out/*")).output).not.toBe(made);

  const other = await open("remote");
  const looking = `find '${worker.home}' -name stamp; cat ${(await first.run("pwd")).output.trim()}/a.txt`;
  expect((await other.run(looking, { allowedPaths: [worker.home] })).output).toMatch(/^cat: .*No such file[^\n]*\n$/);
  await other.runAlone(install, setup);
  expect((await other.run("cat out/*")).output).not.toBe(made);
});

test("a setup's kept result never replaces source files that have changed since", async () => {
  const setup = { setup: { inputs: ["a.txt"], isOnSnapshot: true } };
  const generate = "cp b.txt dir/c.txt";
  const { runAlone, claim, workspace, commit } = await open("remote");
  await runAlone(generate, setup);
  expect((await (await claim("run/same")).runAlone(generate, setup)).output).toMatch(/had the result/);

  const newer = await commitFiles(workspace, commit, { "b.txt": "newer\n", "dir/c.txt": "newer\n" });
  const later = await claim("run/later", newer.commit);
  await later.runAlone(generate, setup);
  expect(await read(later.copy, "dir/c.txt")).toBe("newer\n");

  const build = "mkdir -p data/out; touch data/out/built";
  await (await claim("run/build")).runAlone(build, setup);
  const withData = await claim("run/data", (await commitFiles(workspace, commit, { "data/seed": "1\n" })).commit);
  await withData.runAlone(build, setup);
  expect(await captured(withData.copy)).toEqual([]);
});

test("what comes back is judged here: links that lead out, secret files, paths and contents", async () => {
  const { copy, run, workspace } = await open("remote");
  await run("ln -s /etc absolute; ln -s ../.. dir/up; ln -s ../a.txt dir/fine; ln -s .. dir/top");
  await run("ln -s top/.. dir/via");
  expect(await captured(copy)).toEqual(["A dir/fine", "A dir/top"]);
  expect((await copy.listDropped([], [])).map(({ path }) => path)).toEqual(["absolute", "dir/up", "dir/via"]);

  const [blob] = await workspace.objects.writeBlobs([bytes("x")]);
  const edit = (path, id = blob) => ({ list: [{ path, file: { blob: id, mode: "100644" }, bytes: 1 }], blobs: [] });
  const isRead = (path) => OPERATIONS.sync.output.safeParse({ edits: edit(path), version: 1, hasStash: false }).success;
  expect(["a/b", "../a", "/a", ".git/config", "a/.GIT/b", "a//b"].filter(isRead)).toEqual(["a/b"]);
  const route = { workspace, lease: { call: async () => [bytes("y")] } };
  expect(await receiveEdits(route, copy.mirror, edit(".env"))).toMatchObject([{ path: ".env" }]);
  await expect(receiveEdits(route, copy.mirror, edit("new", "1".repeat(40)))).rejects.toThrow(/other files/);
  expect(await captured(copy)).toEqual(["A dir/fine", "A dir/top"]);
});
