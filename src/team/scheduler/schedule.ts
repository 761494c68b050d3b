import { PLAN_ANSWERS } from "../../run/schema/asks";
import { ENGINE, USER } from "../../run/schema/plan";
import { checkResults, findTask, openAsks } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { type Job, type Next, record } from "./next";
import { scheduleTasks } from "./tasks";
import { checkJob, scheduleVerification } from "./verification";

const SNAPSHOT: Job = { kind: "snapshot", key: "snapshot", lane: "head" };

function approval(state: RunState, meanwhile: Job[]): Next {
  const { settings, plan, head } = state;
  const id = `plan:${state.planFeedback.length}`;
  const ask = state.asks.find((candidate) => candidate.id === id);
  const answer = ask?.answer;
  if (answer === PLAN_ANSWERS.approve) return record({ type: "plan_approved", by: USER });
  if (answer === PLAN_ANSWERS.discard)
    return { end: "cancelled", stop: { name: "discarded", message: "The plan was discarded." } };
  if (answer) return record({ type: "plan_returned", feedback: answer });
  if (settings.unattended || (!ask && settings.approve_small_plans && plan?.tasks.length === 1))
    return record({ type: "plan_approved", by: ENGINE });
  if (!ask || answer === null)
    return record({
      type: "asked",
      ask: {
        id,
        agent: "planner",
        kind: "plan",
        text: "The plan is ready for your approval.",
        options: Object.values(PLAN_ANSWERS),
      },
    });
  // A check that cannot work shows now, before money is spent.
  const trial = head && !checkResults(state, head.tree) ? [checkJob(state, head)] : [];
  return { status: "awaiting_approval", run: [...meanwhile, ...trial] };
}

function planning(state: RunState): Next {
  if (state.answer !== undefined) return { end: "ready" };
  if (state.stageFailure) return { end: "failed", stop: state.stageFailure };
  const snapshot = state.wantsSnapshot ? [SNAPSHOT] : [];
  if (state.planStage === "proposed") return approval(state, snapshot);
  // A follow-up is planned over the hunks that it carries, and those are not in the live folder.
  if (state.after && !state.head) return { status: "planning", run: snapshot };
  return { status: "planning", run: [...snapshot, { kind: "plan", key: `plan:${state.epoch}`, lane: "planner" }] };
}

function building(state: RunState): Next {
  const { base, head } = state;
  const snapshot: Next = { status: "building", run: [SNAPSHOT] };
  if (state.wantsSnapshot || !base || !head) return snapshot;
  const next = scheduleTasks(state) ?? scheduleVerification(state, base, head);
  return state.decidedSinceSnapshot && !("end" in next) ? snapshot : next;
}

/** What should happen next, from the state alone. */
export function schedule(state: RunState): Next {
  const { halt, settings } = state;
  if (halt) return { end: halt.name === "crashed" ? "failed" : "paused", stop: halt };
  const lapsed = openAsks(state).find(
    ({ agent }) => settings.unattended || (findTask(state, agent)?.status ?? "running") !== "running",
  );
  if (lapsed) return record({ type: "answered", id: lapsed.id, answer: null });
  const next = state.planStage === "approved" ? building(state) : planning(state);
  return "run" in next && next.status !== state.status ? record({ type: "status_changed", status: next.status }) : next;
}
