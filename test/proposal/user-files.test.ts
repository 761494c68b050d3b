import { expect, test } from "vitest";
import { inspectPath } from "../../src/proposal/write/user-files";
import { fixture } from "../workspace/fixture";

test("no spelling of .git, and nothing outside the folder, can be touched", async () => {
  const { folder } = fixture();
  for (const path of [".git/a", "a/.GIT. /b", "git~1/a", "a\\.git", ".g\u200cit/a", ".git::$X/a", "../a", "/a"])
    expect(inspectPath({ folder }, path).fault, path).toMatch(/in \.git or outside/);
  expect(inspectPath({ folder }, ".github/a").fault).toBeUndefined();
});
