import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { UserError } from "../../src/run/errors";
import { LIMITS } from "../../src/run/limits";
import { gitProblem } from "../../src/workspace/open";
import { bytes, COMMIT, captured, fingerprint, fixture, put, read, search } from "./fixture";

const FILES = { ".gitignore": "*.db\n", "a.txt": "a\n", "src/b.txt": "b\n", "app.db": "rows" };
const LIBRARY = `mkdir ../lib; cd ../lib; echo l > l.txt; echo '*.o' > .gitignore; ${COMMIT}; cd ../project`;

/** How each is made from FILES, and which files it has besides them. */
const LAYOUTS: Record<string, [script: string, more?: string[]]> = {
  "no repository": ["true"],
  "an empty .git": ["mkdir .git"],
  "a .git that leads nowhere": ["echo 'gitdir: /nowhere' > .git"],
  "a .git of nonsense": ["echo nonsense > .git"],
  "no commit": ["git init -q"],
  "uncommitted work": [
    `echo x > gone; ${COMMIT}; rm gone; echo staged >> a.txt; git add a.txt; echo more >> a.txt; echo n > new`,
    ["new"],
  ],
  "a force-added ignored file": [`${COMMIT}; echo s > seed.db; git add -f seed.db`, ["seed.db"]],
  "a subfolder": [`cd ..; echo '*.log' > .gitignore; echo o > other; echo l > project/x.log; ${COMMIT}`],
  "a folder that its repository ignores": [`cd ..; echo project > .gitignore; ${COMMIT}`],
  "rules that ignore all but a few names": [`printf '*\\n!*/\\n!*.txt\\n!.gitignore\\n' > .gitignore; ${COMMIT}`],
  "a dirty submodule": [
    `${LIBRARY}; ${COMMIT}; git submodule -q add ../lib lib; echo more >> lib/l.txt; echo o > lib/x.o`,
    [".gitmodules", "lib/.gitignore", "lib/l.txt"],
  ],
  "a submodule that is not checked out": [
    `${LIBRARY}; ${COMMIT}; git submodule -q add ../lib lib; git commit -qm lib; git submodule -q deinit lib`,
    [".gitmodules"],
  ],
  "a nested repository with no commit": [`${COMMIT}; git init -q inner; echo i > inner/i`, ["inner/i"]],
  "repositories in a plain folder": [`cd src; ${COMMIT}`],
  "a linked worktree": [`${COMMIT}; cd ..; mv project main; git -C main worktree add -q ../project`],
  "a merge in progress": [
    `${COMMIT}; git checkout -qb other; echo x > a.txt; git commit -qam x; git checkout -q -; echo y > a.txt; git commit -qam y; git merge other || true`,
  ],
  "a sparse checkout": [`mkdir far; echo f > far/f; ${COMMIT}; git sparse-checkout set src`],
  "SHA-256": ["git init -q --object-format=sha256; git add -A; git commit -qm first"],
  "a change that git is told to overlook": [`${COMMIT}; git update-index --assume-unchanged a.txt; echo more >> a.txt`],
  "autocrlf, attributes and filters": [
    `git init -q; git config core.autocrlf true; git config filter.up.clean 'tr a-z A-Z'
     printf 'a.txt filter=up ident\\nmixed text eol=crlf\\nwide working-tree-encoding=UTF-16\\n' > .gitattributes
     printf 'a\\r\\nb\\n' > mixed; printf '\\xff\\xfea\\0' > wide; printf '$Id$ a\\r\\n' > a.txt; ${COMMIT}`,
    [".gitattributes", "mixed", "wide"],
  ],
  "odd names": [
    `mkdir '(shop) [id]'; for name in '(shop) [id]/笔记.md' -n ':x' '*' 'a"b\\c' $'two\\nlines'; do echo x > "./$name"; done; ${COMMIT}`,
    ["(shop) [id]/笔记.md", "-n", ":x", "*", 'a"b\\c', "two\nlines"],
  ],
  "Crewboard's data inside": [`${COMMIT}; mkdir 'own [data]'; echo j > 'own [data]/journal'`],
};

test.each(Object.entries(LAYOUTS))("%s: copied byte for byte, and left alone", async (_, [script, more = []]) => {
  const f = fixture(FILES);
  f.sh(script);
  const before = fingerprint(f.user);
  const { workspace, copy } = await f.start({ exclude: [join(f.folder, "own [data]")] });
  const expected = [".gitignore", "a.txt", "src/b.txt", ...more].sort();

  expect(await workspace.live.list({})).toEqual(expected);
  expect(await copy.list({})).toEqual(expected);
  for (const path of expected) expect(await copy.read(path)).toEqual(fs.readFileSync(join(f.folder, path)));
  for (const files of [workspace.live, copy])
    expect(new Set((await search(files, "^")).map(({ path }) => path))).toEqual(
      new Set(expected.filter((path) => !path.includes("\n"))),
    );
  await f.command(copy, "echo more >> src/b.txt; echo c > c.txt; echo rows > test.db");
  expect(await captured(copy)).toEqual(["A c.txt", "M src/b.txt"]);
  expect(fingerprint(f.user)).toEqual(before);
});

test.each([
  ["belongs to another user", "export GIT_TEST_ASSUME_DIFFERENT_OWNER=1", /--add safe\.directory ".*user"$/],
  ["has damaged settings", "echo [ >> ../.git/config", /bad config.*git status/],
])("a repository that %s is refused, since its ignore rules are unknown", async (_, fault, says) => {
  const f = fixture({ "notes.private": "mine" });
  f.sh(`cd ..; echo '*.private' > .gitignore; ${COMMIT}; mkdir ~/bin
    printf '#!/bin/sh\\ncd ${f.folder}; ${fault}\\nexec %s "$@"' "$(command -v git)" > ~/bin/git; chmod +x ~/bin/git`);
  const workspace = await f.open({ env: { ...f.env, PATH: `${f.home}/bin:${f.env.PATH}` } });
  await expect(workspace.live.read("notes.private")).rejects.toThrow(says);
  await expect(workspace.snapshot()).rejects.toBeInstanceOf(UserError);
});

test("no hook or monitor runs, and git's variables aim nothing at the user's repository", async () => {
  const f = fixture(FILES);
  f.sh(`${COMMIT}; mkdir ../hooks; cd ../hooks
    for hook in monitor post-index-change reference-transaction post-checkout; do printf '#!/bin/sh\\ntouch ${f.user}/fired\\n' > $hook; chmod +x $hook; done
    git config --global core.hooksPath $PWD; git config --global core.fsmonitor $PWD/monitor; git config --global commit.gpgSign true`);
  const before = fingerprint(f.user);
  const git = join(f.folder, ".git");
  const aimed = { GIT_DIR: git, GIT_INDEX_FILE: join(git, "index"), GIT_OBJECT_DIRECTORY: join(git, "objects") };
  const { workspace, copy } = await f.start({ env: { ...f.env, ...aimed } });
  await copy.write("c.txt", bytes("c"));
  expect(await captured(copy)).toEqual(["A c.txt"]);
  await workspace.history.blame({ path: "a.txt" });
  await workspace.prune({ keep: [] });
  expect(fingerprint(f.user)).toEqual(before);
});

test("links and modes are kept, and a link that took a folder's place is not followed", async () => {
  const f = fixture({ "run.sh": "x", "docs/a": "a", "../elsewhere/a": "private" });
  f.sh(`chmod +x run.sh; ln -s run.sh in; ln -s nothing dangling; ${COMMIT}; rm -r docs; ln -s ../elsewhere docs`);
  const { copy } = await f.start();
  expect(await copy.list({})).toEqual(["dangling", "docs", "in", "run.sh"]);
  expect(f.sh("test -x run.sh; readlink in dangling docs", copy.root)).toBe("run.sh\nnothing\n../elsewhere\n");
});

test("a later snapshot sees every kind of change, even within the second", async () => {
  const f = fixture({ same: "1", edited: "1", removed: "1", "folder/x": "1", file: "1", "now.log": "1" });
  const { workspace, commit } = await f.start();
  f.sh(
    "printf 2 > edited; rm -r removed folder file; echo > folder; mkdir file; echo > file/y; echo '*.log' > .gitignore",
  );
  const { version } = await workspace.snapshot();
  const changed = (await workspace.objects.changes(commit, version.commit)).map(({ path }) => path);
  expect(changed).toEqual([".gitignore", "edited", "file", "file/y", "folder", "folder/x", "now.log", "removed"]);
  expect((await (await f.open({ dir: join(f.base, "fresh") })).snapshot()).version.tree).toBe(version.tree);
});

test("a large repository's blobs are packed into the store, without its secrets, and outlast the repository", async () => {
  const f = fixture({ ".env": "TOKEN=marker" });
  f.sh(`for n in $(seq 600); do echo $n > $n.txt; done; ${COMMIT}`);
  const before = fingerprint(f.user);
  const workspace = await f.open();
  const { version } = await workspace.snapshot();
  expect(fingerprint(f.user)).toEqual(before);
  f.sh("rm -rf .git");
  expect(f.sh("git count-objects -v", join(f.dir, "git"))).toContain("in-pack: 600");
  expect(await read(await workspace.claimCopy("run/a", version.commit), "600.txt")).toBe("600\n");
});

test("unsaved text is what is stored, read and searched", async () => {
  const f = fixture({ ...FILES, ".env": "" });
  f.sh("chmod +x a.txt");
  const unsaved = new Map(["a.txt", "new.txt", "app.db", ".env", "../x"].map((path) => [path, bytes("typed\n")]));
  const { workspace, copy } = await f.start({ buffers: { unsaved: async () => unsaved, replace: async () => false } });
  for (const files of [workspace.live, copy]) {
    expect(await files.list({})).toEqual([".gitignore", "a.txt", "new.txt", "src/b.txt"]);
    expect(await read(files, "a.txt")).toBe("typed\n");
    expect((await search(files, "^(a|typed)$")).map(({ path, text }) => `${path} ${text}`)).toEqual([
      "a.txt typed",
      "new.txt typed",
    ]);
  }
  expect(fs.statSync(join(copy.root, "a.txt")).mode & 0o100).toBe(0o100);
  unsaved.clear();
  expect(await read(await workspace.claimCopy("run/b", (await workspace.snapshot()).version.commit), "a.txt")).toBe(
    "a\n",
  );
});

test("an empty folder can be built in, and a huge file is named and left out", async () => {
  const f = fixture({ "film.mov": "" });
  fs.truncateSync(join(f.folder, "film.mov"), LIMITS.snapshotFileBytes + 1);
  const { snapshot, copy } = await f.start();
  expect(snapshot.oversized).toEqual(["film.mov"]);
  await copy.write("src/main.js", bytes("1"));
  expect(await captured(copy)).toEqual(["A src/main.js"]);
});

test("opening writes nothing, and a missing folder or git is named", async () => {
  const f = fixture();
  await f.open();
  expect(fs.existsSync(f.dir)).toBe(false);
  await expect(f.open({ folder: join(f.base, "missing") })).rejects.toThrow("is not a folder");
  expect(await gitProblem(f.env)).toBeUndefined();
  expect(await gitProblem({ PATH: f.folder })).toMatch(/not found.*install git 2\.38/);
  put(f.folder, { git: "#!/bin/sh\necho git version 2.34.1" });
  f.sh("chmod +x git");
  expect(await gitProblem({ PATH: f.folder })).toMatch(/2\.34 is too old/);
});
