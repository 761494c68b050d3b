import * as z from "zod";
import { defineTool } from "../agent/tool";
import { Refusal } from "../run/errors";
import { notice } from "../run/journal";
import { LIMITS } from "../run/limits";
import { PLANNER } from "../run/schema/agents";
import type { EventBody } from "../run/schema/events";
import { EVERYONE, USER } from "../run/schema/plan";
import { findTask, isOpen } from "../run/state/queries";
import type { RunState } from "../run/state/state";
import type { Recording } from "../tools/context";

/** A message to all counts towards each of its sender's pairs. */
function exchanged({ messages }: RunState, a: string, b: string): number {
  const between = (x: string, y: string): number =>
    messages.filter(({ from, to }) => from === x && (to === y || to === EVERYONE)).length;
  return between(a, b) + between(b, a);
}

export const sendMessage = defineTool({
  name: "send_message",
  description: 'Tell another task (by id) or "all" something that changes their work. It does not wait for a reply.',
  input: z.object({ to: z.string(), text: z.string().trim().min(1).max(LIMITS.messageCharacters) }),
  label: ({ to }) => `Writing to ${to}`,
  run({ to, text }, { journal }: Recording, call) {
    const { state } = journal;
    const from = call.agent;
    const isToUser = from === PLANNER && to.toLowerCase() === "user" && !findTask(state, to);
    if (isToUser) return call.conclude([{ type: "message_sent", from, to: USER, text }], "Sent. Go on with your work.");
    const others = state.tasks.filter(({ spec }) => spec.id !== from);
    const recipients = others.filter(({ spec }) => to === EVERYONE || spec.id === to);
    if (recipients.length === 0)
      throw new Refusal(
        `"${to}" is no other task. The others are: ${others.map(({ spec }) => spec.id).join(", ") || "none"}.`,
      );
    const spent = recipients.find(({ spec }) => exchanged(state, from, spec.id) >= LIMITS.messagesPerPair)?.spec.id;
    if (spent) {
      const pair = [from, spent].sort().join(" and ");
      notice(
        journal,
        `Tasks ${pair} have exchanged ${LIMITS.messagesPerPair} messages, and more were refused. They may need a note from you.`,
      );
      throw new Refusal(
        `You and ${spent} have exchanged the ${LIMITS.messagesPerPair} messages that a pair may. Go by the contracts, and put what is unsettled in your summary.`,
      );
    }
    const sent: EventBody = { type: "message_sent", from, to, text };
    // The count also keeps like messages from passing for a repeated call, since they have a limit of their own.
    const used = 1 + Math.max(...recipients.map(({ spec }) => exchanged(state, from, spec.id)));
    const count = `That is message ${used} of the ${LIMITS.messagesPerPair} that a pair may exchange.`;
    if (recipients.some(isOpen)) return call.conclude([sent], `Sent. It arrives with their next step. ${count}`);
    const posted: EventBody = {
      type: "board_written",
      key: `messages/${state.messages.length + 1}`,
      value: `To ${to}: ${text}`,
      author: from,
    };
    return call.conclude(
      [sent, posted],
      `${to === EVERYONE ? "Every other task" : to} has finished, so your message is posted on the board for the reviewer. ${count}`,
    );
  },
});
