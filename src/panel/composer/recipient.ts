import type { Recipient } from "../../run/protocol/panel-messages";
import { PLANNER, REVIEWER } from "../../run/schema/agents";
import type { Ask } from "../../run/schema/asks";
import { findTask, isUnderReview, openAsks } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { awaitsApproval, hasEnded } from "../../run/views/phase";
import { authorText } from "../../run/views/wording";
import { openAgent, pickedView } from "../app/navigation";

export const TO_PLANNER: Recipient = { kind: PLANNER };

export function toQuestion({ id: run }: RunState, { agent, id }: Ask): Recipient {
  return { kind: "question", run, agent, ask: id };
}

function takesNotes(state: RunState, agent: string): boolean {
  if (agent === REVIEWER) return isUnderReview(state);
  // A note to a task that ended badly goes with its retry.
  const status = findTask(state, agent)?.status;
  return status !== undefined && status !== "done" && status !== "skipped";
}

/** For an empty box: the agent that is open, or else a waiting question, or else the planner. */
export function suggestRecipient(state: RunState | undefined): Recipient {
  if (!state) return TO_PLANNER;
  const agent = pickedView.get() === "tasks" ? openAgent.get() : undefined;
  if (agent && agent !== PLANNER && takesNotes(state, agent)) return { kind: "agent", run: state.id, agent };
  const question = openAsks(state).find(({ kind }) => kind === "question");
  return question ? toQuestion(state, question) : TO_PLANNER;
}

/** Why a message can no longer reach this recipient, if it cannot. */
export function explainIfGone(state: RunState | undefined, to: Recipient): string | undefined {
  if (to.kind === PLANNER) return undefined;
  const isSameRun = state?.id === to.run;
  if (to.kind === "agent") return isSameRun && takesNotes(state, to.agent) ? undefined : `${to.agent} has finished.`;
  const isOpen = isSameRun && openAsks(state).some(({ id }) => id === to.ask);
  return isOpen ? undefined : "That question is no longer open.";
}

/** The box's name, which says what sending will do. */
export function describeSending(state: RunState | undefined, to: Recipient): string {
  if (to.kind === "question") return `Answer ${authorText(to.agent)}`;
  if (to.kind === "agent") return `Send a note to ${to.agent}`;
  if (!state) return "Ask a question, or ask for a change";
  if (hasEnded(state)) return "Follow up";
  return awaitsApproval(state) ? "Ask about the plan, or change it" : "Message the planner";
}
