import type { RunJournal } from "../run/journal";
import { countTokens, type ToolCall, type ToolSpec, type Turn } from "../run/schema/conversation";
import type { EventBody, RunEvent } from "../run/schema/events";
import { type Step, toTrace } from "./guards";

/** What an agent and its model have said, folded from its events. Turns are only ever added to. */
export interface Conversation {
  /** The job that last added to it. */
  job?: string;
  system: string;
  tools: ToolSpec[];
  turns: Turn[];
  /** In a fork, how many of the turns the other forks have too. */
  sharedTurns?: number;
  /** The last reply's calls that have no result yet, in order. */
  unanswered: ToolCall[];
  /** The `seq` of the last reply. */
  replySeq: number;
  memo?: string;
  /** Whether any text has been added since the last reply. */
  prompted: boolean;
  /** About how long the next request is. */
  tokens: number;
  /** These two count for one job, across its compactions. */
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

const NOT_RUN = "This call was not run, because your work ended first.";
const CUT_OFF = "This call had begun to take effect when the run was stopped, and its result was not kept.";

/** Every call needs a result before anything else is said. */
export function closeOpenCalls(conversation: Conversation): void {
  for (const [at, { id }] of conversation.unanswered.entries()) {
    const hadActed = at === 0 && conversation.memo !== undefined;
    openTurn(conversation).results.push({ call: id, text: hadActed ? CUT_OFF : NOT_RUN, failed: !hadActed });
  }
  conversation.unanswered = [];
  conversation.memo = undefined;
}

function enterJob(conversation: Conversation, job: string): void {
  if (conversation.job === job) return;
  conversation.job = job;
  conversation.steps = [];
  conversation.ms = 0;
}

function extend(conversation: Conversation, event: RunEvent): void {
  switch (event.type) {
    case "conversation_started":
      closeOpenCalls(conversation);
      enterJob(conversation, event.job);
      conversation.system = event.system;
      conversation.tools = event.tools;
      conversation.turns = structuredClone(event.history ?? []);
      conversation.tokens = event.history_tokens ?? 0;
      // The history's last turn holds the results of the last reply, and then the fork's own brief.
      conversation.sharedTurns = event.forked ? conversation.turns.length - 1 : undefined;
      break;
    case "conversation_continued":
      closeOpenCalls(conversation);
      enterJob(conversation, event.job);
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
      conversation.unanswered = [...event.reply.calls];
      conversation.replySeq = event.seq;
      conversation.prompted = false;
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

/** Gives a test of whether the agent has been told a text in this conversation. */
export function recallTexts({ system, turns }: Conversation): (text: string) => boolean {
  const told = [system, ...turns.flatMap((turn) => (turn.role === "user" ? turn.texts : []))];
  return (text) => told.some((earlier) => earlier.includes(text));
}

/** A conversation, and the only way to add to it: through the journal. */
export interface Thread {
  readonly conversation: Conversation;
  record(...events: EventBody[]): void;
}

function follow(conversation: Conversation, agent: string, events: Iterable<RunEvent>): void {
  for (const event of events) if ("agent" in event && event.agent === agent) extend(conversation, event);
}

/** An agent's latest conversation in these events. It has no turns if there is none. */
export function foldConversation(events: Iterable<RunEvent>, agent: string): Conversation {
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
  follow(conversation, agent, events);
  return conversation;
}

/** `past` is the journal so far, or nothing for an agent that starts afresh. */
export function openThread(journal: RunJournal, agent: string, past: Iterable<RunEvent>): Thread {
  const conversation = foldConversation(past, agent);
  return { conversation, record: (...events) => follow(conversation, agent, journal.record(...events)) };
}
