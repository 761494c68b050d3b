import { existsSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { startFakeAnthropic } from "../support/fake-anthropic.mjs";
import { script } from "../support/script.mjs";
import { reviewPage } from "./review-page.ts";
import { createShop, PARTS } from "./review-shop.ts";
import { useOwnEditor } from "./support/fixtures.ts";

// One window, which starts untrusted with two roots and ends with no folder.

const first = createShop();
const second = createShop();
const workspace = join(first.folder, "two.code-workspace");
const settings = { "crewboard.baseUrl": "http://127.0.0.1:1", "crewboard.model": "the-workspaces-choice" };
writeFileSync(workspace, JSON.stringify({ folders: [{ path: "." }, { path: second.folder }], settings }));
second.put("only-in-second.txt", "here\n");

const fake = await startFakeAnthropic(script(PARTS), { models: ["claude-sonnet-5-6", "claude-fable-5-2"] });
const editor = useOwnEditor({
  folder: workspace,
  env: fake.env,
  askForTrust: true,
  settings: { "security.workspace.trust.startupPrompt": "never" },
});
const { clickInToast, status, tab, toast } = reviewPage(editor);

afterAll(async () => {
  await fake.close();
  for (const shop of [first, second]) shop.remove();
});

test("an untrusted workspace is told the way out", async () => {
  await editor.command("Crewboard: Build a Feature");
  await clickInToast("trust the workspace first", "Manage Workspace Trust");
  await editor.page
    .getByRole("button", { name: /^Trust\b/ })
    .first()
    .click();
  await editor.page.getByText("You trust this workspace").waitFor();
  await editor.command("View: Close Editor");
  expect(fake.requests).toEqual([]);
});

test("Choose Model lists a provider's models and gives one to a role", async () => {
  await editor.command("Crewboard: Choose Model");
  for (const label of ["Anthropic", "claude-fable-5-2", "planner"]) await editor.pick(label);
  await toast("now uses claude-fable-5-2 for planner").waitFor();
});

test("the user picks one of two roots, and the workspace's address and model count for nothing", async () => {
  await editor.command("Crewboard: Build a Feature");
  await editor.pick(basename(second.folder));
  await editor.answer("Let shoppers choose a quantity");
  await status("Plan awaits approval");
  expect(fake.from("planner")[0]).toMatchObject({
    model: "claude-fable-5-2",
    prompt: expect.stringContaining("only-in-second.txt"),
  });
  await editor.command("Crewboard: Stop");
  // The palette offers this only once nothing drives the run.
  await editor.command("Crewboard: Resume");
  await status("Plan awaits approval");
});

test("New Role writes a template", async () => {
  await editor.command("Crewboard: New Role");
  await editor.pick(basename(second.folder));
  await editor.answer("security");
  await tab("security.md").waitFor();
  expect(second.read(".crewboard/roles/security.md")).toMatch(/^---\n/);
  expect(existsSync(join(first.folder, ".crewboard"))).toBe(false);
});

test("a window with no folder is told so, and can run the demo", async () => {
  const before = fake.requests.length;
  await Promise.all([
    editor.page.waitForEvent("load", { timeout: 90_000 }),
    editor.command("Workspaces: Close Workspace"),
  ]);
  await editor.command("Crewboard: Build a Feature");
  await clickInToast("open a folder first", "Run Demo");
  await status("Plan awaits approval · replay");
  expect(fake.requests).toHaveLength(before);
});
