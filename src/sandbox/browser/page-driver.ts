// The program that `view_page` runs beside the app, inside the sandbox. Its one argument is a `Visit` as JSON.
// It prints its report, so that secrets are redacted from it as from any command's output.
import { existsSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import type { Page } from "puppeteer-core/internal/puppeteer-core-browser.js";
import { errorMessage } from "../../run/errors";
import { BUSY_START_MS, isOverdue, START_MS } from "./app-start";
import { findBrowser, launchBrowser, openPage } from "./launch";
import { loadWithLogin, saveLogin } from "./login";
import { perform, waitForQuietNetwork } from "./page-actions";
import { describePage, readAppOutput, recordPageErrors, takeScreenshot, WINDOW_HEIGHT } from "./page-report";
import { OUTCOME, type Visit } from "./page-visit";

const FIRST_TEXT_MS = 30_000;

const visit = JSON.parse(process.argv[2] ?? "") as Visit;
const errors: string[] = [];
const failedRequests: string[] = [];
let failure: string | undefined;

const view = await visitPage().catch((error) => {
  failure = errorMessage(error);
});
const report = [failure];
if (view) report.push(view, formatList("Console errors", errors), formatList("Failed requests", failedRequests));
const appOutput = await readAppOutput(visit.files.appOutput);
const hasTrouble = failure || errors.length > 0 || failedRequests.length > 0;
if (hasTrouble && appOutput) report.push(`The app printed:\n${appOutput}`);
const seen = failedRequests.length > 0 ? OUTCOME.seenWithFailedRequests : OUTCOME.seen;
// The browser ends with the command, sooner than it would close.
process.stdout.write(report.filter(Boolean).join("\n\n"), () => process.exit(failure ? OUTCOME.unfinished : seen));

function formatList(title: string, items: string[]): string {
  return items.length > 0 ? `${title}:\n${items.join("\n")}` : `${title}: none`;
}

async function visitPage(): Promise<string> {
  const executable = await findBrowser();
  if (!executable) {
    throw new Error(
      "No Chromium, Chrome or Edge was found (CHROME_PATH can name one), so pages cannot be viewed. Check your work in another way, and say in your summary that you did not see it.",
    );
  }
  const page = await openPage(await launchBrowser(executable));
  await page.setViewport({ width: visit.width, height: WINDOW_HEIGHT });
  recordPageErrors(page, { errors, failedRequests });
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
  writeFileSync(visit.files.screenshot, await takeScreenshot(page, visit.width));
  return describePage(page);
}

/** A dev server sends an empty page at once, and then holds its scripts back until it has compiled them. */
async function waitForFirstText(page: Page): Promise<void> {
  const patience = { timeout: FIRST_TEXT_MS };
  const hasText = page.waitForFunction("document.body?.innerText.trim()", patience);
  await Promise.any([hasText, page.waitForNetworkIdle(patience)]).catch(() => {});
}

/** Waits for the app to answer, and opens it. */
async function load(page: Page, url: string): Promise<void> {
  const started = Date.now();
  for (;;) {
    try {
      failedRequests.length = 0;
      // A dev server may compile a page only when it is first asked for.
      const timeout = Math.max(START_MS, BUSY_START_MS - (Date.now() - started));
      await page.goto(url, { waitUntil: "domcontentloaded", timeout });
      await waitForFirstText(page);
      return await waitForQuietNetwork(page);
    } catch (error) {
      if (!errorMessage(error).includes("ERR_CONNECTION_REFUSED")) throw error;
      if (existsSync(visit.files.appFailed)) throw new Error(`The start command failed before ${url} answered.`);
      const waited = Date.now() - started;
      if (await isOverdue(waited))
        throw new Error(
          `Nothing answered at ${url} in ${Math.round(waited / 1000)} s. Start the app, or check the port.`,
        );
      await sleep(200);
    }
  }
}
