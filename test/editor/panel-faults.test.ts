import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Locator } from "playwright-core";
import { afterAll, describe, expect, test } from "vitest";
import { startFakeAnthropic } from "../support/fake-anthropic.mjs";
import { all, answer, call, finish, gate, plan, read, task, write } from "../support/script.mjs";
import { panelPage, replyQueue } from "./panel-page.ts";
import { reviewPage } from "./review-page.ts";
import { useEditorWindow } from "./support/fixtures.ts";

// One run, in the hands of a hasty user. Each test starts where the last one ended.

const folder = realpathSync(mkdtempSync(join(tmpdir(), "cb-faults-")));
writeFileSync(join(folder, "shop.js"), "export const price = 42;\n");

const { queue, respond } = replyQueue();
const fake = await startFakeAnthropic(respond);
const editor = useEditorWindow({ folder, fake, viewport: { width: 1280, height: 640 } });
const { clearToasts, status, toast } = reviewPage(editor);
const inFrame = (selector: string) =>
  panelPage(() => editor.page.frameLocator(`iframe.webview.ready${selector}:visible`).frameLocator("#active-frame"));
const side = inFrame('[src*="purpose=webviewView"]');
const wide = inFrame(':not([src*="purpose=webviewView"])');
const { box, button, composer, conversation, expectSound, phaseIs, row, sees, send, showList, tab } = side;

const AWAITS = "Plan awaits approval";
const api = gate();
const ui = gate();

afterAll(async () => {
  await fake.close();
  rmSync(folder, { recursive: true });
  expect(fake.problems).toEqual([]);
});

/** The second click comes only once the panel has changed under the pointer, which is the worst case. */
async function doubleClick(target: Locator, changed: () => Promise<unknown>) {
  const { mouse } = editor.page;
  await target.click();
  await changed();
  await mouse.down({ clickCount: 2 });
  await mouse.up({ clickCount: 2 });
}

test("after a wrong key, the panel offers to set another or to choose a model", async () => {
  const tasks = [task("api", "backend", ["api/**"]), task("ui", "frontend", ["ui/**"])];
  queue("planner", { status: 401, message: "invalid x-api-key" }, plan(tasks));
  await editor.command("Crewboard: Show Panel");
  await send("Ask a question, or ask for a change", "Add a cart");
  await button("Choose Model").waitFor();
  await button("Set API Key").click();
  await editor.answer(fake.env.ANTHROPIC_API_KEY);
  await toast("is stored").waitFor();
  await clearToasts();
  await button("Resume").click();
  await phaseIs(AWAITS);
  await expectSound();
});

describe("a waiting plan", () => {
  test("is not discarded by the message “Discard”", async () => {
    queue("planner", answer("Which part should go?"));
    await send("Ask about the plan, or change it", "Discard");
    await sees("Which part should go?");
    await phaseIs(AWAITS);
  });

  test("can be had back after it was discarded", async () => {
    await button("Discard").click();
    await phaseIs("Discarded");
    await button("Restore the Plan").click();
    await phaseIs(AWAITS);
  });

  test("still awaits approval after a reload, wherever its state is shown", async () => {
    await editor.reload();
    await phaseIs(AWAITS);
    await status(AWAITS);
    expect(await button("Resume").count()).toBe(0);
    await showList();
    await sees(AWAITS, conversation("Add a cart"));
    await conversation("Add a cart").click();
  });

  test("is not approved from the palette while the panel shows a fault in it", async () => {
    await button("Read and edit").click();
    await button("Edit task api").click();
    await box(/^Files/).fill("api/**\nui/cart.js");
    await sees("scopes overlap");
    await editor.command("Crewboard: Approve Plan");
    await toast("your edits have a fault").waitFor();
    await clearToasts();
    expect(await box(/^Files/).inputValue()).toContain("ui/cart.js");
    await phaseIs(AWAITS);
  });

  test("is not discarded by a double click on Revert", async () => {
    await doubleClick(button("Revert"), () => button("Revert").waitFor({ state: "detached" }));
    await button("Edit task api").waitFor();
    await phaseIs(AWAITS);
  });

  test("has the same edits in the sidebar and in the wide panel, and keeps those of both", async () => {
    await button("Edit task api").click();
    await box("Title").fill("");
    await editor.command("Crewboard: Open Panel in Editor");
    await wide.sees("needs a title");
    await wide.tab("Plan").click();
    await wide.button("Edit task ui").click();
    await wide.box("Description").fill("Written in the wide panel.");
    await wide.button("Done").click();
    await box("Title").fill("Written in the sidebar");
    await wide.sees("Written in the sidebar");
    await wide.composer().fill("Typed in the wide panel");
    await editor.command("View: Close All Editors");
    await expect.poll(() => composer().inputValue()).toBe("Typed in the wide panel");
    await composer().fill("");

    const ask = (question: string) => call("ask_user", { question, options: ["Yes", "No"] });
    queue("api", ask("Keep the cart?"), api.hold(all(write("api/cart.js", "export {};\n"), finish())));
    queue("ui", ask("Show the cart?"), ui.hold(read("shop.js")));
    await button("Approve").click();
    for (const text of ["Keep the cart?", "Show the cart?"]) await sees(text);
    expect(fake.from("api")[0].prompt).toContain("Written in the sidebar");
    expect(fake.from("ui")[0].prompt).toContain("Written in the wide panel.");
  });
});

describe("a team at work", () => {
  test("a double click answers one question", async () => {
    // The card that stays takes the place of the lower one.
    const onlyOneLeft = async () => {
      await expect.poll(() => button("Yes").count()).toBe(1);
      await expect.poll(() => button("Yes").isEnabled()).toBe(true);
    };
    await doubleClick(button("Yes").last(), onlyOneLeft);
    await button("No").click();
    const answers = (await Promise.all([api.reached, ui.reached])).map(({ news }) => /\b(Yes|No)\b/.exec(news)[1]);
    expect(answers.sort()).toEqual(["No", "Yes"]);
  });

  test("a note whose task ends mid-sentence is kept whole, and goes to nobody by itself", async () => {
    await tab("Tasks").click();
    await row("api").click();
    await box("Send a note to api").pressSequentially("Prices are ");
    api.open();
    await sees("api has finished");
    await editor.page.keyboard.type("in cents\n");
    expect(await composer().inputValue()).toBe("Prices are in cents");

    queue("planner", answer("Noted."));
    await button("Address it to the planner").click();
    await box("Message the planner").press("Enter");
    await sees("Noted.");
    expect(fake.from("planner").at(-1).news).toContain("Prices are in cents");
    expect(await editor.webview.locator(".from-user", { hasText: /Prices|cents/ }).count()).toBe(1);
  });

  test("a double click on Stop does not retry", async () => {
    await tab("Tasks").click();
    await button("Back to the list").click();
    await row("ui").click();
    await doubleClick(button("Stop this task"), () => sees("Stopped"));
    await phaseIs("Needs attention");
    expect(fake.from("ui")).toHaveLength(2);
  });
});

test("the demo shows its cost, offers nothing that its recording cannot play, and hides no conversation", async () => {
  await editor.command("Crewboard: Run Demo");
  await sees("A replay cannot answer you");
  await phaseIs(AWAITS);
  await sees(/Replay\s+~\$0\.[1-9]/, editor.webview.locator("header"));
  await tab("Plan").click();
  await sees("CONTRACTS");
  expect(await composer().count()).toBe(0);
  expect(await button(/^Edit /).count()).toBe(0);
  await button("Start a conversation").click();
  await sees("Needs attention", conversation("Add a cart"));
  await sees(AWAITS, conversation("Let users tag notes"));
});
