import { execFile } from "node:child_process";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { afterAll, expect, test } from "vitest";
import { buildBundles } from "../support/build.ts";
import { startFakeAnthropic } from "../support/fake-anthropic.mjs";
import { all, finish, plan, script, task, write } from "../support/script.mjs";
import { reviewPage } from "./review-page.ts";
import { createShop } from "./review-shop.ts";
import { useEditorWindow } from "./support/fixtures.ts";

// One run that meets one obstacle after another, in a window that has only the key and the address.

const shop = createShop();
shop.put("broken.json", "{ nope }\n");
const fake = await startFakeAnthropic(
  script({
    planner: [plan([task("api", "backend", ["api/**"])], { checks: ['test -n "$SHOP_URL" || exit 127'] })],
    api: [all(write("api/new.js", "export {};\n"), finish())],
  }),
);
const editor = useEditorWindow({
  folder: shop.folder,
  fake,
  settings: { "crewboard.maxTokens": 1 },
});
const { clickInToast, status, tab } = reviewPage(editor);
const button = (name: string | RegExp) => editor.webview.getByRole("button", { name });
const press = (key: string) => editor.page.keyboard.press(key);

afterAll(async () => {
  await fake.close();
  shop.remove();
});

test("a quick fix becomes a request", async () => {
  const request = editor.webview.getByRole("textbox", { name: /^Ask a question/ });
  await editor.command("Crewboard: Show Panel");
  await request.waitFor();
  await editor.openSidebar("Explorer");
  await editor.openFile("broken.json");
  await editor.page.locator(".squiggly-error").first().waitFor();
  await editor.page.locator(".editor-instance .view-lines").getByText("nope").click();
  await press("ControlOrMeta+.");
  await editor.page.locator(".action-widget").getByText("Fix with Crewboard").waitFor();
  await press("Enter");
  await expect.poll(() => request.inputValue()).toMatch(/^Fix in @broken\.json\n- line 1: /);
  await request.press("Enter");
  await status("Plan awaits approval");
  expect(fake.from("planner")[0].prompt).toContain("{ nope }");
});

test("a check that cannot work is tried again with the variables that the user sets", async () => {
  await button("A check cannot work yet").click();
  await button("Set Test Variables").click();
  await tab("config.json").waitFor();
  await editor.page.locator('.monaco-editor.focused[data-uri$="config.json"]').waitFor();
  for (const key of ["ArrowDown", "End", "ArrowLeft"]) await press(key);
  await editor.page.keyboard.insertText('"SHOP_URL": "here"');
  await press("ControlOrMeta+S");
  await clickInToast("still uses the earlier", "Use the New One");
  await button(/^passed test -n/).waitFor();
});

test("Doctor finds nothing wrong", async () => {
  await editor.command("Crewboard: Doctor");
  await clickInToast("All is well", "Show Log");
});

test("a plan is approved after a reload, and the run goes on with a larger budget", async () => {
  await editor.reload();
  await status("Plan awaits approval");
  await editor.command("Crewboard: Approve Plan");
  await editor.webview.getByRole("tab", { name: "Chat" }).click();
  await editor.webview.getByText("Resume with a larger budget").waitFor();
  expect(fake.from("api")).toEqual([]);
  await editor.command("Crewboard: Resume");
  await editor.answer("1000000");
  await status("Review 1 change");
  expect(fake.from("planner")).toHaveLength(1);
});

test("a run from the terminal keeps its own check when the editor resumes it", async () => {
  const dist = await buildBundles();
  const other = await startFakeAnthropic(script({ solo: [all(write("other.js", "export {};\n"), finish())] }));
  const cli = (...args: string[]) =>
    promisify(execFile)(process.execPath, [resolve(dist, "cli.js"), ...args], {
      cwd: shop.folder,
      env: { ...editor.env, ...other.env },
    }).catch((failed) => failed);
  const ran = await cli("run", "From a terminal", "--solo", "--yes", "--check", "sleep 2; exit 127");
  await other.close();
  expect(ran.stdout).toContain("Check could not start");
  await editor.command("Crewboard: Open Earlier Run");
  await editor.pick("From a terminal");
  await status("Needs attention");
  await editor.command("Crewboard: Resume");
  await status("Checking");
  await status("Needs attention");
});
