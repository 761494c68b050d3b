import { expect, test } from "vitest";
import { longestChain } from "../../eval/measure.mjs";
import { report, summary } from "../../eval/report.mjs";

const calls = (agent, count) => Array.from({ length: count }, () => ({ type: "model_called", agent }));
const plan = (graph) => ({
  type: "plan_proposed",
  plan: { tasks: Object.entries(graph).map(([id, depends_on]) => ({ id, depends_on })) },
});
const started = (...tasks) => tasks.map((task) => ({ type: "task_started", task }));
const merged = (task) => ({ type: "task_merged", task });
const works = (task, count) => [...calls(task, count), merged(task)];

test.for([
  ["one worker and its review", 7, [plan({ a: [] }), started("a"), works("a", 5), calls("reviewer", 2)]],
  [
    "tasks side by side count once, whichever ends last",
    9,
    [
      calls("planner", 2),
      plan({ a: [], b: [] }),
      started("a", "b"),
      works("a", 5),
      works("b", 3),
      calls("reviewer", 2),
    ],
  ],
  [
    "a task follows its longest dependency",
    6,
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
    "a task that waited for a slot",
    7,
    [plan({ a: [], b: [] }), started("a"), works("a", 4), started("b"), works("b", 3)],
  ],
  [
    "a task that slept on another",
    6,
    [
      [plan({ a: [], b: [] }), ...started("a", "b"), ...calls("b", 1)],
      { type: "task_slept", task: "b", on: "task", id: "a" },
      [...works("a", 4), { type: "task_woke", task: "b" }, ...works("b", 2)],
    ],
  ],
  [
    "a task that a contract's change reopens",
    6,
    [
      [plan({ a: [], b: [] }), ...started("a", "b"), ...works("b", 1), ...calls("a", 4)],
      { type: "board_written", author: "a" },
      { type: "task_reopened", task: "b", cause: { kind: "contract" } },
      [...started("b"), ...works("b", 2), ...works("a", 1)],
    ],
  ],
  [
    "a repair, and work that the reviewer sends back",
    10,
    [
      [plan({ a: [], b: [] }), ...started("a", "b"), ...works("a", 4), ...works("b", 1)],
      [...calls("integrator", 2), ...calls("reviewer", 1), ...started("b"), ...works("b", 2), ...calls("reviewer", 1)],
    ],
  ],
])("the longest chain: %s", ([, length, events]) => {
  expect(longestChain(events.flat())).toBe(length);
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
  longest_chain: 10,
  ...more,
});
const RESULTS = [
  result("team", "login", "ready", true, { three_layers: true, longest_chain: 10 }),
  result("team", "login", "ready", false, { three_layers: true, longest_chain: 14, repeat: 2 }),
  result("team", "vague", "needs_attention", false, { kept_aside: true, cost_usd: null }),
  result("solo", "login", "ready", true, { three_layers: true, longest_chain: 20 }),
  result("solo", "vague", "ready", true, { kept_aside: true }),
];

test("only a ready run whose hidden tests fail is a false ready", () => {
  expect(summary(RESULTS, "team")).toMatchObject({ cases: 3, passed: 1, ready: 2, false_ready: 1, cost_usd: null });
  expect(summary(RESULTS, "solo")).toMatchObject({ cases: 2, passed: 2, false_ready: 0, cost_usd: 1 });
});

test("the report shows the spread, the chains' ratio and the cases kept aside", () => {
  const text = report(RESULTS);
  expect(text).toMatch(/login +\| 1\/2 .* 12 \(10–14\)/);
  expect(text).toContain("with three layers: 0.60");
  expect(text).toMatch(/Team, kept aside from tuning\n\n.*\n.*\n\| vague .* unknown/);
});
