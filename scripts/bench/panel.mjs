// Streams 50,000 events from four agents to the built panel in Chromium, then opens the panel afresh on all of them.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { chromium } from "playwright-core";
import { findChromium, root, run } from "../programs.mjs";

const EVENTS = 50_000;
const EVENTS_PER_SECOND = 1500;
const OPENINGS = 5;
const AGENTS = ["db", "api", "ui", "tests"];
const WORDS = "The route **reads** its `tag` from the query and passes it on. ";

const dist = join(root, ".cache", "bench-panel");
run(process.execPath, ["esbuild.mjs", "--outdir", dist, "--only", "panel"]);
const sources = ["test/panel/made-up-run", "test/panel/stage", "src/store/journal", "src/run/events"];
await build({
  stdin: { contents: sources.map((path) => `export * from "./${path}";`).join(""), resolveDir: root },
  ...{ bundle: true, platform: "node", format: "esm", packages: "external", outfile: join(dist, "stage.mjs") },
});
const { madeUpRun, spec, stage, createJournal, readBatches, EventBody } = await import(
  pathToFileURL(join(dist, "stage.mjs"))
);

const crew = madeUpRun("A very long run", {}, Date.now());
crew.propose({ tasks: AGENTS.map((id) => spec(id)) });
crew.approve();
for (const agent of AGENTS) crew.start(agent);

function step(number) {
  const agent = AGENTS[number % AGENTS.length];
  for (let part = 0; part < 4; part++) crew.listener.addStreamed({ agent, kind: "text", text: WORDS });
  const end = crew.call(agent, { name: "run_command", label: `Running step ${number}`, text: WORDS.repeat(4), ms: 2 });
  crew.listener.addStreamed({ agent, kind: "output", text: "ok 1 - a test\n".repeat(10) });
  end("ok 1 - a test\n".repeat(100), { ms: 1, changed: [`${agent}/file-${number % 400}.js`] });
  if (number % 25 === 0)
    crew.emit({ type: "board_written", key: `notes/${number % 1000}`, value: WORDS.repeat(8), author: agent });
  if (number % 500 === 0) crew.emit({ type: "message_sent", from: agent, to: "all", text: WORDS });
}

const browser = await chromium.launch({ executablePath: findChromium(), args: ["--disable-gpu"] });
const journal = mkdtempSync(join(tmpdir(), "cb-bench-"));
const newPage = () => browser.newPage({ viewport: { width: 1100, height: 800 } });
const click = (page, selector) => page.locator(selector).dispatchEvent("click");

async function streaming() {
  const page = await newPage();
  await stage(page, { dist, run: crew });
  await page.waitForSelector("[data-row=api]");
  const devtools = await page.context().newCDPSession(page);
  await page.evaluate(() => {
    window.frameTimes = [];
    const note = (before) => requestAnimationFrame((now) => note(now, window.frameTimes.push(now - before)));
    requestAnimationFrame(note);
  });
  const views = ["[data-row=api]", "#tab-timeline", "#tab-board", "#tab-plan"];
  const peak = { heap: 0, elements: 0 };
  let number = 0;
  for (const [index, view] of views.entries()) {
    await click(page, view);
    const [began, first] = [performance.now(), crew.journal.length];
    while (crew.journal.length < ((index + 1) * EVENTS) / views.length) {
      while (crew.journal.length - first < ((performance.now() - began) / 1000) * EVENTS_PER_SECOND) step(number++);
      peak.heap = Math.max(peak.heap, (await devtools.send("Runtime.getHeapUsage")).usedSize);
      await setTimeout(20);
    }
    peak.elements = Math.max(peak.elements, await page.locator("*").count());
  }
  await click(page, "#tab-tasks");
  await page.getByText(`Running step ${number - 1 - ((number + 2) % 4)}`, { exact: true }).waitFor();
  const frames = (await page.evaluate("frameTimes")).sort((a, b) => a - b);
  await page.close();
  return { ...peak, longest: frames.at(-1), p99: frames[Math.floor(frames.length * 0.99)] };
}

/** The page's own clock, once it has drawn what the selector names. */
const drawn = (page, selector) =>
  page
    .waitForFunction((wanted) => document.querySelector(wanted) && performance.now(), selector)
    .then((time) => time.jsonValue());

async function opening() {
  const page = await newPage();
  await stage(page, { dist, run: crew });
  const times = { panel: await drawn(page, "[data-row=api]") };
  for (const [name, opener, content] of [
    ["transcript", "[data-row=api]", ".transcript .markdown"],
    ["timeline", "#tab-timeline", ".lane"],
  ]) {
    const began = await page.evaluate("performance.now()");
    await click(page, opener);
    times[name] = (await drawn(page, content)) - began;
  }
  await page.close();
  return times;
}

try {
  const streamed = await streaming();
  // From here on the events come from disk and are validated, as those of a run that is reopened.
  createJournal(journal, crew.journal);
  crew.events = function* () {
    for (const { entries } of readBatches(journal))
      for (const entry of entries) yield { ...EventBody.parse(entry), seq: entry.seq, at: entry.at };
  };
  const openings = [];
  while (openings.length < OPENINGS) openings.push(await opening());
  const median = (name) => openings.map((times) => times[name]).sort((a, b) => a - b)[Math.floor(OPENINGS / 2)];

  const rows = [
    ["Opening the panel (ms)", median("panel"), 1000],
    ["Opening an agent's transcript (ms)", median("transcript")],
    ["Opening the timeline (ms)", median("timeline")],
    ["Longest frame while streaming (ms)", streamed.longest, 100],
    ["99th percentile frame (ms)", streamed.p99],
    ["Peak JavaScript heap (MiB)", streamed.heap / 2 ** 20, 150],
    ["Most elements on the page", streamed.elements],
  ];
  console.log(
    `${crew.journal.length} events, streamed at ${EVENTS_PER_SECOND} a second. Openings are medians of ${OPENINGS}.`,
  );
  for (const [name, value, target] of rows) {
    const verdict = target ? `target ${target}${value > target ? ", MISSED" : ""}` : "";
    console.log(`${name.padEnd(38)}${value.toFixed(0).padStart(6)}  ${verdict}`);
    if (value > target) process.exitCode = 1;
  }
} finally {
  await browser.close();
  rmSync(journal, { recursive: true });
}
