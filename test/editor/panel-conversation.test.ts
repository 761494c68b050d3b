import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { startFakeAnthropic } from "../support/fake-anthropic.mjs";
import { processesWith } from "../support/project-folder.mjs";
import { all, answer, approve, call, edit, finding, gate, read, reject, write } from "../support/script.mjs";
import { panelPage, replyQueue } from "./panel-page.ts";
import { reviewPage } from "./review-page.ts";
import { useEditorWindow } from "./support/fixtures.ts";

// A day's conversations in a small window. Each test starts where the last one ended.

const SHOP = 'export const name = "Shop";\nexport const price = 42;\n';
const ENDLESS = `sleep 9${process.pid}`;
const NEW = "Ask a question, or ask for a change";

const folder = realpathSync(mkdtempSync(join(tmpdir(), "cb-chat-")));
const onDisk = (path: string) => readFileSync(join(folder, path), "utf8");
const git = (...args: string[]) =>
  execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", ...args], { cwd: folder });
writeFileSync(join(folder, "shop.js"), SHOP);
git("init", "-q");
git("add", ".");
git("commit", "-qm", "Start");

const { queue, respond } = replyQueue();
const fake = await startFakeAnthropic(respond);
const editor = useEditorWindow({
  folder,
  fake,
  settings: { "crewboard.maxAgents": 2, "comments.openView": "never" },
  viewport: { width: 1280, height: 640 },
});
const { clickInToast, lenses, status, tab: editorTab, thread } = reviewPage(editor);
const { button, composer, conversation, expectSound, phaseIs, sees, send, showList } = panelPage(() => editor.webview);
const lastMessage = () => editor.webview.locator(".from-user").last();

afterAll(async () => {
  await fake.close();
  rmSync(folder, { recursive: true });
  expect(fake.problems).toEqual([]);
});

describe("one conversation", () => {
  test("an answer shows while it is being written", async () => {
    queue("planner", read("shop.js"), { ...answer("It is set in one place"), cut: "stall" });
    await editor.command("Crewboard: New Conversation");
    await send(NEW, "Where is the price?");
    await sees("It is set in one place", editor.webview.locator(".chat"));
    await sees("shop.js", editor.webview.locator(".steps"));
    await phaseIs("Working");
  });

  test("a message to a stopped turn sets it going, and a link in the answer opens its line", async () => {
    await button("Stop").click();
    await phaseIs("Paused");
    queue("planner", answer("The price is set at `shop.js:2`, and the name at shop.js:1."));
    await send("Message the planner", "Name the line");
    await phaseIs("Ready");
    expect(fake.from("planner").at(-1).news).toContain("Name the line");
    await button("shop.js:2").click();
    await editorTab("shop.js").waitFor();
    await status("Ln 2,");
    await expectSound();
  });

  const reviewing = gate();
  test("a small change needs no approval, and can be read while the review goes on", async () => {
    const finish = call("finish", { summary: "The price is now 43.", checks: ["node --version"] });
    queue("planner", all(edit("shop.js", "42", "43"), finish));
    queue("reviewer", reviewing.hold(approve()));
    await send("Follow up", "Raise it by one");
    await reviewing.reached;
    await button(/^passed node --version/).waitFor();
    for (const text of ["Where is the price?", "and the name at", "The price is now 43."]) await sees(text);
    await button("Review").click();
    await editor.page.locator(".editor-instance .view-lines").getByText("43").waitFor();
    await phaseIs("Reviewing");
    expect(onDisk("shop.js")).toBe(SHOP);
  });

  test("a message counts as read only once the planner has had it", async () => {
    const replying = gate();
    queue("planner", replying.hold(answer("No, only the price.")));
    await send("Message the planner", "Did anything else change?");
    await replying.reached;
    await sees("Not read yet", lastMessage());
    replying.open();
    await sees("No, only the price.");
    await sees(/\nRead$/, lastMessage());
  });

  test("text that was begun during a turn becomes the follow-up, whole", async () => {
    await composer().pressSequentially("Is 43 ");
    reviewing.open();
    await phaseIs("Ready");
    queue("planner", answer("Yes, it is prime."));
    await editor.page.keyboard.type("prime?\n");
    await sees("Yes, it is prime.");
    await phaseIs("Ready");
    expect(fake.from("planner").at(-1).news).toContain("Is 43 prime?");
  });

  test("the question has left the proposal open", async () => {
    await lenses("Accept").first().waitFor();
    await button("Accept All").waitFor();
    await sees("shop.js", editor.webview.getByRole("region", { name: "Proposal" }));
    await sees("Checked · Approved, 9/10");
  });

  test("changes that are requested after a question follow it in the conversation", async () => {
    queue("planner", answer("A prime is a fine price."));
    await editor.command("Crewboard: Request Changes");
    await editor.page.getByText("What should the team change?").first().waitFor();
    await editor.page.keyboard.type("Avoid primes\n");
    for (const text of ["A prime is a fine price.", "Avoid primes", "Yes, it is prime."]) await sees(text);
    await phaseIs("Ready");
  });

  test("a notification's Undo acts on its own conversation, whichever is on show", async () => {
    await button("Accept All").click();
    await expect.poll(() => onDisk("shop.js")).toContain("43");
    queue("planner", answer("It is called Shop."));
    await button("New conversation").click();
    await send(NEW, "What is its name?");
    await sees("It is called Shop.");
    await clickInToast("Accepted 1 of 1", "Undo");
    await expect.poll(() => onDisk("shop.js")).toBe(SHOP);
    await button("Accept All").click();
    await expect.poll(() => onDisk("shop.js")).toContain("43");
  });
});

describe("several at once", () => {
  test("each check shows its output and its result as they come", async () => {
    const checks = ["node --version", `echo still $((40 + 2)); ${ENDLESS}`];
    queue("planner", all(write("notes.txt", "Notes\n"), call("finish", { summary: "Added notes.", checks })));
    await button("New conversation").click();
    await send(NEW, "Add notes");
    await sees("still 42", editor.webview.locator(".output"));
    await button(/^passed node --version/).waitFor();
    await phaseIs("Checking");
    await button("Review").waitFor();
    await expectSound();
  });

  test("conversations go on out of sight under one cap, and each keeps its own unsent text", async () => {
    await composer().fill("Unsent words");
    const [first, second] = [gate(), gate()];
    const question = call("ask_user", { question: "Which currency?", options: ["Euro", "Yen"] });
    queue("planner", first.hold(question), second.hold(answer("Two.")), answer("Three."));
    for (const [request, held] of [["First", first], ["Second", second], ["Third"]] as const) {
      await button("New conversation").click();
      await send(NEW, `${request} of three`);
      await held?.reached;
    }
    await showList();
    await sees("Working", conversation("Third of three"));
    await sees("Checking", conversation("Add notes"));
    const before = fake.from("planner").at(-1);
    expect(before.news).toContain("Second of three");

    first.open();
    await sees("Ready", conversation("Third of three"));
    expect(fake.from("planner").at(-1).receivedAt).toBeGreaterThan((await first.reached).finishedAt);
    await sees(/Needs you\s+Waiting for you/, conversation("First of three"));
    second.open();
    await sees(/Needs you\s+Ready/, conversation("Second of three"));
    await sees("2", editor.page.locator(".activitybar").getByRole("tab", { name: /^Crewboard/ }));
    await expectSound();

    await conversation("Add notes").click();
    await button("All conversations, 2 others waiting for you").waitFor();
    expect(await composer().inputValue()).toBe("Unsent words");
  });

  test("a reload stops them all, returns to the one that was open, and lists none as still at work", async () => {
    expect(processesWith(ENDLESS)).not.toEqual([]);
    await editor.reload();
    await sees("Add notes", editor.webview.locator("h1"));
    await phaseIs("Paused");
    expect(await composer().inputValue()).toBe("Unsent words");
    await expect.poll(() => processesWith(ENDLESS)).toEqual([]);
    await showList();
    await sees("Paused", conversation("Add notes"));
    await conversation("First of three").click();
    await button("Yen").waitFor();
    queue("planner", answer("Yen it is."));
    await button("Yen").click();
    await sees("Yen it is.");
  });
});

test("several attempts are one conversation, end on the best, and can each be opened and accepted", async () => {
  const slow = gate();
  const build = (request) => {
    const change = all(write("which.txt", request.model), call("finish", { summary: "Done.", checks: ["true"] }));
    return request.model === "careful" ? slow.hold(change)(request) : change;
  };
  const judge = ({ model }) =>
    call("submit_review", { approved: true, score: model === "careful" ? 10 : 7, summary: "" });
  queue("planner", build, build);
  queue("reviewer", judge, judge);
  await editor.command("Crewboard: New Conversation");
  await editor.webview.getByRole("textbox", { name: NEW }).fill("Try it twice");
  await button("Send as several attempts").click();
  await editor.pick("On different models…");
  await editor.answer("quick, careful");
  const attempts = editor.webview.getByRole("region", { name: "Attempts" });
  await sees(/Attempt 1 of 2.*1: quick\s+Ready · Checked · 7\/10 · 1 file.*2: careful\s+Working/s, attempts);
  slow.open();
  await sees(/Attempt 2 of 2.*2: careful\s+Best\s+Ready · Checked · 10\/10/s, attempts);
  await expectSound();

  await attempts.getByRole("button", { name: /1: quick/ }).click();
  await sees("Attempt 1 of 2", attempts);
  await editor.command("Crewboard: Accept All");
  await sees(/1: quick\s+Accepted/, attempts);
  expect(onDisk("which.txt")).toBe("quick");
  await showList();
  await sees("Ready", conversation("Try it twice"));
  expect(await conversation("Try it twice").count()).toBe(1);
});

test("Review My Changes puts each finding on its line in the user's file, with a fix to take", async () => {
  const fix = { old_text: "43", new_text: "4300" };
  queue("reviewer", reject(finding("shop.js", "Prices are in cents.", { line: 2, fix })));
  await editor.command("View: Close All Editors");
  await editor.command("Crewboard: Review My Changes");
  await sees("Prices are in cents.");
  expect(fake.from("reviewer").at(-1).prompt).toContain("+export const price = 43;");
  await button("shop.js:2").click();
  await thread("Prices are in cents.").waitFor();
  await thread("Prices are in cents.").getByText("Take Fix").click();
  await expect.poll(() => onDisk("shop.js")).toContain("price = 4300;");
  await button("Fix Taken").waitFor();
});

test("Review My Branch has the reviewer read what was committed since a branch", async () => {
  git("branch", "start");
  git("commit", "-qam", "Count in cents");
  queue("reviewer", reject(finding("shop.js", "Say that these are cents.", { line: 2 })));
  await editor.command("Crewboard: Review My Branch");
  await editor.answer("start");
  await sees("Say that these are cents.");
  expect(fake.from("reviewer").at(-1).prompt).toContain("+export const price = 4300;");
});

test.each(["Light Modern", "Dark High Contrast"])("the conversation is sound in %s", async (theme) => {
  await editor.setTheme(theme);
  await expect.poll(() => editor.webview.locator("body").getAttribute("data-vscode-theme-name")).toBe(theme);
  await expectSound();
});
