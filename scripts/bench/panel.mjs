// Streams 50,000 events from four agents to the built panel in Chromium, then opens the panel afresh on all of them.
import { setTimeout } from "node:timers/promises";
import { launchChromium } from "../chromium.mjs";
import { built, loadTypeScript, report, tempDir } from "./harness.mjs";

const EVENTS = 50_000;
const EVENTS_PER_SECOND = 1500;
const AGENTS = ["db", "api", "ui", "tests"];
const WORDS = "The route **reads** its `tag` from the query and passes it on. ";
const GRAPH = ".chat .graph";
const TASK = "[data-row=api]";

function step(run, number) {
  const agent = AGENTS[number % AGENTS.length];
  for (let part = 0; part < 4; part++) run.listener.addStreamed({ agent, kind: "text", text: WORDS });
  const end = run.call(agent, { name: "run_command", label: `Running step ${number}`, text: WORDS.repeat(4), ms: 2 });
  run.listener.addStreamed({ agent, kind: "output", text: "ok 1 - a test\n".repeat(10) });
  end("ok 1 - a test\n".repeat(100), { ms: 1, changed: [`${agent}/file-${number % 400}.js`] });
  if (number % 25 === 0)
    run.emit({ type: "board_written", key: `notes/${number % 1000}`, value: WORDS, author: agent });
  if (number % 500 === 0) run.emit({ type: "message_sent", from: agent, to: "all", text: WORDS });
}

const click = (page, selector) => page.locator(selector).dispatchEvent("click");

/** An equal share of the events goes by in each of six views. */
async function streaming(page, run) {
  await page.waitForSelector(GRAPH);
  const devtools = await page.context().newCDPSession(page);
  await page.evaluate(() => {
    window.frameTimes = [];
    const note = (before) => requestAnimationFrame((now) => note(now, window.frameTimes.push(now - before)));
    requestAnimationFrame(note);
  });
  const views = ["#tab-chat", "#tab-tasks", TASK, "#tab-timeline", "#tab-board", "#tab-plan"];
  let number = 0;
  let heap = 0;
  let elements = 0;
  for (const [index, view] of views.entries()) {
    await click(page, view);
    const began = performance.now();
    const first = run.journal.length;
    while (run.journal.length < ((index + 1) * EVENTS) / views.length) {
      const due = first + ((performance.now() - began) / 1000) * EVENTS_PER_SECOND;
      while (run.journal.length < due) step(run, number++);
      heap = Math.max(heap, (await devtools.send("Runtime.getHeapUsage")).usedSize);
      await setTimeout(20);
    }
    elements = Math.max(elements, await page.locator("*").count());
  }
  // Only a page that has kept up shows this.
  run.emit({ type: "status_changed", status: "checking" });
  await page.getByText("Checking", { exact: true }).waitFor();
  const frames = (await page.evaluate("frameTimes")).sort((a, b) => a - b);
  return {
    "longest frame, ms (target 100)": frames.at(-1),
    "99th percentile frame, ms": frames[Math.floor(frames.length * 0.99)],
    "peak JavaScript heap, MiB (target 150)": heap / 2 ** 20,
    "most elements": elements,
  };
}

/** The page's own clock, once it has drawn what the selector names. */
async function drawn(page, selector) {
  const time = await page.waitForFunction((wanted) => document.querySelector(wanted) && performance.now(), selector);
  return time.jsonValue();
}

async function opening(page) {
  async function after(opener, content) {
    const began = await page.evaluate("performance.now()");
    await click(page, opener);
    return (await drawn(page, content)) - began;
  }
  return {
    "the panel, ms (target 1000)": await drawn(page, GRAPH),
    "the list of agents, ms": await after("#tab-tasks", TASK),
    "an agent's transcript, ms": await after(TASK, ".transcript .markdown"),
    "the timeline, ms": await after("#tab-timeline", ".lane"),
  };
}

export async function panel(runs) {
  const { madeUpRun, spec, stage, createJournal, openRecord } = await loadTypeScript(
    "test/panel/made-up-run",
    "test/panel/stage",
    "src/store/journal-file",
    "src/engine/runs/record",
  );
  const dist = built();
  const browser = await launchChromium();
  const run = madeUpRun("A very long run", {}, Date.now());
  run.propose({ tasks: AGENTS.map((id) => spec(id)) });
  run.approve();
  for (const agent of AGENTS) run.start(agent);

  async function onPage(measure) {
    const page = await browser.newPage({ viewport: { width: 1100, height: 800 } });
    await stage(page, { dist, run });
    return measure(page, run).finally(() => page.close());
  }
  try {
    await report(`The panel while ${EVENTS} events stream in, ${EVENTS_PER_SECOND} a second`, 1, () =>
      onPage(streaming),
    );
    const journal = tempDir();
    await createJournal(journal, run.journal);
    run.events = openRecord(journal).events;
    await report("Opening, with those events in a journal on disk", runs, () => onPage(opening));
  } finally {
    await browser.close();
  }
}
