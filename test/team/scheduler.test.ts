import assert from "node:assert/strict";
import fc from "fast-check";
import { expect, test } from "vitest";
import { matcher } from "../../src/run/glob";
import { LIMITS } from "../../src/run/limits";
import { findProbeRun, hasProbes, nameProbes } from "../../src/run/state/probes";
import {
  allTasks,
  checkResults,
  currentReview,
  findEntry,
  getTask,
  isOpen,
  isUnread,
  openAsks,
} from "../../src/run/state/queries";
import { FILES, simulate } from "./simulation";

function checkStart(state, { spec }) {
  for (const dependency of spec.depends_on.map((id) => getTask(state, id)))
    assert(!isOpen(dependency) && (dependency.merged || dependency.waived), `${spec.id} starts too early`);
  for (const { key, path, history } of state.board)
    if (path) assert.equal(state.contractsInHead.find((held) => held.key === key).version, history.length);
}

function checkEnd(state, builtOn) {
  assert(!allTasks(state).some(isOpen), "a task is left open");
  for (const { spec } of state.tasks.filter(({ status }) => status === "done"))
    assert.deepEqual(builtOn.get(spec.id), versionsUsed(state, spec), `${spec.id} is built on an old contract`);
  assert(!state.planner.awake, "the planner is left with work");
  assert(!state.messages.some(isUnread), "a message of the user's is left unread");
  if (state.status !== "ready" || state.answer !== undefined) return;
  assert(allTasks(state).every(({ status }) => status === "done"));
  assert(checkResults(state, state.head.tree).every(({ outcome }) => outcome === "passed"));
  assert(!hasProbes(state) || (findProbeRun(state, state.base.tree) && findProbeRun(state, state.head.tree)));
  assert.deepEqual(nameProbes(state, "fails"), []);
  assert(currentReview(state).approved && currentReview(state).tree === state.head.tree);
  assert.deepEqual([openAsks(state), state.unrouted], [[], []]);
}

const versionsUsed = (state, { uses }) => uses.map((key) => findEntry(state, key).history.length);

function invariants(seen) {
  const builtOn = new Map();
  return (state, event) => {
    seen.add(event.cause?.kind ?? event.status ?? event.type);
    const running = allTasks(state).filter(({ status }) => status === "running");
    if (["task_started", "task_woke", "scope_granted"].includes(event.type)) {
      const scopes = running.map(({ spec }) => matcher(spec.owns));
      for (const file of FILES) assert(scopes.filter((owns) => owns(file)).length <= 1, `${file} has two writers`);
    }
    if (["task_started", "task_woke"].includes(event.type))
      assert(running.filter(({ asleep }) => !asleep).length <= state.settings.parallel, "too many tasks at once");
    if (event.type === "task_started") checkStart(state, getTask(state, event.task));
    if (event.type === "task_merged") builtOn.set(event.task, versionsUsed(state, getTask(state, event.task).spec));
    if (event.type === "review_submitted") assert(!allTasks(state).some(isOpen), "a review beside an open task");
    if (["ready", "needs_attention"].includes(event.status)) checkEnd(state, builtOn);
    assert(state.repairs.length <= LIMITS.repairs && state.tasks.length <= LIMITS.tasks);
  };
}

test("whatever agents and the user do, a run ends, and keeps to scopes, slots, dependencies and contracts", () => {
  const seen = new Set();
  const play = (dice) => void simulate((sides) => dice.next().value % sides, invariants(seen));
  fc.assert(fc.property(fc.noBias(fc.infiniteStream(fc.nat(), { noHistory: true })), play), {
    seed: 3,
    numRuns: 1_000,
  });
  // The dice must reach what the rules are for.
  expect([...seen]).toEqual(
    expect.arrayContaining([
      "ready",
      "needs_attention",
      "paused",
      "failed",
      "cancelled",
      "contract",
      "checks",
      "findings",
      "comments",
      "task_woke",
      "task_added",
      "scope_granted",
      "task_skipped",
      "task_cancelled",
      "partial_taken",
      "candidate_returned",
      "planner_took_task",
      "planner_woke",
      "planner_replied",
      "rewrites_adopted",
      "probes_ran",
    ]),
  );
});
