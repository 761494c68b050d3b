import { PLANNER } from "../../run/schema/agents";
import { type Ask, PLAN_ANSWERS } from "../../run/schema/asks";
import type { EventBody } from "../../run/schema/events";
import { ENGINE, USER } from "../../run/schema/plan";
import { checkResults, findAgent, getPlanAskId, getTrialVersion } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { checkJob, listEarlyTestJobs } from "./evidence";
import { type Job, type Next, record } from "./next";

// The scheduler's rules until there are tasks: the planner's answer, or its plan and the user's approval.

/** The user's files may have changed while the plan was made and read, and the planner may have seen that. */
const NEW_SNAPSHOT: EventBody = { type: "snapshot_requested" };

export function snapshotJob({ snapshots }: RunState): Job {
  return { kind: "snapshot", key: `snapshot:${snapshots}`, lane: "head" };
}

function followAnswer(answer: string, isFeedback = false): Next {
  if (answer === PLAN_ANSWERS.approve && !isFeedback) return record({ type: "plan_approved", by: USER }, NEW_SNAPSHOT);
  if (answer === PLAN_ANSWERS.discard && !isFeedback)
    return { end: "cancelled", stop: { name: "discarded", message: "The plan was discarded." } };
  return record({ type: "plan_returned", feedback: answer }, NEW_SNAPSHOT);
}

function scheduleApproval(state: RunState): Next {
  const { settings, plan, wantsSnapshot } = state;
  const id = getPlanAskId(state);
  const asked = state.asks.find((candidate) => candidate.id === id);
  const isSmall = !asked && settings.approve_small_plans && plan?.tasks.length === 1;
  const needsNoAnswer = settings.unattended || isSmall;

  if (!needsNoAnswer && (!asked || asked.answer === null)) {
    const text = "The plan is ready for your approval.";
    const ask: Ask = { id, agent: PLANNER, kind: "plan", text, options: Object.values(PLAN_ANSWERS) };
    return record({ type: "asked", ask });
  }
  // A snapshot that is under way began too early to count as the new one.
  if (wantsSnapshot)
    return { status: needsNoAnswer || asked?.answer ? "planning" : "awaiting_approval", run: [snapshotJob(state)] };
  if (asked?.answer) return followAnswer(asked.answer, asked.feedback);
  if (needsNoAnswer) {
    const approved: EventBody = { type: "plan_approved", by: ENGINE };
    return findAgent(state, PLANNER) ? record(approved, NEW_SNAPSHOT) : record(approved);
  }

  // A check that cannot work shows now, before money is spent.
  const trial = getTrialVersion(state);
  const untried = trial && !checkResults(state, trial.tree);
  return { status: "awaiting_approval", run: untried ? [checkJob(state, trial)] : [] };
}

export function schedulePlanning(state: RunState): Next {
  if (state.stageFailure) return { end: "failed", stop: state.stageFailure };
  const snapshot = state.wantsSnapshot ? [snapshotJob(state)] : [];
  if (state.planStage === "proposed")
    return state.planner.awake ? { status: "awaiting_approval", run: snapshot } : scheduleApproval(state);
  const isChanging = state.expected && state.planner.hasEdits && !state.wantsSnapshot;
  if (isChanging && state.planner.awake) return { status: "planning", run: listEarlyTestJobs(state) };
  // An answer needs the snapshot too: the next turn is told what has changed since.
  return state.planner.awake || state.wantsSnapshot ? { status: "planning", run: snapshot } : { end: "ready" };
}
