import { cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { downloadAndUnzipVSCode, resolveCliPathFromVSCodeExecutablePath } from "@vscode/test-electron";
import { _electron, type Page } from "playwright-core";
import { launchChromium } from "../../../scripts/chromium.mjs";
import { findCodeServer, installExtension, profileFlags, startCodeServer } from "../../../scripts/code-server.mjs";
import { findChromium, run } from "../../../scripts/programs.mjs";

export interface EditorOptions {
  /** The folder to open. Without one, the window is empty. */
  folder?: string;
  /** Added to an environment that holds little but PATH, and a temporary HOME and CREWBOARD_HOME. */
  env?: Record<string, string>;
  settings?: Record<string, unknown>;
  /** A folder that `installVsix` has filled. The default, unless `developmentPath` is given, holds this test run's build. */
  extensions?: string;
  /** An unpacked extension to load. */
  developmentPath?: string;
  /** Leaves workspace trust on, so that the folder starts untrusted. */
  askForTrust?: boolean;
  viewport?: { width: number; height: number };
}

export interface Profile {
  folder: string;
  env: Record<string, string>;
  remove(): void;
}

export interface Window {
  page: Page;
  load?(): Promise<void>;
  close(): Promise<void>;
}

const SETTINGS = {
  "chat.disableAIFeatures": true,
  // Without a graphics card, whatever moves is drawn by the processor.
  "editor.cursorBlinking": "solid",
  "editor.minimap.enabled": false,
  "workbench.reduceMotion": "on",
  // It would start a process that downloads type declarations.
  "js/ts.tsserver.automaticTypeAcquisition.enabled": false,
  // The editor would announce each port that another test opens.
  "remote.autoForwardPorts": false,
  "files.autoSave": "off",
  "git.enabled": false,
  "js/ts.tsserver.useSyntaxServer": "never",
  "telemetry.telemetryLevel": "off",
  "window.dialogStyle": "custom",
  "workbench.colorTheme": "Dark Modern",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
  "workbench.tips.enabled": false,
};
const INHERITED = /^(PATH|PATHEXT|LANG|DISPLAY|XAUTHORITY|SYSTEMROOT|COMSPEC|PROGRAMFILES|TEMP|TMP|TMPDIR)$/i;
const VIEWPORT = { width: 1440, height: 900 };

export function writeSettings(profile: string, settings: EditorOptions["settings"]): void {
  writeFileSync(join(profile, "User", "settings.json"), JSON.stringify({ ...SETTINGS, ...settings }));
}

export function createProfile({ env, settings, extensions }: EditorOptions): Profile {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "cb-editor-")));
  const home = join(folder, "home");
  mkdirSync(home);
  mkdirSync(join(folder, "User"));
  writeSettings(folder, settings);
  if (extensions) cpSync(extensions, join(folder, "extensions"), { recursive: true });
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name)));
  return {
    folder,
    env: { ...inherited, HOME: home, USERPROFILE: home, CREWBOARD_HOME: join(folder, "crewboard"), ...env },
    remove: () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }),
  };
}

export const usesCodeServer = () => Boolean(findChromium() && findCodeServer());

/** Has the editor install `vsix`, and keeps the result in the folder `extensions`, for any number of profiles. */
export async function installVsix(vsix: string, extensions: string): Promise<void> {
  const profile = createProfile({});
  try {
    if (usesCodeServer()) {
      installExtension({ program: findCodeServer(), profile: profile.folder, vsix, env: profile.env });
    } else {
      const cli = resolveCliPathFromVSCodeExecutablePath(await downloadAndUnzipVSCode());
      run(cli, [...profileFlags(profile.folder), "--install-extension", vsix], { stdio: "pipe" });
    }
    cpSync(join(profile.folder, "extensions"), extensions, { recursive: true });
  } finally {
    profile.remove();
  }
}

/** code-server, and a browser for its windows. */
export async function serveEditor({ askForTrust }: EditorOptions, profile: Profile) {
  const server = await startCodeServer({
    program: findCodeServer(),
    profile: profile.folder,
    env: profile.env,
    flags: ["--auth", "none", ...(askForTrust ? [] : ["--disable-workspace-trust"])],
  });
  const browser = await launchChromium();
  // The server would spend seconds on compressing the workbench.
  const context = await browser.newContext({ extraHTTPHeaders: { "Accept-Encoding": "identity" } });
  await context.addInitScript(stopAnimations);

  /** A blank page, and the way to load the workbench into it. */
  async function createWindow(options: EditorOptions) {
    const page = await context.newPage();
    await page.setViewportSize(options.viewport ?? VIEWPORT);
    const load = async (extensionTestsPath?: string) => {
      const url = new URL(server.address);
      const payload = Object.entries({ extensionDevelopmentPath: options.developmentPath, extensionTestsPath })
        .filter(([, path]) => path)
        .map(([key, path]) => [key, `vscode-remote://${url.host}${path}`]);
      const opens = options.folder?.endsWith(".code-workspace") ? "workspace" : "folder";
      url.searchParams.set(options.folder ? opens : "ew", options.folder ?? "true");
      if (payload.length > 0) url.searchParams.set("payload", JSON.stringify(payload));
      await page.goto(url.href, { timeout: 90_000 });
    };
    return { page, load };
  }
  async function stop() {
    await browser.close();
    await server.stop();
  }
  return { address: server.address, createWindow, stop };
}

/** Runs in each frame. The workbench's spinners ignore `workbench.reduceMotion`, and have it drawn again and again. */
function stopAnimations() {
  if (window !== window.top) return;
  const sheet = new CSSStyleSheet();
  sheet.replaceSync("*, ::before, ::after { animation: none !important; }");
  document.adoptedStyleSheets = [sheet];
}

export async function launchCodeServer(options: EditorOptions, profile: Profile) {
  const { createWindow, stop } = await serveEditor(options, profile);
  return { ...(await createWindow(options)), close: stop };
}

export async function launchDesktop(options: EditorOptions, profile: Profile): Promise<Window> {
  const executablePath = await downloadAndUnzipVSCode();
  const development = options.developmentPath ? [`--extensionDevelopmentPath=${options.developmentPath}`] : [];
  const args = [...development, ...desktopArguments(options, profile)];
  const app = await _electron.launch({ executablePath, args, env: profile.env });
  const page = await app.firstWindow();
  await page.setViewportSize(options.viewport ?? VIEWPORT);
  return { page, close: () => app.close() };
}

export const desktopArguments = (options: EditorOptions, profile: Profile): string[] => [
  ...(options.folder ? [options.folder] : []),
  ...profileFlags(profile.folder),
  "--no-sandbox",
  "--disable-updates",
  "--skip-welcome",
  "--skip-release-notes",
  "--use-inmemory-secretstorage",
  ...(options.askForTrust ? [] : ["--disable-workspace-trust"]),
];
