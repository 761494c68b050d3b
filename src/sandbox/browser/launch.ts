import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable, Writable } from "node:stream";
// The package's main entry would also bundle its browser downloader, which is four times the size of the rest.
import { PipeTransport } from "puppeteer-core/internal/node/PipeTransport.js";
import { type Browser, connect, type Page } from "puppeteer-core/internal/puppeteer-core-browser.js";
import which from "which";

// Ubuntu's chromium is a snap, which cannot start inside another sandbox, so it comes last.
const ON_PATH = ["google-chrome", "google-chrome-stable", "microsoft-edge", "chromium", "chromium-browser"];
const ON_MACOS = ["Google Chrome", "Microsoft Edge", "Chromium"];
const ON_WINDOWS = ["Google/Chrome/Application/chrome.exe", "Microsoft/Edge/Application/msedge.exe"];
const FLAGS = [
  "--headless --remote-debugging-pipe --no-first-run --hide-scrollbars --mute-audio --disable-gpu --disable-extensions",
  "--no-proxy-server --disable-background-networking --disable-component-update --disable-sync --disable-quic",
  // The last two are hidden pages for the address bar, which take longer to load than most pages that are viewed.
  "--disable-features=AutofillServerCommunication,OptimizationHints,Translate,WebUIOmniboxPopup,WebUIOmniboxAimPopup",
  "--disable-breakpad --disable-dev-shm-usage --password-store=basic --use-mock-keychain",
].flatMap((line) => line.split(" "));

export async function findBrowser(): Promise<string | undefined> {
  const { CHROME_PATH, SYSTEMDRIVE, PROGRAMFILES, LOCALAPPDATA } = process.env;
  const windowsFolders = PROGRAMFILES ? [PROGRAMFILES, `${SYSTEMDRIVE}/Program Files (x86)`, `${LOCALAPPDATA}`] : [];
  const usual = [
    ...ON_PATH,
    ...ON_MACOS.map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`),
    ...windowsFolders.flatMap((folder) => ON_WINDOWS.map((path) => join(folder, path))),
  ];
  for (const candidate of CHROME_PATH ? [CHROME_PATH] : usual) {
    const path = await which(candidate, { nothrow: true });
    if (path) return path;
  }
  return undefined;
}

export async function launchBrowser(executable: string): Promise<Browser> {
  // The browser's own sandbox cannot start as root, or inside Crewboard's.
  const nested = process.env.SANDBOX_RUNTIME === "1" || process.getuid?.() === 0;
  const profile = `--user-data-dir=${mkdtempSync(join(tmpdir(), "browser-"))}`;
  const browser = spawn(executable, [...FLAGS, profile, ...(nested ? ["--no-sandbox"] : [])], {
    // It makes a socket in the temporary folder, whose path would be too long for one.
    env: process.platform === "linux" ? { ...process.env, TMPDIR: "/tmp" } : process.env,
    stdio: ["ignore", "ignore", "pipe", "pipe", "pipe"],
  });
  let stderrTail = "";
  browser.stderr?.on("data", (text) => {
    stderrTail = (stderrTail + text).slice(-600);
  });
  const ended = once(browser, "exit").then(() => {
    throw new Error(`The browser (${executable}) could not start, so pages cannot be viewed. ${stderrTail.trim()}`);
  });
  const transport = new PipeTransport(browser.stdio[3] as Writable, browser.stdio[4] as Readable);
  return Promise.race([connect({ transport }), ended]);
}

/** Only the page gets the sandbox's proxy, so that the browser's own background requests are not reported as blocked hosts. */
export async function openPage(browser: Browser): Promise<Page> {
  const proxy = process.env.HTTP_PROXY ? new URL(process.env.HTTP_PROXY) : undefined;
  const context = await browser.createBrowserContext({ proxyServer: proxy?.origin });
  const page = await context.newPage();
  if (proxy) await page.authenticate({ username: decodeURIComponent(proxy.username), password: proxy.password });
  return page;
}
