import { expect, test } from "vitest";
import { buildTimeline, sampleCells, sumActivities, wallTime } from "../../src/run/views/timeline";
import { type MadeUpRun, madeUpRun, spec } from "./made-up-run";

const HOUR = 3_600_000;

function building() {
  const run = madeUpRun();
  run.propose({ tasks: [spec("api"), spec("ui", { depends_on: ["api"] })] });
  run.approve(HOUR);
  run.start("api");
  return run;
}

/** Each lane with a character for each second. */
function drawn(run: MadeUpRun) {
  const { lanes, length } = buildTimeline(run.events());
  const bars = lanes.map((lane) => [
    lane.agent,
    sampleCells(lane, length, length / 1000).map((cell) => cell?.[0] ?? " "),
  ]);
  return Object.fromEntries(bars.map(([agent, cells]) => [agent, cells.join("")]));
}

const resume = (run: MadeUpRun) =>
  run.emit({ type: "run_resumed", settings: run.state.settings, roles: run.state.roles, retry: true }, HOUR);

test("a lane shows the model, the tools, and the wait for a dependency", () => {
  const run = building();
  run.call("api", { ms: 2000 })("ok", { ms: 1000 });
  const finish = run.call("api", { name: "finish", ms: 1000 });
  run.merge("api");
  finish();
  run.start("ui");
  run.call("ui", { ms: 2000 });
  expect(drawn(run)).toEqual({ api: "mmtm  ", ui: "wwwwmm" });
});

test("a question and a retry are waiting, not tool or model time", () => {
  const run = building();
  run.emit({ type: "model_retrying", agent: "api", reason: "busy", wait_ms: 2000 }, 1000);
  run.now += 2000;
  const answered = run.call("api", { name: "ask_user", ms: 1000 });
  run.emit({ type: "asked", ask: { id: "q", agent: "api", kind: "question", text: "?", options: [] } });
  run.emit({ type: "answered", id: "q", answer: "Yes" }, 3000);
  answered();
  expect(drawn(run).api).toBe("mwwmwww");
  const { lanes, length } = buildTimeline(run.events());
  expect(sumActivities(lanes[0], length)).toEqual({ model: 2000, tool: 0, waiting: 5000 });
});

test.each([
  ["a pause", true],
  ["a crash", false],
])("the clock stands still over %s, and a moment still maps to the wall clock", (_, paused) => {
  const run = building();
  run.call("api", { ms: 2000 })();
  if (paused) run.emit({ type: "status_changed", status: "paused" });
  resume(run);
  if (paused) run.emit({ type: "status_changed", status: "building" });
  run.call("api", { ms: 1000 });
  expect(drawn(run).api).toBe("mmm");
  expect(wallTime(buildTimeline(run.events()), 2500)).toBe(run.now - 500);
});
