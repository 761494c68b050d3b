import { expect, test } from "vitest";
import { bytes, COMMIT, fingerprint, fixture } from "./fixture";

test("log and blame tell of the project's folder, and run none of the user's programs", async () => {
  const f = fixture({
    "笔记 [1].txt": "one\ntwo\n",
    "b.txt": "b\n",
    "../other": "o",
    ".gitattributes": "* diff=x filter=x",
  });
  f.sh(`cd ..; ${COMMIT}; echo three >> project/笔记*; git commit -qam 'Add a third' -m 'For a reason.'
    echo >> other; git commit -qam Elsewhere; echo unsaved >> project/笔记*
    for key in diff.x.textconv diff.external filter.x.clean core.pager core.fsmonitor; do git config $key 'touch ${f.user}/fired'; done
    git config color.ui always`);
  const before = fingerprint(f.user);
  const { history } = await f.open({ env: { ...f.env, EDITOR: "vi", GIT_PAGER: "less" } });
  const log = (await history.log({ limit: 10 })).replace(/^\w+ [\d-]+ /gm, "").replace(/ +$/gm, "");
  expect(log).toBe(
    "Tester\n    Add a third\n\n    For a reason.\n  M 笔记 [1].txt\n\nTester\n    first\n  A .gitattributes\n  A b.txt\n  A 笔记 [1].txt",
  );
  expect(await history.log({ limit: 1 })).not.toContain("first");
  expect(await history.log({ path: "b.txt", limit: 10 })).not.toContain("third");
  expect(await history.log({ path: "--all", limit: 10 })).toContain("No commit has touched");
  expect(await history.blame({ path: "笔记 [1].txt", from: 2, to: 3 })).toMatch(
    /committed:\n.*Tester.* 2\) two\n.* 3\) three$/,
  );
  await expect(history.blame({ path: "b.txt", from: 9 })).rejects.toThrow("has only 1 line");
  await expect(history.blame({ path: "../other" })).rejects.toThrow("outside");
  expect(fingerprint(f.user)).toEqual(before);
});

test.each([
  ["true", "not in a git repository"],
  ["git init -q", "no commits yet"],
])("after `%s` there is no history to tell", async (script, cause) => {
  const f = fixture({ a: "a" });
  f.sh(script);
  const { history } = await f.open();
  await expect(history.log({ limit: 5 })).rejects.toThrow(cause);
  await expect(history.blame({ path: "a" })).rejects.toThrow(cause);
});

const changedLines = (patch: string) => patch.match(/^[+-](?![+-]{2} ).*/gm);

test("the diff holds every kind of uncommitted change in the folder, and runs none of the user's programs", async () => {
  const f = fixture({
    ".gitattributes": "* diff=x filter=x=y\ncrlf text eol=crlf\n",
    ".gitignore": "ignored\n",
    ".env": "A=1\n",
    ".npmrc": "_authToken=old-token\n",
    "../other": "o\n",
    crlf: "one\r\ntwo\r\n",
    deleted: "deleted\n",
    "staged 笔记": "1\n",
    touched: "same\n",
    typed: "saved\n",
  });
  f.sh(`cd ..; ${COMMIT}; echo more >> other; cd project
    echo 2 >> staged*; git add staged*; rm deleted; touch -d 2020-01-01 touched; printf 'one\\r\\n2nd\\r\\n' > crlf
    mkdir new; echo new > new/file; echo A=2 > .env; echo > .npmrc; echo x > ignored
    for key in diff.x.textconv diff.external filter.x=y.clean filter.x=y.process core.fsmonitor; do git config $key 'touch ${f.user}/fired'; done
    git config filter.x=y.required true; git branch -m work`);
  const before = fingerprint(f.user);
  const buffers = { unsaved: async () => new Map([["typed", bytes("unsaved\n")]]), replace: async () => false };
  const { history } = await f.open({ buffers });
  const { patch, files } = await history.diff({});
  expect(files).toEqual(["crlf", "deleted", "new/file", "staged 笔记", "typed"]);
  expect(changedLines(patch)).toEqual(["-two", "+2nd", "-deleted", "+new", "+2", "-saved", "+unsaved"]);
  expect(await history.dirtyFiles()).toEqual([".npmrc", ...files]);
  expect((await history.diff({ path: "new" })).files).toEqual(["new/file"]);
  expect((await history.diff({ path: "deleted" })).files).toEqual(["deleted"]);
  expect(await history.branch()).toBe("work");
  expect(fingerprint(f.user)).toEqual(before);
});

test("the diff since a branch starts where the two parted, and a ref is never an option", async () => {
  const f = fixture({ a: "a\n", b: "b\n", "../other": "o\n" });
  f.sh(`cd ..; ${COMMIT}; cd project; git branch -m main; git branch work; echo theirs >> b; git commit -qam theirs
    git checkout -q work; echo mine | tee -a a ../other; git commit -qam mine; echo dirty > c`);
  const { history } = await f.open();
  for (const ref of ["main", "HEAD~1"])
    expect(changedLines((await history.diff({ ref })).patch)).toEqual(["+mine", "+dirty"]);
  for (const ref of ["nowhere", "--output=x", "--all", "main:a"])
    await expect(history.diff({ ref })).rejects.toThrow("There is no branch");
});

test("before the first commit every file is new, and outside a repository none is dirty", async () => {
  const f = fixture({ a: "a\n", b: "b\n" });
  const plain = (await f.open()).history;
  expect([await plain.dirtyFiles(), await plain.branch()]).toEqual([[], undefined]);
  await expect(plain.diff({})).rejects.toThrow("not in a git repository");
  f.sh("git init -q; git add a");
  const { history } = await f.open();
  expect(changedLines((await history.diff({})).patch)).toEqual(["+a", "+b"]);
  f.sh(COMMIT);
  expect(await history.diff({})).toEqual({ patch: "", files: [] });
});
