import type { KeyVersion, RunEvent } from "../schema/events";
import { findAgent, findEntry, identifyAgent } from "./queries";
import type { AgentState, BoardEntry, RunState } from "./state";

export type BoardEvent = Extract<RunEvent, { type: "board_written" | "board_read" | "message_sent" }>;

export function ensureAgent(state: RunState, id: string): AgentState {
  const known = findAgent(state, id);
  if (known) return known;
  const agent: AgentState = {
    id,
    identity: identifyAgent(state, id),
    role: id,
    replies: 0,
    ms: 0,
    acted: false,
    refusals: [],
    touched: [],
    seen: [],
    heard: [],
  };
  state.agents.push(agent);
  return agent;
}

export function markSeen(agent: AgentState, { key, version }: KeyVersion): void {
  agent.seen = [...agent.seen.filter((seen) => seen.key !== key), { key, version }];
}

/** Adds a version to an entry, and gives the entry. */
export function post(state: RunState, key: string, version: BoardEntry["history"][number]): BoardEntry {
  const entry = findEntry(state, key) ?? { key, contract: false, history: [] };
  if (entry.history.length === 0) state.board.push(entry);
  entry.history.push(version);
  return entry;
}

export function foldBoard(state: RunState, event: BoardEvent): void {
  switch (event.type) {
    case "board_written": {
      const { key, value, author, at, image } = event;
      const entry = post(state, key, { value, author, at, image });
      const writer = findAgent(state, author);
      if (writer) markSeen(writer, { key, version: entry.history.length });
      break;
    }
    case "board_read":
      markSeen(ensureAgent(state, event.agent), event);
      break;
    case "message_sent":
      state.messages.push({ from: event.from, to: event.to, text: event.text, at: event.at, readBy: [] });
      break;
  }
}
