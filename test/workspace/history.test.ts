import { expect, test } from "vitest";
import { COMMIT, fingerprint, fixture } from "./fixture";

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
