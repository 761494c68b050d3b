import { expect, test } from "vitest";
import { Plan } from "../../src/run/schema/plan";
import { planFaults } from "../../src/run/schema/plan-rules";
import { task } from "../support/script.mjs";

const ROLES = [
  { name: "backend", skills: "", writes: true },
  { name: "researcher", skills: "", writes: false },
];
const owner = (id, glob, ...depends_on) => task(id, "backend", [glob], { depends_on });
const many = (count) => Array.from({ length: count }, (_, at) => owner(`t${at}`, `t${at}/**`));
const contract = (key, path?) => ({ key, value: "", path });
const faultsOf = (plan, finished?) =>
  planFaults(Plan.parse({ summary: "", tasks: [owner("a", "a/**")], ...plan }), ROLES, finished).map(
    ({ message }) => message,
  );

test.each([
  ["24 tasks", { tasks: many(24) }],
  ["an overlap along a chain", { tasks: [owner("a", "x/**"), owner("b", "y", "a"), owner("c", "x/1", "b")] }],
  ["a wide scope over a contract's file", { contracts: [contract("api", "a/api.d.ts")] }],
  ["ids that objects have too", { tasks: [owner("constructor", "a"), owner("toString", "b", "constructor")] }],
])("a plan may have %s", (_, plan) => expect(faultsOf(plan)).toEqual([]));

test.each([
  [/at least one/, { tasks: [] }],
  [/at most 24/, { tasks: many(25) }],
  [/at most 300000/, { summary: "x".repeat(300_000) }],
  [/Two tasks.*"a"/, { tasks: [owner("a", "x"), owner("A", "y")] }],
  [/reserved/, { tasks: [owner("Reviewer", "x")] }],
  [/needs an id/, { tasks: [owner("a b", "x")] }],
  [/unknown role.*backend, researcher/, { tasks: [task("a", "wizard", [])] }],
  [/only reads/, { tasks: [task("a", "researcher", ["x"])] }],
  [/relative/, { tasks: [owner("a", "../x")] }],
  [/"b", which is no task/, { tasks: [owner("a", "x", "b")] }],
  [/"api", which is no contract/, { tasks: [task("a", "backend", [], { uses: ["api"] })] }],
  [/cycle: a, b\./, { tasks: [owner("a", "x", "b"), owner("b", "y", "a"), owner("c", "z", "b")] }],
  [/"a" and "b".*overlap/, { tasks: [owner("a", "src/**/*.js"), owner("b", "SRC/web/*")] }],
  [/Two contracts.*key/, { contracts: [contract("api"), contract("api")] }],
  [/Two contracts.*path/, { contracts: [contract("x", "t.ts"), contract("y", "T.ts")] }],
  [/namespace/, { contracts: [contract("tasks/a")] }],
  [/one file/, { contracts: [contract("api", "types/*.ts")] }],
  [/contract's file/, { tasks: [owner("a", "t.ts")], contracts: [contract("api", "t.ts")] }],
  [/check is empty/, { checks: [" "] }],
])("a plan is refused with %s", (fault, plan) => expect(faultsOf(plan)).toEqual([expect.stringMatching(fault)]));

test("the scope of a finished task is free for another", () => {
  expect(faultsOf({ tasks: [owner("a", "x"), owner("b", "x")] }, ["a"])).toEqual([]);
});
