// The packaged extension in code-server: how long it takes to activate, and how long a run blocks the extension host.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { startFakeAnthropic } from "../../test/support/fake-anthropic.mjs";
import { script } from "../../test/support/script.mjs";
import { packExtension, stageExtension } from "../vsix.mjs";
import { createProject, loadTypeScript, report, tempDir } from "./harness.mjs";
import { partsFor } from "./team.mjs";

/** Long enough for the editor's own start to be over. */
const SETTLE_MS = 5_000;

/** A second extension in the same host. Its command notes the longest wait of the event loop since it last ran. */
function probe(file) {
  const folder = tempDir();
  const contributes = { commands: [{ command: "probe.note", title: "Note the Longest Block" }] };
  const manifest = {
    name: "probe",
    publisher: "bench",
    version: "1.0.0",
    engines: { vscode: "^1.100.0" },
    main: "main.js",
  };
  writeFileSync(join(folder, "package.json"), JSON.stringify({ ...manifest, contributes }));
  writeFileSync(
    join(folder, "main.js"),
    `const delay = require("node:perf_hooks").monitorEventLoopDelay({ resolution: 1 });
    exports.activate = () => require("vscode").commands.registerCommand("probe.note", () => {
      require("node:fs").writeFileSync(${JSON.stringify(file)}, String(delay.max / 1e6));
      delay.reset();
      delay.enable();
    });`,
  );
  return folder;
}

async function command(page, label) {
  await page.keyboard.press("F1");
  await page.locator(".quick-input-box input").fill(`>${label}`);
  await page.locator(".quick-input-list").getByText(label, { exact: true }).first().click();
}

async function activation(page) {
  await command(page, "Developer: Show Running Extensions");
  const time = page.locator(".extension", { hasText: "Crewboard" }).locator(".activation-time", { hasText: /\d+ms/ });
  return { "Activation, as the editor reports it, ms": Number(/(\d+)ms/.exec(await time.innerText())[1]) };
}

async function longestBlock(page, blockFile) {
  const status = (text) => page.locator(".statusbar-item", { hasText: text }).waitFor();
  await command(page, "Note the Longest Block");
  await command(page, "Crewboard: Build a Feature");
  await page.locator(".quick-input-message:visible").waitFor();
  await page.keyboard.insertText("Raise the limits.");
  await page.keyboard.press("Enter");
  await status("Plan awaits approval");
  await command(page, "Crewboard: Approve Plan");
  await status(/Review \d+ changes/);
  await command(page, "Note the Longest Block");
  await setTimeout(1_000);
  return { "Longest block of the extension host, ms": Number(readFileSync(blockFile, "utf8")) };
}

/** The VSIX, with `changes` laid over its manifest. */
function packed(changes) {
  const staged = tempDir();
  const vsix = join(tempDir(), "crewboard.vsix");
  stageExtension(staged);
  const manifest = join(staged, "package.json");
  writeFileSync(manifest, JSON.stringify({ ...JSON.parse(readFileSync(manifest, "utf8")), ...changes }));
  packExtension(staged, vsix);
  return vsix;
}

export async function editor(runs) {
  const { createProfile, installVsix, launchCodeServer } = await loadTypeScript("test/editor/support/launch");
  const blockFile = join(tempDir(), "block");
  async function inEditor(vsix, measure) {
    const fake = await startFakeAnthropic(script(partsFor([[], [], [], [0, 1], [2]], 300)));
    const extensions = tempDir();
    await installVsix(vsix, extensions);
    const options = { folder: createProject(30), extensions, developmentPath: probe(blockFile), env: fake.env };
    const profile = createProfile(options);
    const window = await launchCodeServer(options, profile);
    try {
      await window.load();
      await window.page.locator(".monaco-workbench .statusbar").waitFor();
      await setTimeout(SETTLE_MS);
      return await measure(window.page);
    } finally {
      await Promise.all([window.close(), fake.close()]);
      profile.remove();
    }
  }

  const shipped = packed();
  const onDemand = packed({ activationEvents: [] });
  await report("Activated as the editor starts, then five tasks with the panel open", runs, () =>
    inEditor(shipped, async (page) => ({ ...(await activation(page)), ...(await longestBlock(page, blockFile)) })),
  );
  // At the start, the figure includes the time that other extensions take meanwhile.
  await report("Activated by a command, in an idle editor", runs, () =>
    inEditor(onDemand, async (page) => {
      await command(page, "Crewboard: Build a Feature");
      await page.locator(".quick-input-message:visible").waitFor();
      await page.keyboard.press("Escape");
      return activation(page);
    }),
  );
}
