import { mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { startFakeAnthropic } from "../support/fake-anthropic.mjs";
import { all, call, finish, gate, plan, read, say, script, shell, task, write } from "../support/script.mjs";
import { panelPage } from "./panel-page.ts";
import { reviewPage } from "./review-page.ts";
import { useEditorWindow } from "./support/fixtures.ts";

// One run, from the request to its report. Each test takes it a stage further.

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const HOSTILE = [
  '<img src="x" onerror="document.title=1"><b>bold</b>',
  "[click](command:crewboard.acceptAll) ![pixel](http://127.0.0.1/pixel.png) <command:crewboard.stop>",
].join(" ");

const folder = realpathSync(mkdtempSync(join(tmpdir(), "cb-panel-")));
writeFileSync(join(folder, "shop.js"), "export const price = 42;\n");
writeFileSync(join(folder, "broken.json"), "{ nope }\n");
writeFileSync(join(folder, ".env"), "TOKEN=marker-of-a-secret\n");
symlinkSync(".env", join(folder, "settings.txt"));

const api = gate();
const ui = gate();
const tasks = [task("api", "backend", ["api/**"], { uses: ["api/cart"] }), task("ui", "frontend", ["ui/**"])];
const rest = { summary: HOSTILE, contracts: [{ key: "api/cart", value: "GET /cart" }], checks: ["node --version"] };
const fake = await startFakeAnthropic(
  script({
    planner: [plan(tasks, rest), plan([...tasks, task("docs", "docs", ["docs/**"], { title: HOSTILE })], rest)],
    api: [
      all(say(HOSTILE), shell("echo '<b>printed</b>'")),
      api.hold(write("api/cart.js", "export const cart = [];\n")),
      finish(HOSTILE),
    ],
    ui: [
      call("ask_user", { question: `Which colour? ${HOSTILE}`, options: ["Red", "Blue"] }),
      ui.hold(read("shop.js")),
      finish(),
    ],
    "task-3": [finish()],
  }),
);
const editor = useEditorWindow({ folder, fake });
afterAll(async () => {
  await fake.close();
  rmSync(folder, { recursive: true });
});

reviewPage(editor);
const { box, button, expectSound, phaseIs, row, sees, send, tab } = panelPage(() => editor.webview);
const press = (key: string) => editor.page.keyboard.press(key);
const focused = () => editor.webview.locator(":focus").evaluate((node) => node.ariaLabel ?? node.textContent);
const lastTo = (agent: string) => fake.from(agent).at(-1);

test("a request carries files, problems, the selection and a pasted image, but no secret", async () => {
  await editor.openFile("broken.json");
  await editor.page.locator(".squiggly-error").first().waitFor();
  await press("ControlOrMeta+A");
  await editor.command("Crewboard: Show Panel");
  await sees("broken.json:1");
  const request = box(/^Ask a question/);
  await request.pressSequentially("Add a cart to @sho");
  await editor.webview.getByRole("option", { name: "shop.js" }).waitFor();
  await expectSound();
  for (const key of ["Enter", "Shift+Enter"]) await press(key);
  await editor.page.keyboard.insertText("Mind @problems, @.env and @settings.txt.");
  await request.evaluate((area, data) => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(
      new File([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))], "a.png", { type: "image/png" }),
    );
    clipboardData.items.add(new File(["<svg/>"], "b.svg", { type: "image/svg+xml" }));
    area.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
  }, PIXEL);
  await sees("b.svg is not a PNG");
  await press("Enter");
  await phaseIs("Plan awaits approval");

  const { prompt, body } = lastTo("planner");
  for (const text of ["Add a cart to @shop.js \nMind", "price = 42", "broken.json:1 error", "{ nope }"])
    expect(prompt).toContain(text);
  expect(JSON.stringify(body)).toContain(PIXEL);
  expect(JSON.stringify(body)).not.toContain("marker-of-a-secret");
  await tab("Plan").click();
  await sees(/kept from the agents: .*\.env/);
});

test("the planner revises, and the user edits the plan under the planner's rules", async () => {
  await send("Ask about the plan, or change it", "Document it too");
  await sees("3 tasks");
  await sees("node --version", editor.webview.locator(".chat-card").first());
  await sees(HOSTILE);
  await expectSound();
  await button("Read and edit").click();
  await button("Edit task docs").waitFor();
  expect(lastTo("planner").prompt).toContain("Document it too");
  await sees(HOSTILE);
  await expectSound();

  await button("Edit task docs").click();
  await button("Remove from the plan").click();
  await button("Edit task api").press("Enter");
  await expect.poll(() => box("Title").evaluate((field) => field === document.activeElement)).toBe(true);
  await box("Description").fill("Keep the cart in memory.");
  await box("Model").fill("claude-haiku-4-5");
  await box(/^Files/).fill("api/**\nui/cart.js");
  await sees("scopes overlap");
  expect(await button("Approve").isDisabled()).toBe(true);
  await expectSound();
  await box(/^Files/).fill("api/**\n");
  await press("Escape");
  await expect.poll(focused).toBe("Edit task api");

  await button("Add a task").click();
  await sees("needs a title and a description");
  await box("Title").fill("Look it over");
  await box("Description").fill("Read the cart's code.");
  await editor.webview.getByLabel("Role").selectOption("researcher");
  await editor.webview.getByRole("checkbox", { name: "api", exact: true }).check();
  await button("Edit contract api/cart").click();
  await box("Text").fill("GET /cart/items");
  await button("Edit the checks").click();
  await box(/^Checks/).fill("node --check shop.js");
  await button("Approve").click();

  const { prompt, model } = await api.reached;
  for (const text of ["Keep the cart in memory.", "GET /cart/items"]) expect(prompt).toContain(text);
  expect(model).toBe("claude-haiku-4-5");
  await tab("Tasks").click();
  await sees("researcher · Waiting for api", row("task-3"));
  expect(await row("docs").count()).toBe(0);
});

test("a question has a badge, and survives hiding the view with its half-typed answer", async () => {
  await sees(`Which colour? ${HOSTILE}`);
  await sees("1", editor.page.locator(".activitybar").getByRole("tab", { name: /^Crewboard/ }));
  await expectSound();
  await box("Answer ui").fill("Green");
  await editor.openSidebar("Explorer");
  await editor.openSidebar("Crewboard");
  await expect.poll(() => box("Answer ui").inputValue()).toBe("Green");
  await box("Answer ui").press("Enter");
  expect((await ui.reached).news).toContain("Green");
  await expect.poll(() => editor.page.locator(".activitybar .badge:visible").count()).toBe(0);
});

test("a task is opened, stopped, retried and skipped by keyboard", async () => {
  await row("api").focus();
  for (const key of ["ArrowDown", "Enter"]) await press(key);
  await expect.poll(focused).toBe("Back to the list");
  for (const key of ["Tab", "Enter"]) await press(key);
  await sees("Stopped");
  await button("Retry this task").press("Enter");
  await sees("pass 2");
  await button("Skip this task").press("Enter");
  await sees("Skipped");
  await button("Back to the list").press("Enter");
  await expect.poll(focused).toContain("Build ui");
});

test("a task shows its words and its command's output as text, and takes a note and a changed contract", async () => {
  await row("api").click();
  await sees(HOSTILE);
  await button(/echo/).click();
  await sees("<b>printed</b>", editor.webview.locator(".output"));
  await send("Send a note to api", "Prices are in cents");
  await sees("From you");
  await expectSound();

  await tab("Tasks").press("ArrowRight");
  await row("api/cart").click();
  await button("Change this entry").click();
  await box("Text").fill("GET /basket");
  await button("Post").click();
  await button("Show what changed").click();
  await sees("-GET /cart/items\n+GET /basket");
  await expectSound();
});

test("after a reload the panel is where it was, and the run goes on", async () => {
  await editor.reload();
  await sees("Version 2 of 2");
  await tab("Chat").click();
  await button("Resume").click();
  api.open();
  await sees("Task ui was skipped", editor.webview.locator(".chat"));
  for (const text of ["Prices are in cents", "GET /basket"]) expect(lastTo("api").prompt).toContain(text);
  expect(fake.problems).toEqual([]);
});

test("the wide tab shows the board at a moment, and the result, which exports", async () => {
  await editor.command("Crewboard: Open Panel in Editor");
  await editor.command("View: Close Primary Side Bar");
  await expect.poll(() => editor.page.locator("iframe.webview.ready:visible").count()).toBe(1);
  await tab("Timeline").click();
  await sees(/api\/cart\s+you · v2/);
  await editor.webview.getByRole("slider").press("Home");
  await sees("Nothing had been posted");
  await expectSound();

  await tab("Timeline").press("End");
  for (const text of ["1 file changed", "Approved, 9/10", '"Build ui" was skipped']) await sees(text);
  await button(/^passed node --check shop\.js/).waitFor();
  await expectSound();
  await button("Export report").click();
  await sees(/#\sAdd\sa\scart\sto/, editor.page.locator(".editor-instance .view-lines"));
});
