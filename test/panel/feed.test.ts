import { expect, onTestFinished, test } from "vitest";
import { Feed } from "../../src/editor/webview/feed";
import { ToPanel } from "../../src/run/protocol/panel-messages";
import { fold } from "../../src/run/state/fold";
import { buildTimeline, foldTimeline } from "../../src/run/views/timeline";
import { foldTranscript, PAGE_STEPS } from "../../src/run/views/transcript";
import { madeUpRun, spec } from "./made-up-run";

const asJson = (value) => JSON.parse(JSON.stringify(value));

/** A run of two agents, and what a webview makes of the messages about it. */
function watched(stepsBefore = 0) {
  const run = madeUpRun();
  run.propose({ tasks: [spec("api"), spec("ui")] });
  run.approve();
  for (const task of ["api", "ui"]) run.start(task);
  let count = 0;
  const step = (agent = "api") => run.call(agent, { label: `step ${count}`, ms: 5 })(`result ${count++} of ${agent}`);
  for (let index = 0; index < stepsBefore; index++) step();

  const view = { wire: "", messages: 0, state: undefined, timeline: undefined, transcript: undefined, driver: "" };
  const feed = new Feed(run, (sent) => {
    const message = ToPanel.parse(asJson(sent));
    Object.assign(view, message, { wire: view.wire + JSON.stringify(sent), messages: view.messages + 1 });
    for (const delta of message.type === "deltas" ? message.deltas : []) {
      if (!("event" in delta)) continue;
      const event = { ...delta.event, ...delta.stamp };
      fold(view.state, event);
      if (view.timeline) foldTimeline(view.timeline, event);
      if (view.transcript) foldTranscript(view.transcript, event);
    }
  });
  run.listener = feed;
  onTestFinished(() => feed.dispose());
  return { run, feed, view, step };
}

const labels = ({ steps }) => steps.flatMap((step) => step.label ?? []);

test("light deltas, in one batch, give the webview the engine's own state", () => {
  const { run, feed, view, step } = watched();
  for (const agent of ["api", "ui", "api"]) step(agent);
  feed.addStreamed({ agent: "api", kind: "text", text: "streamed words" });
  run.merge("api");
  feed.flush();
  expect(asJson(view.state)).toEqual(asJson(run.state));
  expect(view.messages).toBe(2);
  expect(view.wire).not.toMatch(/result \d|raw blocks|streamed words/);
});

test("only the watched agent's text is sent, with what it streamed before it was opened", async () => {
  const { feed, view, step } = watched();
  feed.addStreamed({ agent: "api", kind: "text", text: "Half a " });
  feed.addStreamed({ agent: "api", kind: "text", text: "sentence" });
  await feed.watch("api");
  expect(view.transcript.live).toEqual([{ agent: "api", kind: "text", text: "Half a sentence" }]);
  step("api");
  step("ui");
  feed.flush();
  expect(view.transcript).toMatchObject({
    live: [],
    steps: [{ kind: "prompt" }, { result: { text: "result 0 of api" } }],
  });
  expect(view.wire).not.toMatch(/of ui|raw blocks/);
});

test("events that come while the journal is being read are neither lost nor doubled", async () => {
  const { run, feed, view, step } = watched(300);
  run.events = function* () {
    for (const [index, event] of run.journal.slice().entries()) {
      if (index % 300 === 0) {
        setImmediate(() => step());
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
      }
      yield event;
    }
  };
  await Promise.all([feed.watch("api"), feed.loadTimeline()]);
  step();
  feed.flush();
  const all = run.journal.flatMap((event) => (event.type === "call_started" ? event.label : []));
  expect(all.length).toBeGreaterThan(303);
  expect(labels(view.transcript)).toEqual(all.slice(-PAGE_STEPS));
  expect(asJson(view.timeline)).toEqual(asJson(buildTimeline(run.journal)));
});

test("an earlier page ends where the later one begins, and stays put", async () => {
  const { feed, view, step } = watched(200);
  await feed.watch("api");
  const latest = labels(view.transcript);
  await feed.watch("api", view.transcript.earlier);
  step();
  feed.flush();
  expect([...labels(view.transcript), ...latest]).toEqual(Array.from({ length: 200 }, (_, index) => `step ${index}`));
  expect(view.transcript.steps.at(-1).result).toBeDefined();
});

test("the webview is told when the run's process has gone", () => {
  const { run, feed, view } = watched();
  run.drivenBy = "nobody";
  feed.flush();
  expect(view.driver).toBe("nobody");
});

test("an edit shows as a diff, with the lines that it keeps as context", async () => {
  const { run, feed, view } = watched();
  const edits = [
    { old_text: "a\r\nb\r\nc\r\n", new_text: "a\nB\nB2\nc\n" },
    { old_text: "gone", new_text: "" },
  ];
  run.call("api", { name: "edit_file", input: { path: "a.js", edits } });
  await feed.watch("api");
  expect(view.transcript.steps.at(-1).input).toBe(" a\n-b\n+B\n+B2\n c\n\n-gone");
});
