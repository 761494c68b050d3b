import { readFile, writeFile } from "node:fs/promises";
import type { Cookie, Page } from "puppeteer-core/internal/puppeteer-core-browser.js";

/** What a site keeps in the browser to know its user. */
interface Login {
  cookies: Cookie[];
  /** By origin: the entries of `localStorage` and of `sessionStorage`. */
  storage: Record<string, Record<string, string>[]>;
}

const READ_STORAGE = "[location.origin, [{ ...localStorage }, { ...sessionStorage }]]";

/** Any command can have changed the file. */
async function readLogin(path: string): Promise<Login> {
  const saved = await readFile(path, "utf8")
    .then(JSON.parse)
    .catch(() => ({}));
  return { cookies: [], storage: {}, ...saved };
}

/** Opens a page with `load`, as the user whom the last visit left logged in. */
export async function loadWithLogin(page: Page, path: string, load: () => Promise<void>): Promise<void> {
  const { cookies, storage } = await readLogin(path);
  await page.browserContext().setCookie(...cookies);
  const { identifier } = await page.evaluateOnNewDocument(`
    for (const [index, entries] of (${JSON.stringify(storage)}[location.origin] ?? []).entries())
      for (const [key, value] of Object.entries(entries)) [localStorage, sessionStorage][index].setItem(key, value);`);
  await load();
  // Otherwise the next page would undo a logout.
  await page.removeScriptToEvaluateOnNewDocument(identifier);
}

export async function saveLogin(page: Page, path: string): Promise<void> {
  const { storage } = await readLogin(path);
  // An error page has no storage.
  const read = await page.evaluate(READ_STORAGE).catch(() => undefined);
  if (Array.isArray(read)) storage[read[0]] = read[1];
  await writeFile(path, JSON.stringify({ cookies: await page.browserContext().cookies(), storage }));
}
