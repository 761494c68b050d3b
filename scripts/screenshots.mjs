// Plays the demo in the real editor, and saves the README's pictures in media/screenshots.
import { cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { root } from "./programs.mjs";

const REQUEST = "Let users tag notes and filter by tag";
const VIEWPORT = { width: 1280, height: 800 };
const SIDEBAR_PX = 380;
const RUN_MS = 300_000;

/** Linux's usual interface font is much wider than those of macOS and Windows. */
const FONTS = `<fontconfig>
  <match><test name="family"><string>system-ui</string></test>
    <edit name="family" mode="prepend" binding="strong"><string>Inter</string><string>Liberation Sans</string></edit>
  </match>
  <include>/etc/fonts/fonts.conf</include>
</fontconfig>`;

async function play(editor) {
  const { page, webview } = editor;
  const button = (name) => webview.getByRole("button", { name, exact: true });
  async function shoot(name) {
    await page.mouse.move(VIEWPORT.width / 2, 0);
    await page.waitForTimeout(500);
    await editor.screenshot(join(root, "media", "screenshots", `${name}.png`));
  }

  await editor.command("Crewboard: Open Panel in Editor");
  await editor.command("View: Close Primary Side Bar");
  await webview.getByRole("textbox").fill(REQUEST);
  await button("Plan It").click();
  await webview.getByRole("img", { name: "passed" }).first().waitFor({ timeout: RUN_MS });
  await shoot("plan");

  await button("Approve").click();
  await webview.locator("[data-row]", { hasText: "backend" }).first().click();
  await webview.locator(".transcript .codicon-edit").first().waitFor({ timeout: RUN_MS });
  await webview.locator(".transcript button:has(.codicon-edit)").first().click();
  await shoot("building");

  await webview.getByRole("status").getByText("Ready").waitFor({ timeout: RUN_MS });
  await editor.command("View: Close All Editors");
  await editor.openSidebar("Crewboard");
  const sidebar = await page.locator(".part.sidebar").boundingBox();
  await page.mouse.move(sidebar.x + sidebar.width, VIEWPORT.height / 2);
  await page.mouse.down();
  await page.mouse.move(sidebar.x + SIDEBAR_PX, VIEWPORT.height / 2, { steps: 4 });
  await page.mouse.up();
  await button("Review Changes").click();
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
  const settings = {
    "crewboard.replay": join(root, "examples", "notes.replay.jsonl"),
    "editor.minimap.enabled": false,
  };
  // The demo's setup installs a package.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => name === "NODE_EXTRA_CA_CERTS"));
  const editor = await openEditor({ folder, settings, env, viewport: VIEWPORT });
  try {
    await play(editor);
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
