import { LIMITS } from "../../run/limits";
import { REVIEWER } from "../../run/schema/agents";
import { findProbeRun, hasProbes } from "../../run/state/probes";
import { allTasks, checkResults, currentReview, isOpen } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import type { Job, Next } from "./next";

// When the reviewer starts. However early that is, its verdict waits for the tasks, the checks and the probes.

function reviewJob({ lastingReview, epoch }: RunState): Job {
  return { kind: "review", key: lastingReview ?? `review:${epoch}`, lane: REVIEWER };
}

export function scheduleReview(state: RunState): Next {
  return { status: "reviewing", run: [reviewJob(state)] };
}

/** Quick checks go first, since the reviewer judges better with their results. Probes start the app twice. */
function isEvidenceSlow(state: RunState): boolean {
  if (hasProbes(state)) return true;
  const ms = checkResults(state, state.base?.tree)?.reduce((sum, result) => sum + result.ms, 0);
  return ms !== undefined && ms >= LIMITS.slowChecksMs;
}

/** A task shares a draft when it has written its part and goes on to try it. */
function isAllWritten(state: RunState): boolean {
  const writers = allTasks(state).filter((task) => isOpen(task) && task.spec.owns.length > 0);
  return writers.length > 0 && writers.every(({ draft }) => draft);
}

/** Where commands share one loopback, the reviewer's app would take a fixed port from the probes. */
function isPortNeeded(state: RunState): boolean {
  return state.probing.app?.port !== undefined && hasProbes(state) && !findProbeRun(state, state.head?.tree);
}

export function withEarlyReview(state: RunState, next: Next): Next {
  if (!("run" in next) || next.status === "reviewing" || currentReview(state) || state.stageFailure) return next;
  const mayStart = isEvidenceSlow(state) && !isPortNeeded(state) && (next.status === "checking" || isAllWritten(state));
  return state.lastingReview || mayStart ? { ...next, run: [...next.run, reviewJob(state)] } : next;
}
