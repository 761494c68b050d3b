import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { startFakeAnthropic } from "../support/fake-anthropic.mjs";
import { all, edit, finish, script } from "../support/script.mjs";
import { put } from "../workspace/fixture.ts";
import { reviewPage } from "./review-page.ts";
import { useEditorWindow } from "./support/fixtures.ts";

const root = realpathSync(mkdtempSync(join(tmpdir(), "cb-monorepo-")));
put(root, { "go.work": "go 1.22\n", "notes.txt": "top\nmiddle\nold\n", "api/notes.txt": "The package's own.\n" });
execFileSync("git", ["init", "-q"], { cwd: root });
const read = (path: string) => readFileSync(join(root, path), "utf8");

const fake = await startFakeAnthropic(script({ planner: [all(edit("../notes.txt", "old", "new"), finish())] }));
const editor = useEditorWindow({
  folder: join(root, "api"),
  fake,
  settings: { "crewboard.allowWrite": ["../notes.txt"] },
});
const { build, clickLens, lenses, status } = reviewPage(editor);

afterAll(async () => {
  await fake.close();
  rmSync(root, { recursive: true });
});

test("a file above the opened package is reviewed under its own path, and accepted into its unsaved text", async () => {
  await build("Renew the notes");
  await status("Review 1 change");
  await editor.command("Crewboard: Review Changes");
  await lenses("Accept").waitFor();
  await editor.command("Crewboard: Open My File");
  await editor.page.locator('.monaco-editor.focused[data-uri*="cb-monorepo-"]').waitFor();
  await editor.page.keyboard.press("PageUp");
  await editor.page.keyboard.type("mine ");
  await editor.command("Crewboard: Review Changes");
  await clickLens("Accept", 0, 1);
  await lenses("Reject Instead").waitFor();
  expect(read("notes.txt")).toContain("old");
  await editor.command("File: Save All Files");
  await expect.poll(() => read("notes.txt")).toBe("mine top\nmiddle\nnew\n");
  expect(read("api/notes.txt")).toBe("The package's own.\n");
});
