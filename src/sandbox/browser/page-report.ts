import { createReadStream, statSync } from "node:fs";
import { text } from "node:stream/consumers";
import type { Page, SerializedAXNode } from "puppeteer-core/internal/puppeteer-core-browser.js";

// What a page and its app show.

export const WINDOW_HEIGHT = 800;
const MAX = { entries: 20, entryCharacters: 500, treeCharacters: 12_000, appBytes: 3_000, screenshotHeight: 1_568 };
const WRAPPERS = ["none", "generic", "paragraph", "LabelText", "LineBreak", "InlineTextBox", "ListMarker"];
const STATES = ["value", "checked", "pressed", "selected", "expanded", "disabled", "invalid", "focused"] as const;

export interface PageErrors {
  errors: string[];
  failedRequests: string[];
}

/** The end of what the app has printed. */
export async function readAppOutput(path: string): Promise<string> {
  const size = statSync(path, { throwIfNoEntry: false })?.size;
  if (!size) return "";
  return text(createReadStream(path, { start: Math.max(0, size - MAX.appBytes), end: size }));
}

export function recordPageErrors(page: Page, { errors, failedRequests }: PageErrors): void {
  const note = (list: string[], entry: string): void => {
    const short = entry.slice(0, MAX.entryCharacters);
    if (list.length < MAX.entries && !list.includes(short)) list.push(short);
  };
  const noteRequest = (method: string, url: string, outcome: unknown): void => {
    if (!url.endsWith("/favicon.ico")) note(failedRequests, `${method} ${url}: ${outcome}`);
  };
  page.on("console", (message) => {
    const listedAsRequest = message.text().startsWith("Failed to load resource");
    if (message.type() === "error" && !listedAsRequest) note(errors, message.text());
  });
  page.on("pageerror", (error) => note(errors, `Uncaught ${(error instanceof Error && error.stack) || error}`));
  page.on("requestfailed", (request) => {
    // A page that moves on abandons its requests, and so does one that gets an empty answer.
    const reason = request.failure()?.errorText;
    if (reason !== "net::ERR_ABORTED") noteRequest(request.method(), request.url(), reason);
  });
  page.on("response", (response) => {
    if (response.status() >= 400) noteRequest(response.request().method(), response.url(), response.status());
  });
  // An open dialog would hold the page for ever.
  page.on("dialog", (dialog) => void dialog.accept().catch(() => {}));
}

/** A JPEG of the window, and of what is below it as far as that fits. */
export async function takeScreenshot(page: Page, width: number): Promise<Uint8Array> {
  const pageHeight = Number(await page.evaluate("document.documentElement.scrollHeight"));
  const height = Math.min(Math.max(pageHeight, WINDOW_HEIGHT), MAX.screenshotHeight);
  const y = Math.max(0, Math.min(Number(await page.evaluate("scrollY")), pageHeight - height));
  return page.screenshot({ type: "jpeg", quality: 80, clip: { x: 0, y, width, height } });
}

export async function describePage(page: Page): Promise<string> {
  // Puppeteer's own choice of nodes leaves out groups and lists, which say what belongs together.
  const root = await page.accessibility.snapshot({ interestingOnly: false });
  const tree = (root?.children ?? []).flatMap(outline).join("\n");
  const cut = tree.length > MAX.treeCharacters ? "\n[The rest of the tree is left out.]" : "";
  const shown = tree.slice(0, MAX.treeCharacters) || "(The page is empty.)";
  return `${JSON.stringify(await page.title())} at ${page.url()}\n${shown}${cut}`;
}

function outline(node: SerializedAXNode): string[] {
  if (WRAPPERS.includes(node.role)) return (node.children ?? []).flatMap(outline);
  const states = STATES.flatMap((state) => {
    const value = node[state];
    if (!value || value === "false") return [];
    return value === true ? state : `${state}=${JSON.stringify(value)}`;
  });
  const role = node.role === "StaticText" ? "text" : node.role;
  const line = [role, node.name && JSON.stringify(node.name), ...states].filter(Boolean).join(" ");
  const echoes = [node.name, node.value].map((text) => `text ${JSON.stringify(text)}`);
  const children = (node.children ?? []).flatMap(outline).filter((child) => !echoes.includes(child));
  return [line, ...children.map((child) => `  ${child}`)];
}
