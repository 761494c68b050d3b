import { overBudget } from "../../agent/budget";
import { PLANNER } from "../../run/schema/agents";
import type { Ask } from "../../run/schema/asks";
import type { Stop } from "../../run/schema/stops";
import { findTask, getPlanAskId, isCritique, openAsks } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { listEarlyJobs } from "./evidence";
import { type Next, record } from "./next";
import { schedulePlanner } from "./planner";
import { schedulePlanning, snapshotJob } from "./planning";
import { withEarlyReview } from "./review";
import { scheduleTasks } from "./tasks";
import { scheduleCritique, scheduleVerification } from "./verification";

function scheduleHalt(state: RunState, halt: Stop): Next {
  // Calls that were under way have been paid for since the halt.
  const stop = halt.name === "budget" ? (overBudget(state) ?? halt) : halt;
  return { end: halt.name === "crashed" ? "failed" : "paused", stop };
}

/** Nobody is there to answer it, or nobody waits for the answer any more. */
function hasLapsed(state: RunState, { id, kind, agent }: Ask): boolean {
  if (state.settings.unattended) return true;
  if (kind === "plan") return state.planStage !== "proposed" || id !== getPlanAskId(state);
  if (agent === PLANNER) return !state.planner.awake;
  const task = findTask(state, agent);
  return task !== undefined && task.status !== "running";
}

function withEarlyJobs(state: RunState, next: Next | undefined): Next | undefined {
  return next && "run" in next ? { ...next, run: [...next.run, ...listEarlyJobs(state)] } : next;
}

function scheduleBuilding(state: RunState): Next {
  const { base, head } = state;
  const snapshot: Next = { status: "building", run: [snapshotJob(state)] };
  if (state.wantsSnapshot || !base || !head) return snapshot;
  const work = withEarlyJobs(state, scheduleTasks(state)) ?? scheduleVerification(state, base, head);
  const next = withEarlyReview(state, work);
  const hasWork = !("end" in next) || state.planner.awake;
  return state.decidedSinceSnapshot && hasWork ? record({ type: "snapshot_requested" }) : next;
}

function scheduleStage(state: RunState): Next {
  if (state.planStage === "approved") return scheduleBuilding(state);
  if (!isCritique(state)) return schedulePlanning(state);
  return state.wantsSnapshot ? { status: "reviewing", run: [snapshotJob(state)] } : scheduleCritique(state);
}

/** What should happen next, from the state alone. */
export function schedule(state: RunState): Next {
  if (state.halt) return scheduleHalt(state, state.halt);
  const lapsed = openAsks(state).find((ask) => hasLapsed(state, ask));
  if (lapsed) return record({ type: "answered", id: lapsed.id, answer: null });
  const next = schedulePlanner(state, scheduleStage(state));
  return "run" in next && next.status !== state.status ? record({ type: "status_changed", status: next.status }) : next;
}
