import { join } from "node:path";
import type { Page } from "playwright-core";
import { Feed } from "../../src/editor/webview/feed";
import { renderPage } from "../../src/editor/webview/page";
import { Envelope, ToHost, type ToPanel } from "../../src/run/protocol/panel-messages";
import type { MadeUpRun } from "./made-up-run";

/** Playwright answers every request to it, so nothing listens there. */
const ORIGIN = "http://127.0.0.1";
const THEME = "--vscode-font-size: 13px; --vscode-font-family: sans-serif; --vscode-editor-font-family: monospace";

export interface StageOptions {
  /** The folder that holds the built panel. */
  dist: string;
  run?: MadeUpRun;
  /** The root element's style, which is how the editor passes a theme. */
  theme?: string;
  /** Stands in for the session. */
  onMessage?(message: ToHost, post: (message: ToPanel) => void): unknown;
}

/** The built panel in a plain page, under its real security policy and fed by the real feed. */
export async function stage(page: Page, { dist, run, theme = THEME, onMessage }: StageOptions) {
  let feed: Feed | undefined;
  const post = (message: ToPanel) =>
    void page.evaluate((json) => window.postMessage(JSON.parse(json), "*"), JSON.stringify(message)).catch(() => {});

  await page.exposeFunction("toHost", async (json: string) => {
    const envelope = Envelope.parse(JSON.parse(json));
    const message = ToHost.parse(envelope.message);
    if (message.type === "ready") {
      feed?.dispose();
      feed = run && new Feed(run, post);
      if (run) run.listener = feed;
      else post({ type: "run", driver: "nobody" });
      await feed?.loadChat();
    }
    if (message.type === "watch") await feed?.watch(message.agent, message.until);
    if (message.type === "load_timeline") await feed?.loadTimeline();
    const ok = (await onMessage?.(message, post)) !== false;
    feed?.flush();
    post({ type: "done", ticket: envelope.ticket, ok });
  });
  await page.addInitScript(`window.acquireVsCodeApi = () => {
    document.documentElement.style.cssText = ${JSON.stringify(theme)};
    return { postMessage: (message) => toHost(JSON.stringify(message)), getState() {}, setState() {} };
  }`);
  await page.route("**/*", (route) => {
    const { pathname } = new URL(route.request().url());
    const html = { contentType: "text/html", body: renderPage(ORIGIN, ORIGIN) };
    return route.fulfill(pathname === "/" ? html : { path: join(dist, pathname) });
  });
  page.on("close", () => feed?.dispose());
  await page.goto(ORIGIN);
  return { post };
}
