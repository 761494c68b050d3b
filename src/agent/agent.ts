import type { Models, SelectedModel } from "../models/choose";
import type { RunJournal } from "../run/journal";
import type { AgentIdentity } from "../run/schema/agents";
import type { ToolSpec } from "../run/schema/conversation";
import type { EventBody, EventOf } from "../run/schema/events";
import type { Budget } from "./budget";
import type { Conversation } from "./conversation";
import type { Slot } from "./slots";
import type { Tool } from "./tool";

export type Prompt = Pick<EventOf<"prompted">, "text" | "images" | "heard" | "seen" | "shown">;

export interface Opening {
  system: string;
  prompt: Prompt;
  /** Recorded together with the start of the conversation. */
  events?: EventBody[];
}

/** For an agent whose conversation goes on from its last job, or from the last turn. */
export interface Continuity {
  /** The conversation as the last turn left it. */
  readLastTurn?(): Conversation | undefined;
  /** What the agent is told as it goes on. */
  prompt(conversation: Conversation, moment: { newTurn: boolean }): Omit<Opening, "system">;
}

/** Another agent's conversation, for this one to go on from. */
interface Fork {
  conversation: Conversation;
  prompt(): Prompt;
}

/** All that the loop needs to run one pass of one agent. */
export interface Agent<Context> {
  id: string;
  /** Names this pass. A conversation that the journal holds under it is taken up where it was left. */
  job: string;
  role: string;
  identity: AgentIdentity;
  journal: RunJournal;
  budget: Budget;
  slot?: Slot;
  signal: AbortSignal;
  model: SelectedModel;
  models: Models;
  tools: readonly Tool<Context>[];
  /** Its conversation lists these too, for the agents that will go on from it. */
  toolsOfForks?: readonly ToolSpec[];
  /** Asked before each tool call, so that the first request need not wait for a copy. */
  context(): Promise<Context>;
  /** The tools that end its work, for reminders. */
  closingTools: string[];
  /** How a conversation starts, given the state as it is now. A compaction asks again. */
  opening(moment: { compacting: boolean }): Opening;
  continuity?: Continuity;
  fork?: Fork;
  /** Asked after each reply's calls, with the files that they changed. Gives what it should know before its next. */
  afterCalls?(changed: readonly string[]): Promise<Prompt | undefined>;
  /** What has happened that it has not been told. */
  news(): Prompt | undefined;
}
