import type { Prompt } from "../agent/agent";
import { Refusal } from "../run/errors";
import { PLANNER, REVIEWER } from "../run/schema/agents";
import { EVERYONE, USER } from "../run/schema/plan";
import { findAgent, identifyAgent, unseenEntries } from "../run/state/queries";
import type { BoardEntry, Message, RunState } from "../run/state/state";
import { quotedEntry, quotedMessage } from "./quote";

function isFor(state: RunState, { from, to, forwarded }: Message, agent: string): boolean {
  const { kind } = identifyAgent(state, agent);
  if (from === agent) return false;
  if (to === agent || (forwarded && kind === PLANNER)) return true;
  // The planner and the reviewer hear the user, but not what the tasks tell each other.
  return to === EVERYONE && (from === USER || (kind !== PLANNER && kind !== REVIEWER));
}

function messagesFor(state: RunState, agent: string, heard: readonly number[]): (Message & { index: number })[] {
  return state.messages
    .map((message, index) => ({ ...message, index }))
    .filter((message) => isFor(state, message, agent) && !heard.includes(message.index));
}

export function listUnheardMessages(state: RunState, agent: string): (Message & { index: number })[] {
  return messagesFor(state, agent, findAgent(state, agent)?.heard ?? []);
}

/** An agent that ended its work now would never read a note that came during its last request. */
export function refuseIfNoteIsUnread(state: RunState, agent: string): void {
  if (listUnheardMessages(state, agent).some(({ from }) => from === USER))
    throw new Refusal("Not taken: the user has sent you a note. Take it into account, then hand this in again.");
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

/** A prompt that shows `entries` to a conversation that goes on, followed by the messages that it has not had. */
export function withUnheardMessages(state: RunState, agent: string, text: string, entries: BoardEntry[] = []): Prompt {
  return deliver([text].filter(Boolean), entries, listUnheardMessages(state, agent));
}

/** The messages that an agent has not had, and the changes to the entries that it follows. */
export function newsFor(state: RunState, agent: string): Prompt | undefined {
  const entries = unseenEntries(state, agent);
  const messages = listUnheardMessages(state, agent);
  if (entries.length + messages.length === 0) return undefined;
  const changes = entries.map((entry) => {
    const what = entry.contract
      ? "A contract has changed. Bring your work into line with it."
      : "A board entry that you read has changed.";
    return `${what}\n${quotedEntry(entry)}`;
  });
  return deliver(changes, entries, messages);
}
