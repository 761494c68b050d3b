import { setTimeout as sleep } from "node:timers/promises";
import type { Browser, Page } from "puppeteer-core/internal/puppeteer-core-browser.js";
import { errorMessage } from "../../run/errors";
import { actsOnPage, type Probe, type ProbeResult, type ProbeStep } from "../../run/schema/probes";
import { truncateMiddle } from "../../text/truncate";
import { START_MS } from "./app-start";
import { openPage } from "./launch";
import { perform, waitForQuietNetwork } from "./page-actions";
import { type PageErrors, recordPageErrors, takeScreenshot, WINDOW_HEIGHT } from "./page-report";
import { type Answer, findField, sendRequest } from "./probe-http";

const DEFAULT_WIDTH = 1024;
const EXPECT_MS = 5_000;
const SLOW_ANSWER_MS = 30_000;
const BODY_CHARACTERS = 1_500;

/** One probe's use of the app. Its requests and its page have the same cookies. */
interface Visitor {
  origin: string;
  page?: Page;
  cookies: Map<string, string>;
  answers: (Answer & { request: string })[];
  /** Whether its latest action was on the page, and not a request. */
  isOnPage: boolean;
}

/** Puts a field of an earlier answer in place of each `{{name}}`. One that no answer has stays as it is. */
function fillInFields(step: ProbeStep, { answers }: Visitor): ProbeStep {
  const newestFirst = answers.map(({ json }) => json).reverse();
  const fillIn = (text: string): string =>
    text.replace(/\{\{(\w+)\}\}/g, (whole, key: string) => findField(newestFirst, key) ?? whole);
  return JSON.parse(JSON.stringify(step), (_, value: unknown) => (typeof value === "string" ? fillIn(value) : value));
}

async function askOverHttp(visitor: Visitor, step: ProbeStep, request: string): Promise<void> {
  const context = visitor.page?.browserContext();
  if (context) visitor.cookies = new Map((await context.cookies()).map(({ name, value }) => [name, value]));
  const answer = await sendRequest(visitor.origin, step, visitor.cookies);
  await context?.setCookie(...[...visitor.cookies].map(([name, value]) => ({ name, value, domain: "localhost" })));
  visitor.answers.push({ ...answer, request });
  visitor.isOnPage = false;
  const isExpected = step.status === undefined ? answer.status < 400 : answer.status === step.status;
  if (!isExpected) throw new Error(`${request} gave ${answer.status}${step.status ? `, not ${step.status}` : ""}.`);
}

async function actOnPage(
  visitor: Visitor,
  page: Page,
  { open, click, fill, value = "", press }: ProbeStep,
): Promise<void> {
  visitor.isOnPage = true;
  if (open) await page.goto(visitor.origin + open, { waitUntil: "domcontentloaded", timeout: START_MS });
  if (click) await perform(page, { click });
  if (fill) await perform(page, { fill, value });
  if (press) await perform(page, { press });
  await waitForQuietNetwork(page);
}

/** Spacing differs from one JSON writer to the next, and a style can change a text's case. */
function simplify(text: string): string {
  return text.replace(/\s+/g, "").toLowerCase();
}

function findMiss(shown: string, { see, not_see }: ProbeStep): string | undefined {
  const shows = (text: string): boolean => simplify(shown).includes(simplify(text));
  if (see && !shows(see)) return `does not show “${see}”.`;
  return not_see && shows(not_see) ? `shows “${not_see}”.` : undefined;
}

async function expectOfPage(page: Page, step: ProbeStep): Promise<void> {
  const deadline = Date.now() + EXPECT_MS;
  for (;;) {
    // A page that is moving on to the next has no text to read.
    const shown = await page.evaluate("document.body.innerText").catch(() => undefined);
    const miss = typeof shown === "string" ? findMiss(shown, step) : "cannot be read.";
    if (!miss) return;
    if (Date.now() > deadline) throw new Error(`the page ${miss}`);
    await sleep(100);
  }
}

function expectOfAnswer({ body, json }: Answer, step: ProbeStep): void {
  // Some writers of JSON escape every letter beyond ASCII.
  const miss = findMiss(json === undefined ? body : `${body}\0${JSON.stringify(json)}`, step);
  if (miss) throw new Error(`the answer ${miss}`);
}

/** A step that fails while the page waits for the app, as for a dev server's first build, is tried once more. */
async function whenAnswered(page: Page, attempt: () => Promise<void>): Promise<void> {
  try {
    await attempt();
  } catch (error) {
    const isWaiting = await page.waitForNetworkIdle({ idleTime: 0, timeout: 200 }).then(
      () => false,
      () => true,
    );
    if (!isWaiting) throw error;
    await page.waitForNetworkIdle({ timeout: SLOW_ANSWER_MS }).catch(() => {});
    await attempt();
  }
}

async function takeStep(visitor: Visitor, step: ProbeStep): Promise<void> {
  const { page } = visitor;
  if (step.request) await askOverHttp(visitor, step, step.request);
  else if (page && actsOnPage(step)) await whenAnswered(page, () => actOnPage(visitor, page, step));
  if (!step.see && !step.not_see) return;
  const answer = visitor.answers.at(-1);
  if (page && visitor.isOnPage) await whenAnswered(page, () => expectOfPage(page, step));
  else if (answer) expectOfAnswer(answer, step);
}

/** Gives the reason if a step fails. */
async function takeSteps(visitor: Visitor, steps: readonly ProbeStep[]): Promise<string | undefined> {
  for (const [index, step] of steps.entries()) {
    try {
      await takeStep(visitor, fillInFields(step, visitor));
    } catch (error) {
      return `Step ${index + 1}: ${errorMessage(error)}`;
    }
  }
  return undefined;
}

/** Replays one probe as a new visitor. `browser` is given if it has a step on a page. */
export async function replayProbe(probe: Probe, origin: string, browser: Browser | undefined): Promise<ProbeResult> {
  const { name, steps, width = DEFAULT_WIDTH } = probe;
  const seen: PageErrors = { errors: [], failedRequests: [] };
  const page = browser && (await openPage(browser));
  if (page) {
    await page.setViewport({ width, height: WINDOW_HEIGHT });
    recordPageErrors(page, seen);
  }
  const visitor: Visitor = { origin, page, cookies: new Map(), answers: [], isOnPage: false };
  const reason = await takeSteps(visitor, steps);
  const wasOpened = page && page.url() !== "about:blank";
  const jpeg = wasOpened ? await takeScreenshot(page, width).catch(() => undefined) : undefined;
  await page?.browserContext().close();
  return {
    name,
    outcome: reason ? "failed" : "passed",
    reason,
    responses: visitor.answers.map(({ request, status, body }) => ({
      request,
      status,
      body: truncateMiddle(body, BODY_CHARACTERS),
    })),
    // The port differs from one run to the next.
    errors: [...seen.errors, ...seen.failedRequests].map((error) => error.replaceAll(origin, "")),
    screenshot: jpeg && { media_type: "image/jpeg", data: Buffer.from(jpeg).toString("base64") },
  };
}
