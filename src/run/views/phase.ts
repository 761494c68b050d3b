import * as z from "zod";
import { RunStatus } from "../schema/events";
import { isActive, isPlannerAlone, openAsks } from "../state/queries";
import type { RunState } from "../state/state";
import { STATUS_WORDS } from "./wording";

/** Where a turn stands for the user. The panel, the list of conversations and the status bar all show this. */
export const Phase = z.object({ kind: z.enum([...RunStatus.options, "asking"]), words: z.string() });
export type Phase = z.infer<typeof Phase>;

export function toPhase(status: RunStatus): Phase {
  return { kind: status, words: STATUS_WORDS[status] };
}

/** A plan needs no process to wait. While the planner works on a message, it may still replace the plan. */
export function awaitsApproval(state: RunState): boolean {
  return !state.planner.awake && openAsks(state).some(({ kind }) => kind === "plan");
}

/** Whether its process went away in the middle of a step. A run that has only its first event is about to start. */
export function isInterrupted(state: RunState, isDriven: boolean): boolean {
  return isActive(state.status) && !isDriven && state.seq > 1 && !awaitsApproval(state);
}

/** Until a turn has ended, a message joins it. After that, a message starts the next turn. */
export function hasEnded({ status }: RunState): boolean {
  return !isActive(status) && status !== "paused";
}

export function describePhase(state: RunState, isDriven: boolean): Phase {
  const { status } = state;
  if (openAsks(state).some(({ kind }) => kind !== "plan")) return { kind: "asking", words: "Waiting for you" };
  if (awaitsApproval(state)) return { kind: "awaiting_approval", words: "Plan awaits approval" };
  if (isInterrupted(state, isDriven)) return toPhase("paused");
  if (state.halt && isActive(status)) return { kind: "building", words: "Stopping" };
  if (status === "planning" || status === "awaiting_approval") return { kind: "planning", words: "Working" };
  if (status === "building") {
    const done = state.tasks.filter((task) => task.status === "done").length;
    return { kind: status, words: isPlannerAlone(state) ? "Working" : `Building ${done}/${state.tasks.length}` };
  }
  return toPhase(status);
}
