// The program that `view_page` runs beside the app, inside the sandbox. Its one argument is a `Visit` as JSON.
// It prints its report, so that secrets are redacted from it as from any command's output.
import { createReadStream, existsSync, statSync, writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import type {
  ElementHandle,
  KeyInput,
  Page,
  SerializedAXNode,
} from "puppeteer-core/internal/puppeteer-core-browser.js";
import { errorMessage } from "../../run/errors";
import { findBrowser, launchBrowser, openPage } from "./launch";
import { loadWithLogin, saveLogin } from "./login";
import { OUTCOME, type Step, type Visit } from "./page-visit";

const START_MS = 60_000;
const FIND_MS = 5_000;
const QUIET = { idleTime: 300, timeout: 3_000 };
const HEIGHT = { window: 800, screenshot: 1_568 };
const MAX = { entries: 20, entryCharacters: 500, treeCharacters: 12_000, appBytes: 3_000 };
const FIELDS = "input, textarea, select, [contenteditable]";
const WRAPPERS = ["none", "generic", "paragraph", "LabelText", "LineBreak", "InlineTextBox", "ListMarker"];
const STATES = ["value", "checked", "pressed", "selected", "expanded", "disabled", "invalid", "focused"] as const;

const visit = JSON.parse(process.argv[2] ?? "") as Visit;
const errors: string[] = [];
const failedRequests: string[] = [];
let failure: string | undefined;

const view = await visitPage().catch((error) => {
  failure = errorMessage(error);
});
const report = [failure];
if (view) report.push(view, formatList("Console errors", errors), formatList("Failed requests", failedRequests));
if (failure || errors.length > 0 || failedRequests.length > 0) report.push(await readAppOutput());
const seen = failedRequests.length > 0 ? OUTCOME.seenWithFailedRequests : OUTCOME.seen;
// The browser ends with the command, sooner than it would close.
process.stdout.write(report.filter(Boolean).join("\n\n"), () => process.exit(failure ? OUTCOME.unfinished : seen));

function formatList(title: string, items: string[]): string {
  return items.length > 0 ? `${title}:\n${items.join("\n")}` : `${title}: none`;
}

async function readAppOutput(): Promise<string> {
  const size = statSync(visit.files.appOutput, { throwIfNoEntry: false })?.size;
  if (!size) return "";
  const range = { start: Math.max(0, size - MAX.appBytes), end: size };
  return `The app printed:\n${await text(createReadStream(visit.files.appOutput, range))}`;
}

async function visitPage(): Promise<string> {
  const executable = await findBrowser();
  if (!executable) {
    throw new Error(
      "No Chromium, Chrome or Edge was found (CHROME_PATH can name one), so pages cannot be viewed. Check your work in another way, and say in your summary that you did not see it.",
    );
  }
  const page = await openPage(await launchBrowser(executable));
  await page.setViewport({ width: visit.width, height: HEIGHT.window });
  recordPageErrors(page);
  await loadWithLogin(page, visit.login, () => load(page, new URL(visit.url, pathToFileURL("./")).href));
  for (const [index, step] of visit.steps.entries()) {
    try {
      await perform(page, step);
    } catch (error) {
      failure = `Step ${index + 1} failed: ${errorMessage(error)}`;
      break;
    }
    await waitForQuietNetwork(page);
  }
  await saveLogin(page, visit.login);
  return capture(page);
}

function recordPageErrors(page: Page): void {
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

/** Waits for the app to answer, and opens it. */
async function load(page: Page, url: string): Promise<void> {
  const deadline = Date.now() + START_MS;
  for (;;) {
    try {
      failedRequests.length = 0;
      await page.goto(url, { waitUntil: "domcontentloaded", timeout: START_MS });
      return await waitForQuietNetwork(page);
    } catch (error) {
      if (!errorMessage(error).includes("ERR_CONNECTION_REFUSED")) throw error;
      if (existsSync(visit.files.appFailed)) throw new Error(`The start command failed before ${url} answered.`);
      if (Date.now() > deadline)
        throw new Error(`Nothing answered at ${url} in ${START_MS / 1000} s. Start the app, or check the port.`);
      await sleep(200);
    }
  }
}

/** A page that polls or streams is never quiet, and is taken as it is. */
function waitForQuietNetwork(page: Page): Promise<void> {
  return page.waitForNetworkIdle(QUIET).catch(() => {});
}

async function perform(page: Page, step: Step): Promise<void> {
  if ("press" in step) return page.keyboard.press(step.press as KeyInput);
  const element = await find(page, "click" in step ? step.click : step.fill, "fill" in step);
  const locator = element.asLocator().setTimeout(FIND_MS);
  if ("click" in step) return locator.click();
  await locator.fill(await findOptionValue(element, step.value));
  // Puppeteer empties a field without typing, so the page would not hear of it.
  if (step.value === "") await element.evaluate((node) => node.dispatchEvent(new Event("input", { bubbles: true })));
}

/** A dropdown takes an option's value, but shows, and so is asked for, its label. */
async function findOptionValue(element: ElementHandle, wanted: string): Promise<string> {
  const options = await element.$$eval("option", (all) => all.map(({ label, value }) => ({ label, value })));
  const option = options.find(({ label, value }) => label === wanted || value === wanted);
  if (option || options.length === 0) return option?.value ?? wanted;
  throw new Error(`the dropdown has only these options: ${options.map(({ label }) => label).join(", ")}.`);
}

/** Takes `target` as a name in the accessibility tree, else as a selector, else as part of a text, else as a field's label. */
async function find(page: Page, target: string, editable: boolean): Promise<ElementHandle> {
  // Most texts are not valid selectors.
  const select = (selector: string) => (): Promise<ElementHandle[]> => page.$$(selector).catch(() => []);
  const byLabel = (): Promise<ElementHandle[]> => findFields(page, target).catch(() => []);
  const searches = [select(`aria/${target}`), select(target), select(`text/${target}`), byLabel];
  const deadline = Date.now() + FIND_MS;
  do {
    for (const search of searches) {
      const found = await search();
      // A heading or label often has the same name as the control that is meant.
      const controls: ElementHandle[] = [];
      const others: ElementHandle[] = [];
      const wanted = editable ? FIELDS : `${FIELDS}, button, a, [role=button]`;
      for (const element of found) {
        if (!(await element.isVisible())) continue;
        const isControl = await element.evaluate((node, wanted) => node.matches?.(wanted), wanted);
        if (isControl) controls.push(element);
        else others.push(element);
      }
      const best = controls[0] ?? (editable ? undefined : others[0]);
      if (best) return best;
    }
    await sleep(100);
  } while (Date.now() < deadline);
  throw new Error(`no visible ${editable ? "field" : "element"} matches ${JSON.stringify(target)}.`);
}

/** The fields with this label or placeholder, whatever its case and its marks, such as the star of a required field. */
async function findFields(page: Page, target: string): Promise<ElementHandle[]> {
  const simplify = (text: string): string =>
    text
      .toLowerCase()
      .replace(/\((required|optional)\)/, "")
      .replace(/[^\p{L}\p{N}]+/gu, " ")
      .trim();
  const wanted = simplify(target);
  if (wanted === "") return [];
  const labelled: ElementHandle[] = [];
  const hinted: ElementHandle[] = [];
  for (const field of await page.$$(FIELDS)) {
    const node = await page.accessibility.snapshot({ root: field, interestingOnly: false });
    const placeholder = await field.evaluate((node) => node.getAttribute("placeholder"));
    if (simplify(node?.name ?? "") === wanted) labelled.push(field);
    else if (simplify(placeholder ?? "") === wanted) hinted.push(field);
  }
  return [...labelled, ...hinted];
}

/** Saves the screenshot, and describes the page. */
async function capture(page: Page): Promise<string> {
  const pageHeight = Number(await page.evaluate("document.documentElement.scrollHeight"));
  const height = Math.min(Math.max(pageHeight, HEIGHT.window), HEIGHT.screenshot);
  const y = Math.max(0, Math.min(Number(await page.evaluate("scrollY")), pageHeight - height));
  const clip = { x: 0, y, width: visit.width, height };
  writeFileSync(visit.files.screenshot, await page.screenshot({ type: "jpeg", quality: 80, clip }));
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
