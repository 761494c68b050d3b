import { expect, test } from "vitest";
import { modelTime } from "../../eval/modelled-time.mjs";
import { report, summary } from "../../eval/report.mjs";

// At these rates a call takes as many seconds as it has output tokens.
const RATES = { callSeconds: 0, inputPerSecond: 1000, outputPerSecond: 1, commandSpeed: 1 };
const writes = (agent, output, reply?) => ({
  type: "model_called",
  agent,
  usage: { input: 0, cache_write: 0, output },
  reply,
});
const plan = (graph) => [
  { type: "snapshot_taken", base: { tree: "base" } },
  writes("planner", 2),
  {
    type: "plan_proposed",
    by: "planner",
    plan: { tasks: Object.entries(graph).map(([id, depends_on]) => ({ id, depends_on })) },
  },
];
const started = (...tasks) => tasks.map((task) => ({ type: "task_started", task }));
const works = (task, seconds) => [writes(task, seconds), { type: "task_merged", task, head: { tree: task } }];
const checks = (tree, seconds) => ({ type: "checks_ran", tree, ms: seconds * 1000 });
const reviews = (seconds) => [{ type: "conversation_started", agent: "reviewer" }, writes("reviewer", seconds)];
const waitsFor = (agent, task) => [
  writes(agent, 1, { calls: [{ id: "call", name: "wait_for", input: { task } }] }),
  { type: "call_finished", agent, ms: 0, result: { call: "call" } },
];

test("a call takes its start, its uncached input and its output, and a command its own time", () => {
  const usage = { input: 4_000, cache_write: 6_000, cache_read: 500_000, output: 120 };
  const command = { type: "call_finished", agent: "solo", ms: 7_000, result: {} };
  expect(modelTime([{ type: "model_called", agent: "solo", usage }, command]).seconds).toBe(1.5 + 1 + 2 + 7);
});

test.for([
  [
    "tasks side by side count once, whichever really ends last",
    { building: 5, checks: 4, review: 2 },
    [plan({ a: [], b: [] }), started("a", "b"), works("a", 5), works("b", 3), checks("b", 4), reviews(2)],
  ],
  [
    "a task follows its longest dependency",
    { waiting: 5, building: 1 },
    [
      plan({ a: [], b: [], c: ["a", "b"] }),
      started("a", "b"),
      works("a", 5),
      works("b", 1),
      started("c"),
      works("c", 1),
    ],
  ],
  [
    "a task waits for a slot",
    { waiting: 4, building: 3 },
    [plan({ a: [], b: [] }), started("a"), works("a", 4), started("b"), works("b", 3)],
  ],
  [
    "a task waits for one that really had merged already",
    { waiting: 3, building: 3 },
    [plan({ a: [], b: [] }), started("a", "b"), works("a", 4), waitsFor("b", "a"), works("b", 2)],
  ],
  [
    "a task waits for a draft, and not for the merge",
    { waiting: 4, building: 5 },
    [
      [plan({ a: [], b: [] }), started("a", "b"), writes("a", 4), { type: "draft_shared", task: "a", commit: "one" }],
      [writes("a", 3), { type: "drafts_taken", task: "b", sources: [{ task: "a", commit: "one" }] }],
      [works("a", 1), works("b", 5)],
    ],
  ],
  [
    "a changed contract reopens a task",
    { building: 6 },
    [
      [
        plan({ a: [], b: [] }),
        started("a", "b"),
        works("b", 1),
        writes("a", 4),
        { type: "board_written", author: "a" },
      ],
      [{ type: "task_reopened", task: "b", cause: { kind: "contract" } }, started("b"), works("b", 2), works("a", 1)],
    ],
  ],
  [
    "the base's checks hold the review up only if they outlast the rest",
    { checks: 9, review: 1 },
    [plan({ a: [] }), started("a"), checks("base", 9), works("a", 5), checks("a", 1), reviews(1)],
  ],
  [
    "a review starts on the drafts, and waits to be shown what changes after them",
    { building: 9, review: 1 },
    [
      [plan({ a: [], b: [] }), started("a", "b"), works("a", 3), writes("b", 4)],
      [{ type: "draft_shared", task: "b", commit: "one" }, reviews(2), works("b", 5)],
      [{ type: "prompted", agent: "reviewer", shown: { tree: "b" } }, writes("reviewer", 1)],
    ],
  ],
  [
    "a repair follows the checks, and a finding the review",
    { building: 8, checks: 2, review: 2 },
    [
      [plan({ a: [], b: [] }), started("a", "b"), works("a", 4), works("b", 1), checks("b", 1)],
      [{ type: "task_reopened", task: "integrator", cause: { kind: "checks" } }, started("integrator")],
      [works("integrator", 2), checks("integrator", 1), reviews(1)],
      [{ type: "task_reopened", task: "b", cause: { kind: "findings" } }, started("b"), works("b", 2), reviews(1)],
    ],
  ],
])("modelled time: %s", ([, parts, events]) => {
  const none = { planning: 2, building: 0, waiting: 0, checks: 0, review: 0 };
  expect(modelTime(events.flat(2), RATES).parts).toEqual({ ...none, ...parts });
});

const result = (mode, name, status, passed, more) => ({
  mode,
  name,
  repeat: 1,
  status,
  passed,
  tests: [{ name: "works", passed }],
  tasks: 1,
  requests: 10,
  tokens: 5000,
  cost_usd: 0.5,
  seconds: 60,
  modelled_seconds: 10,
  modelled_parts: { planning: 1, building: 6, waiting: 0, checks: 2, review: 1 },
  ...more,
});
const RESULTS = [
  result("team", "login", "ready", true, { large: true, modelled_seconds: 10 }),
  result("team", "login", "ready", false, { large: true, proof: "proven", modelled_seconds: 14, repeat: 2 }),
  result("team", "vague", "needs_attention", false, { kept_aside: true, cost_usd: null }),
  result("solo", "login", "ready", true, { large: true, modelled_seconds: 20 }),
  result("solo", "vague", "ready", true, { kept_aside: true }),
];

test("only a ready run whose hidden tests fail is a false ready", () => {
  expect(summary(RESULTS, "team")).toMatchObject({
    cases: 3,
    passed: 1,
    ready: 2,
    false_ready: 1,
    false_proven: 1,
    cost_usd: null,
  });
  expect(summary(RESULTS, "solo")).toMatchObject({ cases: 2, passed: 2, false_ready: 0, cost_usd: 1 });
});

test("the report shows the spread, the team against one agent, and the cases kept aside", () => {
  const text = report(RESULTS);
  expect(text).toMatch(/login +\| 1\/2 .* 12s \(10s–14s\)/);
  expect(text).toContain("1 large cases: time 0.60, cost 1.00; hidden tests passed 0.5 against 1");
  expect(text).toContain("1 small cases: time 1.00, cost unknown");
  expect(text).toMatch(/Team, kept aside from tuning\n\n.*\n.*\n\| vague .* unknown/);
});
