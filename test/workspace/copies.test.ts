import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { bytes, COMMIT, captured, commitFiles, fingerprint, fixture, put, read, search } from "./fixture";

const FILES = { ".gitignore": "generated/\n", "a.txt": "a\n", "src/b.txt": "b\n" };

test.each([
  "git add -A; git commit -qm mine",
  "git stash -u; git stash pop",
  "git checkout -qb mine; git add -A; git commit -qm mine; git gc -q --prune=now",
  "rm -rf .git; git init -q",
  "git init -q new; git init -q src",
  "git config core.fsmonitor 'touch fired'; echo new > .git/info/exclude",
])("an agent's work is captured after `%s`", async (script) => {
  const f = fixture(FILES);
  f.sh(COMMIT);
  const before = fingerprint(f.user);
  const { copy } = await f.start();
  const status = await f.command(copy, "echo more >> a.txt; mkdir new; echo c > new/c.txt; git status --short");
  expect(status).toBe(" M a.txt\n?? new/\n");
  await f.command(copy, script);
  expect(await captured(copy)).toEqual(["M a.txt", "A new/c.txt"]);
  expect(fingerprint(f.user)).toEqual(before);
});

test("only ignore rules, from wherever they come, and installed dependencies keep a file out", async () => {
  const f = fixture({ ...FILES, ".gitignore": "generated/\n!keep.log\nwas-ignored\n", "generated/seed": "s" });
  f.sh(`cd ..; echo '*.log' > .gitignore; ${COMMIT}; git add -f project/generated; echo '*.mine' >> .git/info/exclude
    echo '*.swp' > ~/ignore; git config --global core.excludesFile ~/ignore`);
  const { copy } = await f.start();
  const ignored = ["generated/x", "a.log", "a.mine", "a.swp", "node_modules/x/y"];
  const carried = [":odd", "dist/app.js", "generated/seed", "keep.log", "was-ignored"];
  await copy.write(".gitignore", bytes("generated/\n!keep.log\n"));
  for (const path of [...ignored, ...carried]) await copy.write(path, bytes("x"));
  put(copy.root, { "py/pyvenv.cfg": "", "py/lib/x.py": "" });
  expect((await copy.capture()).map(({ path }) => path)).toEqual([".gitignore", ...carried]);
  const dropped = await copy.listDropped(await copy.capture(), [...ignored, ...carried, "none.log"]);
  expect(dropped).toEqual(ignored.map((path) => ({ path, reason: "ignored by git" })));
});

test.each([
  ["mkdir generated; echo x > generated/x", []],
  ["echo x > .env.d.ts; truncate -s 1G big", ["\\.env.d.ts: .*secret", "big: larger than"]],
  ["echo x > nul; touch Aux.txt null", ["Aux.txt: .*Windows reserves", "nul: .*Windows reserves"]],
  ["git checkout -qb side; echo x > a.txt; git commit -qam x; git checkout -q -", ["a.txt: .*commit on side"]],
  ["git checkout -qb side; git rm -q a.txt; git commit -qm x; git checkout -q -; git gc -q", ["a.txt: .*on side"]],
  ["echo x > a.txt; git commit -qam x; git checkout -q HEAD~; echo y > a.txt", ["a.txt: .*on no branch"]],
  ["echo x > a.txt; git stash -q; echo y > a.txt", ["a.txt: .*stash"]],
  ["git checkout -qb one; echo x > a.txt; git commit -qam x; git checkout -qb two; echo y > a.txt", []],
])("after `%s`, what no capture holds is named", async (script, expected) => {
  const f = fixture({ ...FILES, ".env": "A=1\n" });
  const { copy } = await f.start({ shareSecrets: [".env"] });
  await f.command(copy, script);
  const dropped = await copy.listDropped(await copy.capture(), []);
  expect(dropped.map(({ path, reason }) => `${path}: ${reason}`)).toEqual(
    expected.map((one) => expect.stringMatching(one)),
  );
});

test("an ignored folder is listed and searched when it is asked for", async () => {
  const f = fixture({ ".gitignore": "generated/\n*.out\n" });
  const { copy } = await f.start();
  put(f.dir, { ".gitignore": "*" });
  put(copy.root, { "generated/client/api.js": "word", "generated/a.out": "word" });
  expect([await copy.list({}), await search(copy, "word")]).toEqual([[".gitignore"], []]);
  expect(await copy.list({ path: "generated" })).toEqual(["generated/a.out", "generated/client/api.js"]);
  expect(await search(copy, "word", { path: "generated/client" })).toHaveLength(1);
  expect(await search(copy, "word", { path: "generated" })).toHaveLength(2);
});

test("moving to a commit keeps what is ignored, and measures from the new base", async () => {
  const f = fixture(FILES);
  const { workspace, commit, copy } = await f.start();
  await f.command(
    copy,
    "mkdir generated stray; echo g > generated/g; echo s > stray/s; echo mine > a.txt; rm src/b.txt",
  );
  const head = await commitFiles(workspace, commit, { "theirs.txt": "t\n" });
  const merged = await commitFiles(workspace, head.commit, { "a.txt": "merged\n" });
  await copy.moveTo(merged.commit, head.commit);
  expect([copy.base, await captured(copy)]).toEqual([head.commit, ["M a.txt"]]);
  expect(await f.command(copy, "ls; cat generated/g; git diff HEAD --name-only")).toBe(
    "a.txt\ngenerated\nsrc\ntheirs.txt\ng\na.txt\n",
  );
});

test("a copy goes between any two trees, whatever a command did to it meanwhile", async () => {
  const f = fixture();
  const workspace = await f.open();
  const shapes = [
    "true",
    "echo 1 > X",
    "echo 2 > X; chmod +x X",
    "mkdir -p X/y; echo 1 > X/y/z",
    "mkdir X; echo 1 > X/y",
    "ln -s .. X",
  ];
  const triples = shapes.flatMap((a) => shapes.flatMap((b) => shapes.map((c) => [a, b, c])));
  const build = (step: number) =>
    `rm -rf ./*; ${triples.map((triple, n) => triple[step].replaceAll("X", `x${n}`)).join("; ")}`;
  const shapeOf = (folder: string) =>
    f.sh("find . | sort; find . -type f -perm -100 | sort; grep -r . . | sort", folder);
  const commits = [];
  for (const step of [0, 2]) {
    f.sh(build(step));
    commits.push((await workspace.snapshot()).version.commit);
  }
  const [from, to] = commits;
  for (const how of ["claim", "move"]) {
    let copy = await workspace.claimCopy("run/a", from);
    f.sh(build(1), copy.root);
    if (how === "claim") copy = await workspace.claimCopy("run/a", to);
    else await copy.moveTo(to, to);
    expect([shapeOf(copy.root), await copy.capture()], how).toEqual([shapeOf(f.folder), []]);
  }
});

test("a copy stays its owner's across a restart, and is clean for the next", async () => {
  const f = fixture(FILES);
  const { commit, copy } = await f.start();
  await f.command(
    copy,
    `echo mine > a.txt; mkdir generated; echo > generated/g; echo > ${copy.temp}/t; git commit -qam mine; git branch mine`,
  );
  const restarted = await f.open();
  expect((await restarted.claimCopy("other/a", commit)).root).not.toBe(copy.root);
  expect(await restarted.reclaimCopy("run/b")).toBeUndefined();
  expect(await (await restarted.reclaimCopy("run/a"))?.capture()).toHaveLength(1);

  await restarted.releaseCopies((owner) => owner.startsWith("run/"));
  expect(await restarted.reclaimCopy("run/a")).toBeUndefined();
  expect(await restarted.reclaimCopy("other/a")).toBeDefined();
  const next = await restarted.claimCopy("run/c", commit);
  await copy.release();
  await expect(copy.moveTo(commit, commit)).rejects.toThrow("no longer");
  expect(next.root).toBe(copy.root);
  expect(await f.command(next, `cat a.txt; ls . ${next.temp}; git for-each-ref`)).toBe(
    `a\n.:\na.txt\nsrc\n\n${next.temp}:\n`,
  );
  expect(await restarted.reclaimCopy("run/c")).toBeDefined();
});

test.each([
  ["rm -r work", false],
  ["rm index; rm -r work/src", false],
  ["rm state.json; rm work/a.txt", false],
  ["echo '{\"own' > state.json", false],
  ["rm -r work; ln -s ../../../user/project work", false],
  ["echo damaged > index", false],
  ["rm -r tmp; touch index.lock", true],
])("three tasks start at once after `%s` in a copy", async (damage, survives) => {
  const f = fixture(FILES);
  const { workspace, commit, copy } = await f.start();
  const before = fingerprint(f.user);
  f.sh(damage, dirname(copy.root));
  expect(Boolean(await workspace.reclaimCopy("run/a"))).toBe(survives);
  const copies = await Promise.all(["run/a", "run/b", "run/c"].map((owner) => workspace.claimCopy(owner, commit)));
  expect(new Set(copies.map(({ root }) => root)).size).toBe(3);
  for (const each of copies) expect([await each.list({}), await each.capture()]).toEqual([Object.keys(FILES), []]);
  expect(fingerprint(f.user)).toEqual(before);
});

test("a move that was cut off is finished when the copy is reclaimed", async () => {
  const f = fixture(FILES);
  const { workspace, commit } = await f.start();
  const next = await commitFiles(workspace, commit, { "a.txt": "next\n", "src/b.txt": null });
  const cutOff = await (await f.open({ env: { PATH: "/nowhere" } }))
    .claimCopy("run/none", commit)
    .catch(() => "failed");
  expect([cutOff, await workspace.reclaimCopy("run/none")]).toEqual(["failed", undefined]);

  const env = { ...f.env, PATH: join(f.base, "bin") };
  f.sh(`mkdir ${env.PATH}; ln -s $(command -v git) ${env.PATH}`);
  const copy = await (await f.open({ env })).reclaimCopy("run/a");
  fs.rmSync(env.PATH, { recursive: true });
  await expect(copy?.moveTo(next.commit, commit)).rejects.toThrow("Git was not found");
  const reclaimed = await workspace.reclaimCopy("run/a");
  expect(reclaimed && [await read(reclaimed, "a.txt"), await captured(reclaimed)]).toEqual([
    "next\n",
    ["M a.txt", "D src/b.txt"],
  ]);
});
