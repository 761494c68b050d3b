import * as z from "zod";
import { PLANNER } from "../schema/agents";
import { type EventOf, type RunEvent, Streamed } from "../schema/events";
import { ENGINE, USER } from "../schema/plan";
import { addStreamed, endsStream } from "./transcript";
import { commentText } from "./turn";

// One turn as a conversation: what the user and the planner said, in order, with a card for each stage of the work.

const ENTRIES_KEPT = 200;
const STEPS_KEPT = 40;
/** What these calls hand in is shown instead of them. */
export const SHOWN_OTHERWISE = ["submit_answer", "submit_plan", "finish", "ask_user"];

/** A card shows the run's present state, so a turn has one of each. */
const Card = z.enum(["plan", "proposal", "checks", "review"]);
export type Card = z.infer<typeof Card>;

const ChatStep = z.object({
  call: z.string(),
  name: z.string(),
  label: z.string(),
  outcome: z.enum(["running", "done", "failed"]),
});
export type ChatStep = z.infer<typeof ChatStep>;

/** That of the event which added the entry. */
const seq = z.number();

const ChatEntry = z.discriminatedUnion("kind", [
  /** `at` finds the message in the state, which knows who has read it. */
  z.object({ kind: z.literal("message"), seq, to: z.string(), text: z.string(), at: z.number() }),
  /** Feedback on a plan, or comments on a proposal. */
  z.object({ kind: z.literal("feedback"), seq, text: z.string() }),
  z.object({ kind: z.literal("reply"), seq, text: z.string() }),
  z.object({ kind: z.literal("answered"), seq, ask: z.string() }),
  /** `steps` may hold only the last of `count`. */
  z.object({ kind: z.literal("steps"), seq, count: z.number(), steps: z.array(ChatStep) }),
  z.object({ kind: z.literal("card"), seq, card: Card }),
]);
export type ChatEntry = z.infer<typeof ChatEntry>;

export const Chat = z.object({
  /** How many entries come before those that it holds. */
  earlier: z.number(),
  entries: z.array(ChatEntry),
  /** What has come of the planner's present step. */
  live: z.array(Streamed),
  /** What the running check has printed. */
  checkOutput: z.array(Streamed),
});
export type Chat = z.infer<typeof Chat>;

export function emptyChat(): Chat {
  return { earlier: 0, entries: [], live: [], checkOutput: [] };
}

export function hasCard({ entries }: Chat, card: Card): boolean {
  return entries.some((entry) => entry.kind === "card" && entry.card === card);
}

/** Whether the conversation shows what this agent streams. */
export function isInChat(agent: string): boolean {
  return agent === PLANNER || agent === ENGINE;
}

export function streamToChat(chat: Chat, streamed: Streamed): void {
  if (streamed.agent === PLANNER) addStreamed(chat.live, streamed);
  if (streamed.agent === ENGINE) addStreamed(chat.checkOutput, streamed);
}

function moveCardToEnd(chat: Chat, card: Card, seq: number): void {
  chat.entries = chat.entries.filter((entry) => entry.kind !== "card" || entry.card !== card);
  chat.entries.push({ kind: "card", seq, card });
}

function addReply({ entries }: Chat, text: string, seq: number): void {
  const last = entries.at(-1);
  const isRepeated = last?.kind === "reply" && last.text === text.trim();
  if (text.trim() && !isRepeated) entries.push({ kind: "reply", seq, text: text.trim() });
}

function startStep({ entries }: Chat, { call, name, label, seq }: EventOf<"call_started">): void {
  if (SHOWN_OTHERWISE.includes(name)) return;
  const step: ChatStep = { call, name, label, outcome: "running" };
  const last = entries.at(-1);
  if (last?.kind !== "steps") {
    entries.push({ kind: "steps", seq, count: 1, steps: [step] });
    return;
  }
  last.count++;
  last.steps = [...last.steps, step].slice(-STEPS_KEPT);
}

function finishStep({ entries }: Chat, { result }: EventOf<"call_finished">): void {
  const step = entries.findLast((entry) => entry.kind === "steps")?.steps.findLast(({ call }) => call === result.call);
  if (step) step.outcome = result.failed ? "failed" : "done";
}

function addStageCards(chat: Chat, { status, seq }: EventOf<"status_changed">): void {
  // Checks whose results are known already are passed over.
  if (status === "checking" || (status === "reviewing" && !hasCard(chat, "checks"))) {
    moveCardToEnd(chat, "proposal", seq);
    moveCardToEnd(chat, "checks", seq);
  }
  if (status === "reviewing") moveCardToEnd(chat, "review", seq);
}

function addEntries(chat: Chat, event: RunEvent): void {
  const { seq } = event;
  if ("agent" in event && event.agent !== PLANNER) return;
  switch (event.type) {
    case "message_sent":
      if (event.from === USER)
        chat.entries.push({ kind: "message", seq, to: event.to, text: event.text, at: event.at });
      if (event.to === USER) addReply(chat, event.text, seq);
      break;
    case "plan_returned":
      chat.entries.push({ kind: "feedback", seq, text: event.feedback });
      break;
    case "changes_requested": {
      const lines = event.comments.map(commentText);
      if (lines.length > 0) chat.entries.push({ kind: "feedback", seq, text: lines.join("\n") });
      break;
    }
    case "answered":
      if (event.answer !== null) chat.entries.push({ kind: "answered", seq, ask: event.id });
      break;
    case "model_called":
      addReply(chat, event.reply?.text ?? "", seq);
      break;
    case "request_answered":
    case "planner_replied":
      addReply(chat, event.text, seq);
      break;
    case "task_merged":
      if (event.task === PLANNER) addReply(chat, event.summary, seq);
      break;
    case "call_started":
      startStep(chat, event);
      break;
    case "call_finished":
      finishStep(chat, event);
      break;
    case "plan_proposed":
      if (event.by !== USER || !hasCard(chat, "plan")) moveCardToEnd(chat, "plan", seq);
      break;
    case "plan_approved":
    case "plan_restored":
      moveCardToEnd(chat, "plan", seq);
      break;
    case "status_changed":
      addStageCards(chat, event);
      break;
  }
}

function endStreams(chat: Chat, event: RunEvent): void {
  if (endsStream(event, ENGINE)) chat.checkOutput = [];
  if (event.type === "request_answered" || event.type === "planner_replied") chat.live = [];
  if (!endsStream(event, PLANNER)) return;
  // An answer is recorded a moment after the reply that holds it, and would blink in between.
  const keepsAnswer = event.type === "model_called" && event.reply !== undefined;
  chat.live = chat.live.filter(({ kind }) => keepsAnswer && kind === "answer");
}

/** Brings the chat up to date with the next event, in place. */
export function foldChat(chat: Chat, event: RunEvent): void {
  endStreams(chat, event);
  addEntries(chat, event);
  const excess = Math.max(chat.entries.length - ENTRIES_KEPT, 0);
  chat.entries.splice(0, excess);
  chat.earlier += excess;
}
