import { listUnheardMessages } from "../../board/news";
import { PLANNER } from "../../run/schema/agents";
import { USER } from "../../run/schema/plan";
import { isActive, isUnread } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { type Job, type Next, record } from "./next";

// The scheduler's rules for the planner, which can have work at any stage of a run.

export function plannerJob({ planner }: RunState): Job {
  return { kind: "lead", key: `plan:${planner.round}`, lane: PLANNER };
}

function hasOwnMessage(state: RunState): boolean {
  return listUnheardMessages(state, PLANNER).some(({ from, to }) => from === USER && to === PLANNER);
}

/** A message whose recipient ended without it goes to the planner, once. */
function listStrandedMessages({ messages }: RunState): number[] {
  return messages.flatMap((message, index) => (isUnread(message) && !message.forwarded ? [index] : []));
}

/** Only the first request of a conversation is read against the live folder, and so need not wait for a snapshot. */
function waitsForSnapshot({ wantsSnapshot, after, head }: RunState): boolean {
  return wantsSnapshot && (after !== undefined || head !== undefined);
}

/** Adds the planner's work to what the run's stage asks for. A run does not end while the planner has any. */
export function schedulePlanner(state: RunState, next: Next): Next {
  if ("record" in next) return next;
  if (state.planner.awake) {
    const jobs = waitsForSnapshot(state) ? [] : [plannerJob(state)];
    if ("run" in next) return { status: next.status, run: [...next.run, ...jobs] };
    return { status: isActive(state.status) ? state.status : "building", run: [plannerJob(state)] };
  }

  if ("run" in next) return hasOwnMessage(state) ? record({ type: "planner_woke", forwarded: [] }) : next;
  const forwarded = next.end === "ready" || next.end === "needs_attention" ? listStrandedMessages(state) : [];
  return forwarded.length > 0 ? record({ type: "planner_woke", forwarded }) : next;
}
