import { setTimeout as sleep } from "node:timers/promises";
import type { ElementHandle, KeyInput, Page } from "puppeteer-core/internal/puppeteer-core-browser.js";
import type { Step } from "./page-visit";

const FIND_MS = 5_000;
const QUIET = { idleTime: 300, timeout: 3_000 };
const FIELDS = "input, textarea, select, [contenteditable]";

/** A page that polls or streams is never quiet, and is taken as it is. */
export function waitForQuietNetwork(page: Page): Promise<void> {
  return page.waitForNetworkIdle(QUIET).catch(() => {});
}

async function press(page: Page, key: string): Promise<void> {
  if (key === "Back") await page.goBack();
  else await page.keyboard.press(key as KeyInput);
}

export async function perform(page: Page, step: Step): Promise<void> {
  if ("press" in step) return press(page, step.press);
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
