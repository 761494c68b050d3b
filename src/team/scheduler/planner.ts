import { listUnheardMessages } from "../../board/news";
import { PLANNER } from "../../run/schema/agents";
import { USER } from "../../run/schema/plan";
import { findAgent, isActive, isCritique, isUnread } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { type Job, type Next, record } from "./next";

// The scheduler's rules for the planner, which can have work at any stage of a run.

function plannerJob({ planner }: RunState): Job {
  return { kind: PLANNER, key: `plan:${planner.round}`, lane: PLANNER };
}

function hasOwnMessage(state: RunState): boolean {
  return listUnheardMessages(state, PLANNER).some(({ from, to }) => from === USER && to === PLANNER);
}

/** A message whose recipient ended without it goes to the planner, once. */
function listStrandedMessages({ messages }: RunState): number[] {
  return messages.flatMap((message, index) => (isUnread(message) && !message.forwarded ? [index] : []));
}

/** A round begins with news of the user's files. Only a conversation's first reads the live folder, and need not wait. */
function waitsForSnapshot(state: RunState): boolean {
  const hasBegun = findAgent(state, PLANNER)?.job === plannerJob(state).key;
  return state.wantsSnapshot && !hasBegun && (state.after !== undefined || state.head !== undefined);
}

/** Adds the planner's work to what the run's stage asks for. A run does not end while the planner has any. */
export function schedulePlanner(state: RunState, next: Next): Next {
  if ("record" in next) return next;
  if (state.planner.awake) {
    const jobs = waitsForSnapshot(state) ? [] : [plannerJob(state)];
    if ("run" in next) return { status: next.status, run: [...next.run, ...jobs] };
    return { status: isActive(state.status) ? state.status : "building", run: [plannerJob(state)] };
  }

  // A message waits for the end of a critique, since the planner would cut that short.
  if ("run" in next)
    return hasOwnMessage(state) && !isCritique(state) ? record({ type: "planner_woke", forwarded: [] }) : next;
  const forwarded = next.end === "ready" || next.end === "needs_attention" ? listStrandedMessages(state) : [];
  return forwarded.length > 0 ? record({ type: "planner_woke", forwarded }) : next;
}
