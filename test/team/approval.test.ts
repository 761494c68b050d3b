import { expect, test } from "vitest";
import { Plan } from "../../src/run/schema/plan";
import { Settings } from "../../src/run/schema/settings";
import { fold, initialState } from "../../src/run/state/fold";
import { openAsks } from "../../src/run/state/queries";
import { schedule } from "../../src/team/scheduler/schedule";
import { task } from "../support/script.mjs";

/** Crashes just after the plan was put to the user. `answer` is recorded with nobody driving, and the run goes on. */
function afterCrash(answer) {
  const state = initialState({ run: "r", request: "", settings: Settings.parse({}), roles: [], seq: 1, at: 0 });
  const record = (event) => fold(state, event);
  const base = { commit: "c", tree: "t" };
  record({ type: "snapshot_taken", base, head: base, dropped: [] });
  record({ type: "plan_proposed", plan: Plan.parse({ summary: "", tasks: [task("api", "backend", [])] }) });
  schedule(state).record.forEach(record);
  record({ type: "answered", id: openAsks(state)[0].id, answer });
  while (schedule(state).record) schedule(state).record.forEach(record);
  const { end } = schedule(state);
  if (end) record({ type: "status_changed", status: end });
  return [state.status, openAsks(state).length];
}

test.each([
  ["Approve", "building", 0],
  ["Discard", "cancelled", 0],
  ["Smaller", "planning", 0],
  [null, "awaiting_approval", 1],
])("a plan that is answered with %s after a crash leaves the run %s", (answer, status, asks) => {
  expect(afterCrash(answer)).toEqual([status, asks]);
});

test("a plan that replaces the approved one before it starts is put to the user again", () => {
  const state = initialState({ run: "r", request: "", settings: Settings.parse({}), roles: [], seq: 1, at: 0 });
  const record = (event) => fold(state, event);
  const propose = (id) =>
    record({
      type: "plan_proposed",
      by: "planner",
      plan: Plan.parse({ summary: "", tasks: [task(id, "backend", [])] }),
    });
  const base = { commit: "c", tree: "t" };
  record({ type: "snapshot_taken", base, head: base, dropped: [] });
  propose("api");
  schedule(state).record.forEach(record);
  record({ type: "answered", id: openAsks(state)[0].id, answer: "Approve" });
  propose("other");
  while (schedule(state).record) schedule(state).record.forEach(record);
  expect([state.planStage, openAsks(state).length]).toEqual(["proposed", 1]);
});
