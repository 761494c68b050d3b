import { type ToolCall, type ToolSpec, type Turn, tokensOf } from "../run/conversation";
import type { EventBody, RunEvent } from "../run/events";
import type { Ledger } from "../run/ledger";
import { findAgent } from "../run/queries";
import { type Step, traceOf } from "./guards";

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

function extend(talk: Conversation, event: RunEvent): void {
  switch (event.type) {
    case "conversation_started":
      Object.assign(talk, { system: event.system, tools: event.tools, turns: [], unanswered: [], tokens: 0 });
      break;
    case "prompted":
      openTurn(talk).texts.push(event.text);
      openTurn(talk).images.push(...(event.images ?? []));
      talk.tokens += event.text.length / CHARACTERS_PER_TOKEN;
      talk.prompted = true;
      break;
    case "model_called":
      talk.ms += event.ms;
      if (!event.reply) break;
      talk.turns.push({ role: "assistant", ...event.reply });
      talk.steps.push([]);
      Object.assign(talk, { unanswered: [...event.reply.calls], replySeq: event.seq, prompted: false });
      talk.tokens = tokensOf(event.usage);
      break;
    case "call_marked":
      talk.memo = event.memo;
      break;
    case "call_finished": {
      const call = talk.unanswered.shift();
      if (call) talk.steps.at(-1)?.push(traceOf(call, event));
      openTurn(talk).results.push(event.result);
      talk.tokens += event.result.text.length / CHARACTERS_PER_TOKEN;
      talk.ms += event.ms;
      talk.memo = undefined;
      break;
    }
    default:
  }
}

/** A conversation, and the only way to add to it: through the journal. */
export interface Thread {
  readonly talk: Conversation;
  record(...events: EventBody[]): void;
}

/** The thread of an agent's job, with whatever the journal holds of it already. */
export function openThread(ledger: Ledger, agent: string, job: string): Thread {
  const talk: Conversation = {
    ...{ system: "", tools: [], turns: [], unanswered: [], replySeq: 0, prompted: false },
    ...{ tokens: 0, steps: [], ms: 0 },
  };
  let inJob = false;
  const follow = (events: Iterable<RunEvent>): void => {
    for (const event of events) {
      if (!("agent" in event) || event.agent !== agent) continue;
      if (event.type === "conversation_started") inJob = event.job === job;
      if (inJob) extend(talk, event);
    }
  };
  if (findAgent(ledger.state, agent)?.job === job) follow(ledger.events());
  return { talk, record: (...events) => follow(ledger.record(...events)) };
}
