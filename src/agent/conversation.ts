import type { RunJournal } from "../run/journal";
import { countTokens, type ToolCall, type ToolSpec, type Turn } from "../run/schema/conversation";
import type { EventBody, RunEvent } from "../run/schema/events";
import { findAgent } from "../run/state/queries";
import { type Step, toTrace } from "./guards";

/** One pass of one agent, folded from its events. Turns are only ever added to. */
export interface Conversation {
  system: string;
  tools: ToolSpec[];
  turns: Turn[];
  /** The last reply's calls that have no result yet, in order. */
  unanswered: ToolCall[];
  /** The `seq` of the last reply. */
  replySeq: number;
  memo?: string;
  /** Whether any text has been added since the last reply. */
  prompted: boolean;
  /** About how long the next request is. */
  tokens: number;
  /** These two span compactions. */
  steps: Step[];
  ms: number;
}

/** Errs on the long side. */
export const CHARACTERS_PER_TOKEN = 3;

function openTurn({ turns }: Conversation): Extract<Turn, { role: "user" }> {
  const last = turns.at(-1);
  if (last?.role === "user") return last;
  const turn: Turn = { role: "user", results: [], texts: [], images: [] };
  turns.push(turn);
  return turn;
}

function extend(conversation: Conversation, event: RunEvent): void {
  switch (event.type) {
    case "conversation_started":
      Object.assign(conversation, { system: event.system, tools: event.tools, turns: [], unanswered: [], tokens: 0 });
      break;
    case "prompted":
      openTurn(conversation).texts.push(event.text);
      openTurn(conversation).images.push(...(event.images ?? []));
      conversation.tokens += event.text.length / CHARACTERS_PER_TOKEN;
      conversation.prompted = true;
      break;
    case "model_called":
      conversation.ms += event.ms;
      if (!event.reply) break;
      conversation.turns.push({ role: "assistant", ...event.reply });
      conversation.steps.push([]);
      Object.assign(conversation, { unanswered: [...event.reply.calls], replySeq: event.seq, prompted: false });
      conversation.tokens = countTokens(event.usage);
      break;
    case "call_marked":
      conversation.memo = event.memo;
      break;
    case "call_finished": {
      const call = conversation.unanswered.shift();
      if (call) conversation.steps.at(-1)?.push(toTrace(call, event));
      openTurn(conversation).results.push(event.result);
      conversation.tokens += event.result.text.length / CHARACTERS_PER_TOKEN;
      conversation.ms += event.ms;
      conversation.memo = undefined;
      break;
    }
    default:
  }
}

/** A conversation, and the only way to add to it: through the journal. */
export interface Thread {
  readonly conversation: Conversation;
  record(...events: EventBody[]): void;
}

/** The thread of an agent's job, with whatever the journal holds of it already. */
export function openThread(journal: RunJournal, agent: string, job: string): Thread {
  const conversation: Conversation = {
    system: "",
    tools: [],
    turns: [],
    unanswered: [],
    replySeq: 0,
    prompted: false,
    tokens: 0,
    steps: [],
    ms: 0,
  };
  let inJob = false;
  const follow = (events: Iterable<RunEvent>): void => {
    for (const event of events) {
      if (!("agent" in event) || event.agent !== agent) continue;
      if (event.type === "conversation_started") inJob = event.job === job;
      if (inJob) extend(conversation, event);
    }
  };
  if (findAgent(journal.state, agent)?.job === job) follow(journal.events());
  return { conversation, record: (...events) => follow(journal.record(...events)) };
}
