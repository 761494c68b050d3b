import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Refusal } from "../../src/run/errors";
import { LIMITS } from "../../src/run/limits";
import { atEntry } from "../../src/workspace/copies/open-folder";
import { bytes, COMMIT, captured, commitFiles, fingerprint, fixture, read, search } from "./fixture";

const OUTSIDE = { "../outside/a.txt": "private\n", "../outside/node_modules/x/index.js": "private\n" };

test("a path that is no ordinary place in the copy is refused, with the cause", async () => {
  const f = fixture({ ...OUTSIDE, "src/App.js": "a", ".env": "x" });
  const { copy } = await f.start();
  await f.command(
    copy,
    `ln -s ${f.user}/outside out; ln -s ../index up; ln -s ${f.user}/outside/new dangling; ln -s loop loop
     ln -s .git/config settings; ln -s .env.local alias; ln -s missing/../../x crooked; mkfifo pipe`,
  );
  const before = fingerprint(f.user);
  const refused = {
    outside: ["../x", "src/../src/App.js", join(f.folder, "src/App.js"), "out/a.txt", "out/new/x", "up", "dangling"],
    ".git": [".git/config", "src/.GIT/hooks/x", ".git./x", "GIT~1/x", ".g\u200cit/x", "settings"],
    secret: [".env", "src/.ENV.production", "alias", "keys/id_rsa"],
    Windows: ["nul", "src/Con.txt", "aux/x.js", "name."],
    "only in case": ["src/app.js", "SRC/new.js"],
    NUL: ["a\0b", "a/".repeat(600)],
    "no usable file name": ["src\\b.js", "a\nb", "n".repeat(300)],
    pipe: ["pipe"],
    loop: ["loop"],
    "broken link": ["crooked"],
    "is a file": ["src/App.js/x"],
    "is a folder": ["src", "", "."],
  };
  for (const [cause, paths] of Object.entries(refused))
    for (const path of paths)
      for (const attempt of [() => copy.resolve(path), () => copy.read(path), () => copy.write(path, bytes("x"))]) {
        const error = await attempt().catch((thrown) => thrown);
        expect(error, path).toBeInstanceOf(Refusal);
        expect(error.message, path).toContain(cause);
      }
  await expect(copy.list({ path: "out" })).rejects.toThrow("outside");
  await expect(copy.move("src/App.js", "out/b")).rejects.toThrow("outside");
  await expect(copy.remove("out/a.txt")).rejects.toThrow("outside");
  expect(await search(copy, "private")).toEqual([]);
  expect(fingerprint(f.user)).toEqual(before);
});

test("a write goes to a link's target and keeps its mode; a removal takes the link", async () => {
  const f = fixture({ "bin/run.sh": "old", "deep/only/one": "1", "aux.c": "c" });
  f.sh("chmod +x bin/run.sh; ln -s bin/run.sh start; ln -s bin tools; ln -s bin/later soon");
  const { copy } = await f.start();
  expect(await copy.resolve("start")).toEqual({ path: "bin/run.sh", exists: true });
  expect(await copy.resolve("start", { followLastLink: false })).toEqual({ path: "start", exists: true });
  expect(await copy.resolve("./tools//new/x")).toEqual({ path: "bin/new/x", exists: false });
  expect(await copy.resolve("soon")).toEqual({ path: "bin/later", exists: false });
  expect(await copy.resolve(join(copy.root, "aux.c"))).toEqual({ path: "aux.c", exists: true });
  const long = `${"folder/".repeat(30)}x`;
  await copy.write("bin/run.sh", bytes("new"));
  await copy.remove("start");
  await copy.move("deep/only/one", long);
  await expect(copy.move("aux.c", long)).rejects.toThrow("already exists");
  await expect(copy.remove("missing")).rejects.toThrow("does not exist");
  expect(await captured(copy)).toEqual(["M bin/run.sh", "D deep/only/one", `A ${long}`, "D start"]);
  expect((await copy.capture())[0].after?.mode).toBe("100755");
  expect(fs.existsSync(join(copy.root, "deep"))).toBe(false);
});

test("links that a command left lead no capture, update, dependency copy or cleanup outside", async () => {
  const f = fixture({
    ...OUTSIDE,
    "src/a.txt": "a\n",
    "web/b": "b",
    "web/node_modules/x/index.js": "x",
    "node_modules/x/index.js": "x",
  });
  const { workspace, commit, copy } = await f.start();
  const outside = join(f.user, "outside");
  const plant = `rm -rf src web .git node_modules/x ${copy.temp}; for at in src web .git node_modules/x ${copy.temp}; do ln -s ${outside} $at; done`;
  const before = fingerprint(f.user);

  await f.command(copy, plant);
  expect(await captured(copy)).toEqual(["A src", "D src/a.txt", "A web", "D web/b"]);
  const next = await commitFiles(workspace, commit, { "src/a.txt": "next\n" });
  await copy.moveTo(next.commit, next.commit);
  expect([await read(copy, "src/a.txt"), await captured(copy)]).toEqual(["next\n", []]);

  await f.command(copy, plant);
  await copy.release();
  const reused = await workspace.claimCopy("run/b", commit);
  expect(reused.root).toBe(copy.root);
  expect(await f.command(reused, "cat src/a.txt {web/,}node_modules/x/index.js")).toBe("a\nxx");
  expect(fs.readdirSync(reused.temp)).toEqual([]);
  expect(fingerprint(f.user)).toEqual(before);
});

test("the user's ignored files are out of reach, but installed dependencies can be read", async () => {
  const f = fixture({
    ...OUTSIDE,
    ".gitignore": "*.db\ndata/\n",
    "a.js": "word",
    "app.db": "word",
    "data/rows": "word",
    "node_modules/x/index.js": "word",
    "env/pyvenv.cfg": "word",
  });
  f.sh(`ln -s app.db alias; ln -s ../outside out; ln -s ../data node_modules/linked; ${COMMIT.replace("-A", "a.js")}`);
  const { workspace, copy } = await f.start();
  const { live } = workspace;
  for (const path of ["app.db", "alias", "data/rows", "node_modules/linked/rows"])
    await expect(live.read(path), path).rejects.toThrow("ignored by git");
  await expect(live.list({ path: "data" })).rejects.toThrow("ignored by git");
  await expect(search(live, "word", { path: "app.db" })).rejects.toThrow("ignored by git");
  await expect(live.read("out/a.txt")).rejects.toThrow("outside");
  await expect(copy.read("app.db")).rejects.toThrow("does not exist");
  for (const files of [live, copy]) {
    expect((await search(files, "word")).map(({ path }) => path)).toEqual(["a.js"]);
    expect(await read(files, "node_modules/x/index.js")).toBe("word");
    expect(await files.list({ path: "env" })).toEqual(["env/pyvenv.cfg"]);
    expect(await search(files, "word", { path: "node_modules" })).toHaveLength(1);
  }
  f.sh("echo new > since.js");
  expect(await read(live, "since.js")).toBe("new\n");
});

test("listing and searching take the product's globs, and give bounded results", async () => {
  const f = fixture({
    "app/(shop)/[id]/Page.TSX": "one\r\nneedle\r\n",
    "app/b.ts": "needle 1\nneedle 2\n",
    ".hidden.ts": "needle",
    "big.json": `${"a".repeat(500_000)}needle${"é".repeat(500_000)}`,
    "logo.png": "\0needle",
    huge: "",
  });
  fs.truncateSync(join(f.folder, "huge"), LIMITS.fileBytes + 1);
  const { workspace, copy } = await f.start();
  for (const files of [workspace.live, copy]) {
    expect(await files.list({ glob: "*.ts" })).toEqual([".hidden.ts", "app/b.ts"]);
    expect(await files.list({ path: "app", glob: "(shop)/[id]/**" })).toEqual(["app/(shop)/[id]/Page.TSX"]);
    expect(await search(files, "needle$", { glob: "app/**/*.tsx" })).toEqual([
      { path: "app/(shop)/[id]/Page.TSX", line: 2, text: "needle" },
    ]);
    expect((await search(files, "needle(?= \\d)", { path: "app/b.ts", limit: 1 }))[0].text).toBe("needle 1");
    expect(await search(files, "needle", { limit: 3 })).toHaveLength(3);
    expect((await search(files, "needle", { path: "big.json" }))[0].text).toMatch(/^…a{100}needleé{97}…$/);
    expect(await search(files, "--files")).toEqual([]);
    await expect(search(files, "(")).rejects.toThrow(Refusal);
    await expect(search(files, "x", { signal: AbortSignal.abort() })).rejects.toThrow("aborted");
    await expect(files.list({ glob: "../*" })).rejects.toThrow("relative");
    await expect(files.list({ path: "missing" })).rejects.toThrow("does not exist");
    await expect(files.read("huge")).rejects.toThrow("10 MiB");
  }
});

test("an absolute link into the project leads to the copy's own file", async () => {
  const f = fixture({ "src/a.txt": "a", ".env": "x" });
  f.sh('ln -s "$PWD/src/a.txt" latest; ln -s "$PWD/src" code; ln -s "$PWD" top');
  const { copy } = await f.start();
  const before = fingerprint(f.user);
  expect(await copy.resolve("code/new")).toEqual({ path: "src/new", exists: false });
  await copy.write("latest", bytes("b"));
  expect([await read(copy, "latest"), await captured(copy)]).toEqual(["b", ["M src/a.txt"]]);
  await expect(copy.read("top/.env")).rejects.toThrow("secret");
  expect(fingerprint(f.user)).toEqual(before);
});

test.runIf(process.platform === "linux")("a write stays in the copy though its folder becomes a link", async () => {
  const f = fixture({ ...OUTSIDE, "src/a.js": "a" });
  const { copy } = await f.start();
  const before = fingerprint(f.user);
  await atEntry(copy.root, "src/a.txt", async (address) => {
    fs.renameSync(join(copy.root, "src"), join(copy.root, "moved"));
    fs.symlinkSync(join(f.user, "outside"), join(copy.root, "src"));
    fs.writeFileSync(address, "new");
  });
  expect(fs.readFileSync(join(copy.root, "moved/a.txt"), "utf8")).toBe("new");
  const write = async (address) => fs.writeFileSync(address, "new");
  await expect(atEntry(copy.root, "src/deep/b.txt", write, { makeFolders: true })).rejects.toThrow("ENOTDIR");
  expect(fingerprint(f.user)).toEqual(before);
});
