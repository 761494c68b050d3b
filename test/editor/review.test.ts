import { execFileSync } from "node:child_process";
import { afterAll, describe, expect, test, vi } from "vitest";
import { startFakeAnthropic } from "../support/fake-anthropic.mjs";
import { all, approve, call, edit, finish, gate, script } from "../support/script.mjs";
import { reviewPage } from "./review-page.ts";
import { AFTER, BEFORE, cart, createShop, FIX, PARTS } from "./review-shop.ts";
import { useOwnEditor } from "./support/fixtures.ts";

// One run, followed in order from the first request to its second revision.

const shop = createShop();
const building = gate();
const QUESTION = "Is [zero](command:crewboard.stop) allowed?";
const fake = await startFakeAnthropic(
  script({
    ...PARTS,
    api: [
      building.hold(call("ask_user", { question: QUESTION, options: ["Yes", "No"] })),
      ...PARTS.api,
      all(edit("api/cart.ts", '" x "', '" × "'), finish()),
    ],
    reviewer: [...PARTS.reviewer, approve()],
  }),
);
const editor = useOwnEditor({
  folder: shop.link,
  env: { ANTHROPIC_BASE_URL: fake.url },
  settings: { "editor.formatOnSave": true, "files.trimTrailingWhitespace": true, "comments.openView": "never" },
  viewport: { width: 1440, height: 1300 },
});
const {
  build,
  clearToasts,
  clickInRow,
  clickInToast,
  clickLens,
  expandChanges,
  lenses,
  row,
  status,
  tab,
  thread,
  toast,
} = reviewPage(editor);
const press = (key: string) => editor.page.keyboard.press(key.replace("Ctrl", "ControlOrMeta"));
const cartOnDisk = () => expect.poll(() => shop.read("api/cart.ts"));

/**
 * Waits for the focus too, which would otherwise close a palette that is opened next.
 * The editor drops a click on a row that is being redrawn, as each is just after a decision.
 */
async function reviewCart() {
  const focused = editor.page.locator('.monaco-editor.focused[data-uri="crewboard-review:/api/cart.ts"]');
  const open = async () => {
    await row("cart.ts").click();
    await focused.waitFor({ timeout: 15_000 });
  };
  await vi.waitFor(open, { timeout: 60_000 });
}

async function startOver() {
  await editor.command("Crewboard: Revert All Decisions");
  await status("Review 8 changes");
  expect(shop.files()).toEqual(BEFORE);
  await reviewCart();
}

afterAll(async () => {
  await fake.close();
  shop.remove();
  expect(fake.problems).toEqual([]);
});

describe("from the palette to a proposal", () => {
  test("an empty request and a missing key each get a sentence, and no request is made", async () => {
    await build("  ");
    await toast("The request is empty").waitFor();
    await build("Let shoppers choose a quantity");
    await toast("There is no API key").waitFor();
    expect(fake.requests).toEqual([]);
  });

  test("a wrong key pauses the run, and the right one lets it go on", async () => {
    await clickInToast("There is no API key", "Set API Key");
    await editor.answer("sk-wrong");
    await toast("is stored").waitFor();
    await build("Let shoppers choose a quantity");
    await status("Paused");
    await editor.webview.getByRole("button", { name: "Set API Key" }).click();
    await editor.answer(fake.env.ANTHROPIC_API_KEY);
    await clickInToast("is stored", "Resume");
    await status("Plan awaits approval");
  });

  test("a reload pauses the run, and Resume goes on without planning again", async () => {
    await editor.command("Crewboard: Approve Plan");
    await building.reached;
    // A command that the reload cut off would not be run again.
    await status("Building 2/3");
    await editor.reload();
    await status("Paused");
    await editor.command("Crewboard: Resume");
    await status("Building");
    expect(fake.from("planner")).toHaveLength(1);
  });

  test("a question reaches the user while the panel is closed, as plain text", async () => {
    await editor.openSidebar("Explorer");
    building.open();
    await toast("api asks").waitFor();
    expect(await toast("api asks").locator(".notification-list-item-message a").count()).toBe(0);
    await clickInToast("api asks", "No");
    await toast("proposes changes to 6 files").waitFor({ timeout: 60_000 });
    expect(fake.from("api").at(-1).results[0].text).toContain("No");
    expect(shop.files()).toEqual(BEFORE);
  });
});

describe("deciding", () => {
  test("one hunk accepted, one rejected, and Undo, with nothing formatted", async () => {
    await editor.openSidebar("Crewboard");
    await expandChanges();
    await editor.command("Crewboard: Review Changes");
    await tab("002_quantity.sql").waitFor();
    await thread("May lose data").waitFor();
    await reviewCart();
    await clickLens("Accept", 0, 3);
    await cartOnDisk().toBe(cart("field"));
    await clickLens("Reject", 1, 2);
    await status("Review 6 changes");
    expect(shop.files()).toEqual({ ...BEFORE, "api/cart.ts": cart("field") });
  });

  test("the checks are stale until they have run on the choice", async () => {
    await row("Checks are stale").click();
    await toast("1 check passed").waitFor();
    await row("Checks passed").waitFor();
  });

  test("decisions and the open review outlive a reload, and Undo takes them back one by one", async () => {
    await editor.reload();
    await status("Review 6 changes");
    await expect.poll(() => lenses("Accept").count()).toBe(1);
    await editor.command("Crewboard: Undo");
    await status("Review 7 changes");
    await cartOnDisk().toBe(cart("field"));
    await editor.command("Crewboard: Undo");
    await cartOnDisk().toBe(cart());
  });

  test("keys decide hunk after hunk, and lead on into the next file", async () => {
    await expect.poll(() => lenses("Accept").count()).toBe(3);
    for (const key of ["Ctrl+Backspace", "Ctrl+Enter", "Ctrl+Enter"]) await press(key);
    await tab("limits.json").waitFor();
    await expect.poll(() => lenses("Accept").count()).toBe(1);
    await cartOnDisk().toBe(cart("total", "label"));
    await press("Ctrl+Shift+Enter");
    await tab("cart.css").waitFor();
    expect(shop.read("api/limits.json")).toBe(AFTER["api/limits.json"]);
  });

  test("a file, a task with a deleted, a renamed and a binary file, and all", async () => {
    await clickInRow("002_quantity.sql", "Reject File");
    await clickInRow("Show a quantity picker", "Accept Task");
    await toast("Accepted 6 of 8 changes").waitFor();
    expect(shop.files()).toEqual({
      ...AFTER,
      "api/cart.ts": cart("total", "label"),
      "db/migrations/002_quantity.sql": undefined,
    });
    await startOver();
    await editor.command("Crewboard: Reject All");
    await toast("Accepted 0 of 8 changes").waitFor();
    await startOver();
    await editor.command("Crewboard: Accept All");
    await expect.poll(shop.files).toEqual(AFTER);
    await startOver();
  });

  test("a finding's only link takes its fix", async () => {
    await clearToasts();
    const links = thread("of zero gets through").locator(".comment-body a");
    await expect.poll(() => links.allInnerTexts()).toEqual(["Take Fix"]);
    await links.click();
    await cartOnDisk().toBe(cart("total").replace(FIX.old_text, FIX.new_text));
    await startOver();
  });

  test("the side-by-side diff is one click away", async () => {
    const line = editor.page.locator(".monaco-diff-editor .editor.modified .view-line", { hasText: "99" });
    // The editor drops a click on a row that it is drawing again.
    const open = async () => {
      await clickInRow("limits.json", "Open Side by Side");
      await line.waitFor({ timeout: 10_000 });
    };
    await vi.waitFor(open, { timeout: 90_000 });
  });
});

describe("beside the user's own edits", () => {
  test("an unsaved buffer keeps its typing and stays unsaved", async () => {
    await reviewCart();
    await editor.command("Crewboard: Open My File");
    await editor.page.locator('.monaco-editor.focused[data-uri*="shop-"]').waitFor();
    await press("PageUp");
    await press("Home");
    await editor.page.keyboard.type("// mine ");
    await reviewCart();
    await clickLens("Accept", 0, 3);
    await status("Review 7 changes");
    await editor.page.locator(".tab.dirty").click();
    expect(shop.files()).toEqual(BEFORE);
    await editor.command("File: Save without Formatting");
    await cartOnDisk().toBe(`// mine ${cart("field")}`);
  });

  test("a hunk whose lines the user changed is a conflict, and is never forced", async () => {
    const mine = (text: string) => text.replace("sum += item.price;", "sum += Math.round(item.price);");
    shop.put("api/cart.ts", mine(cart("field")));
    await reviewCart();
    await lenses("Conflict with your edits").waitFor();
    expect(await lenses("Accept").count()).toBe(1);
    await clickInRow("cart.ts", "Accept File");
    await toast("Nothing was accepted").waitFor();
    expect(shop.read("api/cart.ts")).toBe(mine(cart("field")));
    await clickInToast("Nothing was accepted", "Accept the Rest");
    await cartOnDisk().toBe(mine(cart("field", "label")));
    await editor.command("Crewboard: Undo");
    await cartOnDisk().toBe(mine(cart("field")));
    shop.put("api/cart.ts", cart("field"));
  });
});

describe("going on", () => {
  async function typeComment(text: string, button: string) {
    await editor.page.locator(".review-widget .monaco-editor.focused").waitFor();
    await press("Ctrl+A");
    await editor.page.keyboard.insertText(text);
    await editor.page.locator(".review-widget").getByRole("button", { name: button }).click();
  }

  async function clickInComment(text: string, button: string) {
    const comment = editor.page.locator(".review-comment", { hasText: text });
    await comment.hover();
    await comment.getByRole("button", { name: button }).click();
  }

  test("a comment can be deleted, and reworded", async () => {
    await clickLens("Comment", 1, 2);
    await typeComment("Never mind", "Add Comment");
    await row("Request Changes").waitFor();
    await clickInComment("Never mind", "Delete Comment");
    await row("Request Changes").waitFor({ state: "detached" });
    await clickLens("Comment", 1, 2);
    await typeComment("Use a star", "Add Comment");
    await clickInComment("Use a star", "Edit Comment");
    await typeComment("Use a real times sign", "Save");
    await thread("Use a real times sign").locator(".comment-body:visible").waitFor();
  });

  test("a comment leads to a revision that shows what is new", async () => {
    await row("Request Changes").click();
    await expect.poll(() => fake.from("reviewer").length, { timeout: 60_000 }).toBe(2);
    await status("Review 7 changes");
    expect(fake.from("api").at(-1).prompt).toMatch(/api\/cart\.ts:29\b.*Use a real times sign/s);
    await expect
      .poll(() => editor.page.locator(".codelens-decoration", { hasText: "New in this revision" }).count())
      .toBe(1);
    await clickLens("Accept", 1, 2);
    await cartOnDisk().toBe(cart("field", "label").replace(" x ", " × "));
  });

  test("Try It warns, then opens a terminal in a copy that holds the proposal", async () => {
    await editor.command("Crewboard: Try It");
    const dialog = editor.page.locator(".monaco-dialog-box", { hasText: "not sandboxed" });
    await dialog.getByRole("button", { name: "Open Terminal" }).click();
    await editor.page.locator(".terminal.xterm.focus").waitFor();
    await editor.page.keyboard.type(`cp api/limits.json "${shop.folder}/tried.json"\n`);
    await expect.poll(() => shop.read("tried.json")).toBe(AFTER["api/limits.json"]);
  });

  test("Commit to Branch commits the choice and leaves the files alone", async () => {
    const git = (...args: string[]) =>
      execFileSync("git", args, { cwd: shop.folder, env: editor.env, encoding: "utf8" });
    git("init", "--quiet");
    git("config", "user.name", "Test");
    git("config", "user.email", "test@example.com");
    git("add", ".");
    git("commit", "--quiet", "--message", "Start");
    await editor.command("Crewboard: Commit to Branch");
    await editor.answer("quantities");
    await toast("on quantities").waitFor();
    expect(git("show", "quantities:api/limits.json")).toBe(AFTER["api/limits.json"]);
    expect(git("status", "--short")).toBe("");
  });

  test("a follow-up goes on in the same conversation, and the proposal stays in view while it plans", async () => {
    await editor.command("Crewboard: Follow Up");
    await editor.answer("Cap the quantity");
    await status("Plan awaits approval");
    expect(fake.from("planner").at(-1).prompt).toContain("Let shoppers choose a quantity");
    await row("cart.ts").waitFor();
    await editor.webview.getByRole("button", { name: "Discard" }).click();
    await editor.webview.getByRole("region", { name: "Changes to decide" }).getByText("6 changes").waitFor();
  });
});
