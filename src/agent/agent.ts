import type { Models, SelectedModel } from "../models/choose";
import type { RunJournal } from "../run/journal";
import type { EventBody, EventOf } from "../run/schema/events";
import type { Tool } from "./tool";

export type Prompt = Pick<EventOf<"prompted">, "text" | "images" | "heard" | "seen">;

export interface Opening {
  system: string;
  prompt: Prompt;
  /** Recorded together with the start of the conversation. */
  events?: EventBody[];
}

/** All that the loop needs to run one pass of one agent. */
export interface Agent<Context> {
  id: string;
  /** Names this pass. A conversation that the journal holds under it is taken up where it was left. */
  job: string;
  role: string;
  /** Set if the agent builds a task of the plan. */
  task?: string;
  journal: RunJournal;
  signal: AbortSignal;
  model: SelectedModel;
  models: Models;
  tools: readonly Tool<Context>[];
  /** Asked before each tool call, so that the first request need not wait for a copy. */
  context(): Promise<Context>;
  /** The tool that ends its work, for reminders. */
  closingTool: string;
  /** How a conversation starts, given the state as it is now. A compaction asks again. */
  opening(moment: { compacting: boolean }): Opening;
  /** What has happened that it has not been told. */
  news(): Prompt | undefined;
}
