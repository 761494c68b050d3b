// Plays the demo in the real editor, and saves the README's pictures in media/screenshots.
import { cpSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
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

async function play(editor) {
  const { page, webview } = editor;
  page.setDefaultTimeout(RUN_MS);
  const button = (name) => webview.getByRole("button", { name, exact: true });
  async function shoot(name) {
    await page.mouse.move(VIEWPORT.width / 2, 0);
    await page.waitForTimeout(500);
    await editor.screenshot(join(root, "media", "screenshots", `${name}.png`));
  }

  // With a recording set, the extension opens its sidebar by itself.
  await button("Send").waitFor();
  await editor.command("Notifications: Clear All Notifications");
  await editor.command("View: Close Primary Side Bar");
  await page.locator("iframe.webview").waitFor({ state: "hidden" });
  await editor.command("Crewboard: Open Panel in Editor");
  await webview.getByRole("textbox").fill(REQUEST);
  await button("Send").click();
  await button("Approve").click({ trial: true });
  await shoot("plan");

  await button("Approve").click();
  await webview.getByRole("tab", { name: "Tasks" }).click();
  await webview.locator(`[data-row=${BACKEND_TASK}]`).click();
  await webview.locator(".disclosure:has(.codicon-terminal) ~ .remark", { hasText: "Thinking" }).waitFor();
  await webview.locator(".transcript button:has(.codicon-edit)").first().click();
  await shoot("building");

  await webview.getByRole("status").getByText("Ready").waitFor();
  await editor.command("View: Close All Editors");
  await editor.openSidebar("Crewboard");
  const sidebar = await page.locator(".part.sidebar").boundingBox();
  await page.mouse.move(sidebar.x + sidebar.width, VIEWPORT.height / 2);
  await page.mouse.down();
  await page.mouse.move(sidebar.x + SIDEBAR_PX, VIEWPORT.height / 2, { steps: 4 });
  await page.mouse.up();
  await button("Review").click();
  await page.locator(".codelens-decoration a", { hasText: "Accept" }).first().waitFor();
  await shoot("review");
}

async function shootAll() {
  const { openEditor } = await import("../test/editor/support/editor.ts");
  const work = realpathSync(mkdtempSync(join(tmpdir(), "crewboard-pictures-")));
  const folder = join(work, "notes");
  cpSync(join(root, "examples", "notes"), folder, { recursive: true });
  mkdirSync(join(root, "media", "screenshots"), { recursive: true });
  process.env.FONTCONFIG_FILE = join(work, "fonts.conf");
  writeFileSync(process.env.FONTCONFIG_FILE, FONTS);
  const recording = join(work, "replay.jsonl");
  writeFileSync(recording, slowedRecording());
  const settings = { "crewboard.replay": recording };
  // The demo's setup installs a package.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => name === "NODE_EXTRA_CA_CERTS"));
  const editor = await openEditor({ folder, settings, env, viewport: VIEWPORT });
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

// The editor's harness runs only inside Vitest, so this file starts Vitest on itself.
if (process.env.VITEST) {
  const { test } = await import("vitest");
  test("the README's pictures", shootAll, 3 * RUN_MS);
} else {
  const { startVitest } = await import("vitest/node");
  const config = join(root, "test", "editor", "vitest.config.mjs");
  await startVitest("test", [], { config, include: ["scripts/screenshots.mjs"], watch: false });
}
