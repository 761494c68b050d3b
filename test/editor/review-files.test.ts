import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, describe, expect, test, vi } from "vitest";
import { DIST } from "../support/build.ts";
import { startFakeAnthropic } from "../support/fake-anthropic.mjs";
import {
  all,
  approve,
  call,
  edit,
  finding,
  finish,
  gate,
  plan,
  script,
  shell,
  task,
  write,
} from "../support/script.mjs";
import { signalAfterWrite } from "../support/signal-after-write.mjs";
import { put } from "../workspace/fixture.ts";
import { reviewPage } from "./review-page.ts";
import { useEditorWindow } from "./support/fixtures.ts";

// One run, in which the review has to stay true of the user's files whatever they do to them.

const numbered = (count: number, changed: number[] = [], word = "line") =>
  Array.from({ length: count }, (_, n) => `${changed.includes(n + 1) ? "NEW" : word} ${n + 1}\n`).join("");
const FAR_APART = Array.from({ length: 14 }, (_, n) => 200 * (n + 1));
const manifest = (dependencies: object) => `${JSON.stringify({ dependencies }, null, 2)}\n`;

const BEFORE = {
  "api/merged.txt": "top\nx = 3;\nend\n",
  "api/clashing.txt": "top\ny = 3;\nend\n",
  "api/late.txt": "top\nold\nend\n",
  "api/typed.txt": numbered(20, [], "typed"),
  "api/near.txt": numbered(20, [], "near"),
  "api/fixed.txt": "top\nold\nend\n",
  "api/needed.txt": "old\n",
  "api/old-name.txt": numbered(40, [], "moved"),
  "api/long.txt": numbered(3000),
  "api/logo.png": readFileSync("media/icon.png"),
  "package.json": manifest({}),
  "package-lock.json": "{}\n",
  "tags/package.json": '{ "name": "tags", "version": "1.0.0" }\n',
  ".npmrc": "offline=true\nupdate-notifier=false\n",
};
const AFTER = {
  "api/merged.txt": 'top\nx = "NEW";\nend\n',
  "api/clashing.txt": 'top\ny = "NEW";\nend\n',
  "api/late.txt": "top\nNEW\nend\n",
  "api/typed.txt": numbered(20, [15], "typed"),
  "api/near.txt": numbered(20, [5, 9], "near"),
  "api/fixed.txt": "top\nteh fix\nend\n",
  "api/needed.txt": "NEW\n",
  "api/new-name.txt": numbered(40, [2, 20], "moved"),
  "api/long.txt": numbered(3000, FAR_APART),
  "api/added.txt": "added\n",
  "api/second-thought.txt": "on second thought\n",
  "package.json": manifest({ tags: "file:tags" }),
  "package-lock.json": '{ "tags": "1.0.0" }\n',
};

const folder = realpathSync(mkdtempSync(join(tmpdir(), "shop-")));
put(folder, BEFORE);
const read = (path: string) => readFileSync(join(folder, path), "utf8");
const onDisk = (path: string) => expect.poll(() => read(path));

const paging = gate();
const writes = Object.entries(AFTER).map(([path, text]) => write(path, text));
const TASKS = [task("api", "backend", ["api/**", "package*.json"]), task("web", "frontend", ["web/**"])];
const CHECK = "test ! -f api/added.txt || grep -q NEW api/needed.txt";
const TYPO = { severity: "suggestion", line: 2, fix: { old_text: "teh", new_text: "the" } };
const fake = await startFakeAnthropic(
  script({
    planner: [plan(TASKS, { checks: [CHECK] })],
    api: [
      all(...writes, shell("rm api/old-name.txt; echo >> api/logo.png"), finish("Changed every kind of file.")),
      all(
        edit("api/added.txt", "added", "ADDED"),
        call("delete_file", { path: "api/second-thought.txt" }),
        finish("It is in capitals now."),
      ),
      all(edit("api/late.txt", "mine", "mine and NEW"), finish("Kept both.")),
    ],
    web: [paging.hold(write("web/page.html", "<p>Tags</p>\n")), finish("Added the page.")],
    reviewer: [approve(finding("api/fixed.txt", "A typo.", TYPO)), approve(), approve()],
  }),
);
const editor = useEditorWindow({
  folder,
  fake,
  settings: { "comments.openView": "never" },
  viewport: { width: 1440, height: 1500 },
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
const rowText = (label: string) => expect.poll(() => row(label).first().innerText());
const line = (text: string) => editor.page.locator(".editor-instance .view-line", { hasText: text }).first();
const inFolder = (program: string, ...args: string[]) =>
  execFileSync(program, args, { cwd: folder, env: editor.env, encoding: "utf8" });
const crewboard = (...args: string[]) => inFolder(process.execPath, join(DIST, "cli.js"), ...args);
const answerDialog = (text: string, button: string) =>
  editor.page.locator(".monaco-dialog-box", { hasText: text }).getByRole("button", { name: button }).click();

/** The editor drops a click on a row that is being redrawn, as each is just after a decision. */
async function review(name: string) {
  const focused = editor.page.locator(`.monaco-editor.focused[data-uri^="crewboard-review:"][data-uri$="/${name}"]`);
  const open = async () => {
    await row(name).first().click();
    await focused.waitFor({ timeout: 15_000 });
  };
  await vi.waitFor(open, { timeout: 60_000 });
}

const myFileHasFocus = () => editor.page.locator('.monaco-editor.focused[data-uri*="shop-"]').waitFor();

afterAll(async () => {
  await fake.close();
  rmSync(folder, { recursive: true, force: true });
  expect(fake.problems).toEqual([]);
});

describe("before the proposal is final", () => {
  test("a finished task's file can be decided, and a rejection reaches the team", async () => {
    for (const command of [
      "init -q",
      "config user.name Test",
      "config user.email t@example.com",
      "add .",
      "commit -qm Start",
    ])
      inFolder("git", ...command.split(" "));
    await build("Add tags");
    await status("Plan awaits approval");
    await editor.command("Crewboard: Approve Plan");
    await status("Building 1/2");
    await editor.openSidebar("Crewboard");
    await expandChanges();
    await editor.page.locator(".sidebar .pane-header").first().click();
    await review("needed.txt");
    await clickLens("Reject", 0, 1);
    await rowText("needed.txt").toContain("rejected");
    paging.open();
    await status("Review");
    expect(fake.from("web").at(-1).prompt).toContain("I rejected changes to api/needed.txt");
  });
});

describe("fewer decisions", () => {
  test("the review opens with a tour, whose steps are links", async () => {
    await editor.command("Crewboard: Review Changes");
    await tab("package.json").waitFor();
    await rowText("1. Setup").toContain("Changed every kind of file.");
    await editor.screenshot(".cache/review/tour.png");
    await row("3. Page").click();
    await tab("page.html").waitFor();
  });

  test("a lockfile is folded and goes with its manifest, and the install is one click away", async () => {
    await review("package-lock.json");
    await line("folded").waitFor();
    await review("package.json");
    await clickLens("Accept", 0, 1);
    await onDisk("package-lock.json").toBe(AFTER["package-lock.json"]);
    await rowText("Install packages").toContain("npm install");
  });

  test("near hunks are one decision, which can be split, and changed without undoing a later one", async () => {
    await review("near.txt");
    await lenses("Split in 2").waitFor();
    await editor.screenshot(".cache/review/group.png");
    await clickLens("Split in 2", 0, 1);
    await clickLens("Accept", 0, 2);
    await clickLens("Accept", 0, 1);
    await onDisk("api/near.txt").toBe(AFTER["api/near.txt"]);
    await review("near.txt");
    await clickLens("Reject Instead", 0, 2);
    await onDisk("api/near.txt").toBe(numbered(20, [9], "near"));
  });
});

describe("what the review shows follows the files", () => {
  test("the command line gives the editor's verdict and count", async () => {
    await row("Checks are stale").click();
    await row("Checks failed").waitFor();
    const files = await editor.page
      .locator(".sidebar .monaco-list-row")
      .filter({ hasText: /^\s*[\w-]+\.(txt|json|png|html)/ })
      .count();
    expect(crewboard("show")).toContain(`Checks failed · ${files} files`);
    await review("needed.txt");
    await clickLens("Accept Instead", 0, 1);
    await onDisk("api/needed.txt").toBe("NEW\n");
  });

  test("a conflict is merged between markers and marked resolved, and the branch gets the merged text", async () => {
    put(folder, { "api/merged.txt": "top\nx = 3; // mine\nend\n" });
    await review("merged.txt");
    await lenses("Merge").waitFor();
    await editor.screenshot(".cache/review/conflict.png");
    await clickLens("Merge", 0, 1);
    await myFileHasFocus();
    await line("<<<<<<<").waitFor();
    await clickLens("Mark Resolved", 0, 1);
    await toast("still has conflict markers").waitFor();
    await editor.screenshot(".cache/review/markers.png");
    await line("top").click();
    await press("Ctrl+A");
    await editor.page.keyboard.insertText('top\nx = "NEW"; // mine\nend\n');
    await clickLens("Mark Resolved", 0, 1);
    await onDisk("api/merged.txt").toBe('top\nx = "NEW"; // mine\nend\n');
    await rowText("merged.txt").toContain("accepted");
    await editor.command("Crewboard: Commit to Branch");
    await editor.answer("merged");
    await clickInToast("on merged", "Run Checks");
    expect(inFolder("git", "show", "merged:api/merged.txt")).toBe(read("api/merged.txt"));
    await toast("1 check passed on merged").waitFor();
    await clearToasts();
  });

  test("a hunk that was accepted into unsaved typing, and then discarded, is offered again", async () => {
    await review("typed.txt");
    await editor.command("Crewboard: Open My File");
    await myFileHasFocus();
    await press("PageUp");
    await editor.page.keyboard.type("mine ");
    await review("typed.txt");
    await clickLens("Accept", 0, 1);
    await rowText("typed.txt").toContain("accepted");
    await editor.page.locator(".tab.dirty").click({ button: "middle" });
    await answerDialog("typed.txt", "Don't Save");
    await rowText("typed.txt").not.toContain("accepted");
    await review("typed.txt");
    await clickLens("Accept", 0, 1);
    await onDisk("api/typed.txt").toBe(AFTER["api/typed.txt"]);
  });

  test("Take Fix asks before it accepts a rejected hunk, and then the fixed line is shown", async () => {
    await review("fixed.txt");
    await clickLens("Reject", 0, 1);
    await rowText("fixed.txt").toContain("rejected");
    await review("fixed.txt");
    await thread("A typo.").getByText("Take Fix").click();
    await editor.page.locator(".monaco-dialog-box").waitFor();
    expect(read("api/fixed.txt")).toBe(BEFORE["api/fixed.txt"]);
    await answerDialog("that you rejected", "Take Fix");
    await onDisk("api/fixed.txt").toBe("top\nthe fix\nend\n");
    await line("the fix").waitFor();
  });

  test("Compare with My File opens the file as it is now, renamed or not there yet", async () => {
    const mine = (name: string) => editor.page.locator(`.monaco-diff-editor .editor.modified [data-uri$="${name}"]`);
    await review("new-name.txt");
    await editor.command("Crewboard: Compare with My File");
    await mine("old-name.txt").waitFor();
    await editor.command("View: Keep Editor");
    await review("new-name.txt");
    await clickLens("Accept", 0, 2);
    await onDisk("api/new-name.txt").toBe(numbered(40, [2], "moved"));
    await lenses("Reject Instead").waitFor();
    await editor.page.locator(".tab", { hasText: "Yours" }).click();
    await mine("new-name.txt").waitFor();
    await review("added.txt");
    await editor.command("Crewboard: Compare with My File");
    await mine("/none/api/added.txt").waitFor({ state: "attached" });
  });

  test("twelve presses accept twelve hunks in a row, at any speed", async () => {
    await review("long.txt");
    await lenses("Accept").first().waitFor();
    for (const pause of [400, 400, 400, 400, 400, 400, 0, 0, 0, 0, 0, 0]) {
      await press("Ctrl+Enter");
      await sleep(pause);
    }
    // Each press waits for the editor to reload the document, which takes seconds on a busy machine.
    for (const number of FAR_APART.slice(0, 12)) await onDisk("api/long.txt").toContain(`NEW ${number}\n`);
    expect(read("api/long.txt")).toBe(numbered(3000, FAR_APART.slice(0, 12)));
  });

  test("Open Side by Side shows both images", async () => {
    const open = async () => {
      await clickInRow("logo.png", "Open Side by Side");
      await tab("logo.png").waitFor({ timeout: 3000 });
    };
    await vi.waitFor(open, { timeout: 60_000 });
    const countLoaded = async () => {
      const loaded = editor.page
        .frames()
        .map((frame) =>
          frame.evaluate(() => document.querySelector("body.image img")?.naturalWidth > 0).catch(() => false),
        );
      return (await Promise.all(loaded)).filter(Boolean).length;
    };
    await expect.poll(countLoaded).toBe(2);
  });
});

describe("after a revision", () => {
  test("the news comes first, a comment has its answer, and what was withdrawn is named", async () => {
    put(folder, { "api/clashing.txt": "top\ny = 4;\nend\n" });
    // The rows are drawn again for the conflict, and a click at that moment is dropped.
    await rowText("clashing.txt").toContain("conflict");
    await rowText("Checks are stale").toContain("clashing.txt");
    await clickInRow("page.html", "Reject File");
    await rowText("page.html").toContain("rejected");
    await review("added.txt");
    await clickLens("Comment", 0, 1);
    await editor.page.locator(".review-widget .monaco-editor.focused").waitFor();
    await editor.page.keyboard.insertText("Shout it");
    await editor.page.locator(".review-widget").getByRole("button", { name: "Request Changes" }).last().click();
    await expect.poll(() => fake.from("reviewer").length).toBe(2);
    await status("Review");
    await rowText("added.txt").toContain("revised");
    await rowText("new-name.txt").not.toContain("revised");
    await rowText("clashing.txt").toContain("no longer fitted your file");
    await rowText("second-thought.txt").toContain("taken out by the team");
    await row("second-thought.txt").click();
    await line("+on second thought").waitFor();
    await editor.command("Crewboard: Review Changes");
    await tab("added.txt").waitFor();
    await thread("Shout it").getByText("It is in capitals now.").waitFor();
    await editor.screenshot(".cache/review/revision.png");
    const { dropped } = JSON.parse(crewboard("show", "--json").trimEnd().split("\n").at(-1));
    expect(dropped).toContainEqual({
      path: "api/clashing.txt",
      why: "conflict",
      patch: expect.stringContaining("NEW"),
    });
  });

  test("Undo offers an earlier rejection again, and makes no new revision", async () => {
    expect(await row("page.html").count()).toBe(0);
    await editor.command("Crewboard: Undo");
    await rowText("page.html").not.toContain("revised");
    await editor.command("Crewboard: Undo");
    await onDisk("api/long.txt").toBe(numbered(3000, FAR_APART.slice(0, 11)));
    await editor.page.locator(".pane-header", { hasText: "revision 2" }).waitFor();
    await rowText("added.txt").toContain("revised");
    await rowText("long.txt").not.toContain("revised");
  });
});

test("after an apply was killed, the next decision says what is half done and lets the user choose", async () => {
  const listChanged = () => inFolder("git", "status", "--short");
  const before = listChanged();
  const env = { ...editor.env, ...signalAfterWrite("SIGKILL") };
  spawnSync(process.execPath, [join(DIST, "cli.js"), "apply"], { cwd: folder, env });
  expect(listChanged()).not.toBe(before);
  await editor.command("Crewboard: Reject All");
  await clickInToast("An apply was cut off after 1 of", "Take It Back");
  await expect.poll(listChanged).toBe(before);
});

test("Ask the Team has a conflict merged by the task that made the change", async () => {
  put(folder, { "api/late.txt": "top\nmine\nend\n" });
  await rowText("late.txt").toContain("conflict");
  await review("late.txt");
  await clickLens("Ask the Team", 0, 1);
  await rowText("late.txt").toContain("revised");
  expect(fake.from("api").at(-1).prompt).toMatch(/api\/late\.txt:2\b.*keep my edits.*\+NEW/s);
  await clickLens("Accept", 0, 1);
  await onDisk("api/late.txt").toBe("top\nmine and NEW\nend\n");
});

test("one click installs the packages that the accepted changes need", async () => {
  await row("Install packages").click();
  await expect.poll(() => existsSync(join(folder, "node_modules/tags/package.json"))).toBe(true);
});
