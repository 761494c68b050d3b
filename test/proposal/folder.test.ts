import { expect, test } from "vitest";
import { look } from "../../src/proposal/folder";
import { fixture } from "../workspace/fixture";

test("no spelling of .git, and nothing outside the folder, can be touched", async () => {
  const { folder } = fixture();
  for (const path of [".git/a", "a/.GIT. /b", "git~1/a", "a\\.git", ".g\u200cit/a", ".git::$X/a", "../a", "/a"])
    expect((await look(folder, path)).fault, path).toMatch(/in \.git or outside/);
  expect((await look(folder, ".github/a")).fault).toBeUndefined();
});
