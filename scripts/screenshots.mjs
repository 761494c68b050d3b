// Plays the demo and a scripted conversation in the real editor, and saves the README's pictures in media/screenshots.
// With the argument `team` or `conversation`, it takes only those.
import { cpSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startFakeAnthropic } from "../test/support/fake-anthropic.mjs";
import { all, answer, approve, edit, finish, read, script } from "../test/support/script.mjs";
import { root } from "./programs.mjs";

const REQUEST = "Let users tag notes and filter by tag";
const VIEWPORT = { width: 1280, height: 800 };
const SIDEBAR_PX = 380;
const BACKEND_TASK = "api";
const DWELL_MS = 15_000;
const RUN_MS = 420_000;

/** Linux's usual interface font is much wider than those of macOS and Windows. Inter is used if it is installed. */
const FONTS = `<fontconfig>
  <include>/etc/fonts/fonts.conf</include>
  <match><test name="family"><string>DejaVu Sans</string></test>
    <edit name="family" mode="prepend" binding="same"><string>Inter</string></edit>
  </match>
</fontconfig>`;

/** The demo's recording, in which the backend agent dwells on its last reply for long enough to be pictured. */
function slowedRecording() {
  const lines = readFileSync(join(root, "examples", "notes.replay.jsonl"), "utf8")
    .trim()
    .split("\n");
  const steps = lines.map((line) => JSON.parse(line));
  steps.findLast(({ agent }) => agent === BACKEND_TASK).ms += DWELL_MS;
  return steps.map((step) => JSON.stringify(step)).join("\n");
}

const CONVERSATION = {
  planner: [
    read("server/routes.js"),
    answer("120 characters: see `server/routes.js:4`."),
    all(
      edit("server/routes.js", "MAX_TITLE_LENGTH = 120", "MAX_TITLE_LENGTH = 200"),
      edit("public/index.html", 'maxlength="120"', 'maxlength="200"'),
      edit("tests/api.test.js", "repeat(121) }, /at most 120/", "repeat(201) }, /at most 200/"),
      finish("The API and the form now take 200 characters."),
    ),
  ],
  reviewer: [approve()],
};

async function shoot(editor, name) {
  await editor.page.mouse.move(VIEWPORT.width / 2, 0);
  await editor.page.waitForTimeout(500);
  await editor.screenshot(join(root, "media", "screenshots", `${name}.png`));
}

async function playTeam(editor) {
  const { page, webview } = editor;
  const button = (name) => webview.getByRole("button", { name, exact: true });

  // With a recording set, the extension opens its sidebar by itself.
  await button("Send").waitFor();
  await editor.command("Notifications: Clear All Notifications");
  await editor.command("View: Close Primary Side Bar");
  await page.locator("iframe.webview").waitFor({ state: "hidden" });
  await editor.command("Crewboard: Open Panel in Editor");
  await webview.getByRole("textbox").fill(REQUEST);
  await button("Send").click();
  await button("Approve").click({ trial: true });
  await shoot(editor, "plan");

  await button("Approve").click();
  await webview.getByRole("tab", { name: "Tasks" }).click();
  await webview.locator(`[data-row=${BACKEND_TASK}]`).click();
  await webview.locator(".disclosure:has(.codicon-terminal) ~ .remark", { hasText: "Thinking" }).waitFor();
  await webview.locator(".transcript button:has(.codicon-edit)").first().click();
  await shoot(editor, "building");
}

async function playConversation(editor) {
  const { page, webview } = editor;
  await editor.command("Crewboard: Show Panel");
  const sidebar = await page.locator(".part.sidebar").boundingBox();
  await page.mouse.move(sidebar.x + sidebar.width, VIEWPORT.height / 2);
  await page.mouse.down();
  await page.mouse.move(sidebar.x + SIDEBAR_PX, VIEWPORT.height / 2, { steps: 4 });
  await page.mouse.up();
  for (const [name, text] of [
    ["Ask a question", "How long may a title be?"],
    ["Follow up", "Make it 200"],
  ]) {
    await webview.getByRole("textbox", { name }).fill(text);
    await webview.getByRole("button", { name: "Send" }).click();
    await webview.getByRole("status").getByText("Ready").waitFor();
  }
  await webview.getByText("Approved").waitFor();
  await webview.getByRole("button", { name: "Review", exact: true }).click();
  await page.locator(".codelens-decoration a", { hasText: "Accept" }).first().waitFor();
  await page
    .locator(".sidebar .pane-header.expanded h3", { hasText: "Changes" })
    .evaluateAll(([title]) => title?.click());
  await shoot(editor, "review");
}

/** Opens an editor on a copy of the sample app. `prepare` gets that copy, and gives the editor's settings and variables. */
async function inEditor(prepare, play) {
  const { openEditor } = await import("../test/editor/support/editor.ts");
  const work = realpathSync(mkdtempSync(join(tmpdir(), "crewboard-pictures-")));
  const folder = join(work, "notes");
  cpSync(join(root, "examples", "notes"), folder, { recursive: true });
  mkdirSync(join(root, "media", "screenshots"), { recursive: true });
  process.env.FONTCONFIG_FILE = join(work, "fonts.conf");
  writeFileSync(process.env.FONTCONFIG_FILE, FONTS);
  const { settings, env } = prepare(folder);
  // The app's setup installs a package.
  const certificates = Object.entries(process.env).filter(([name]) => name === "NODE_EXTRA_CA_CERTS");
  const editor = await openEditor({
    folder,
    settings,
    env: { ...Object.fromEntries(certificates), ...env },
    viewport: VIEWPORT,
  });
  editor.page.setDefaultTimeout(RUN_MS);
  try {
    await play(editor);
  } catch (error) {
    await editor.screenshot(join(root, ".cache", "failures", "screenshots.png"));
    throw error;
  } finally {
    await editor.close();
    rmSync(work, { recursive: true, force: true });
  }
}

function shootTeam() {
  return inEditor((folder) => {
    const recording = join(folder, "..", "replay.jsonl");
    writeFileSync(recording, slowedRecording());
    return { settings: { "crewboard.replay": recording } };
  }, playTeam);
}

async function shootConversation() {
  const steps = [...CONVERSATION.planner];
  const fake = await startFakeAnthropic(script({ ...CONVERSATION, planner: () => steps.shift() }));
  await inEditor((folder) => {
    mkdirSync(join(folder, ".crewboard"));
    writeFileSync(join(folder, ".crewboard", "config.json"), JSON.stringify({ setup: "npm ci", checks: ["npm test"] }));
    return { env: fake.env };
  }, playConversation).finally(fake.close);
}

// The editor's harness runs only inside Vitest, so this file starts Vitest on itself.
if (process.env.VITEST) {
  const { test } = await import("vitest");
  test("conversation", shootConversation, 3 * RUN_MS);
  test("team", shootTeam, 3 * RUN_MS);
} else {
  const { startVitest } = await import("vitest/node");
  const config = join(root, "test", "editor", "vitest.config.mjs");
  await startVitest("test", [], {
    config,
    include: ["scripts/screenshots.mjs"],
    testNamePattern: process.argv[2],
    watch: false,
  });
}
