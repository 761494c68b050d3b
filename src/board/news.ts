import type { Prompt } from "../agent/agent";
import { EVERYONE, USER } from "../run/schema/plan";
import { findAgent, findTask, unseenEntries } from "../run/state/queries";
import type { BoardEntry, Message, RunState } from "../run/state/state";
import { quotedEntry, quotedMessage } from "./quote";

function isFor(state: RunState, { from, to }: Message, agent: string): boolean {
  // The planner and the reviewer hear the user, but not the tasks' talk among themselves.
  return (
    from !== agent && (to === agent || (to === EVERYONE && (from === USER || findTask(state, agent) !== undefined)))
  );
}

function messagesFor(state: RunState, agent: string, heard: readonly number[]): (Message & { index: number })[] {
  return state.messages
    .map((message, index) => ({ ...message, index }))
    .filter((message) => isFor(state, message, agent) && !heard.includes(message.index));
}

export function unheardMessages(state: RunState, agent: string): (Message & { index: number })[] {
  return messagesFor(state, agent, findAgent(state, agent)?.heard ?? []);
}

function deliver(text: string[], entries: BoardEntry[], messages: (Message & { index: number })[]): Prompt {
  return {
    text: [...text, ...messages.map(quotedMessage)].join("\n\n"),
    heard: messages.map(({ index }) => index),
    seen: entries.map(({ key, history }) => ({ key, version: history.length })),
  };
}

/** A brief that shows `entries`, followed by every message so far: a fresh conversation has heard none. */
export function withMessages(state: RunState, agent: string, brief: string, entries: BoardEntry[]): Prompt {
  const messages = messagesFor(state, agent, []);
  return deliver(messages.length > 0 ? [brief, "# Messages"] : [brief], entries, messages);
}

/** The messages that an agent has not had, and the changes to the entries that it follows. */
export function newsFor(state: RunState, agent: string): Prompt | undefined {
  const entries = unseenEntries(state, agent);
  const messages = unheardMessages(state, agent);
  if (entries.length + messages.length === 0) return undefined;
  const changes = entries.map((entry) => {
    const what = entry.contract
      ? "A contract has changed. Bring your work into line with it."
      : "A board entry that you read has changed.";
    return `${what}\n${quotedEntry(entry)}`;
  });
  return deliver(changes, entries, messages);
}
