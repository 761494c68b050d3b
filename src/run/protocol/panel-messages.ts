import * as z from "zod";
import { PLANNER } from "../schema/agents";
import { Image } from "../schema/conversation";
import { EventBody, RunStatus, Stamp, Streamed } from "../schema/events";
import { typed as message } from "../schema/parse";
import type { Plan } from "../schema/plan";
import { Steer } from "../schema/steering";
import { CheckResult } from "../schema/verdicts";
import type { RunState } from "../state/state";
import { Chat } from "../views/chat";
import { Phase } from "../views/phase";
import { Timeline } from "../views/timeline";
import { Transcript } from "../views/transcript";
import { TurnSummary } from "../views/turn";

/** All that the webview can have the editor run, each under `crewboard.`. */
export const PanelCommand = z.enum([
  "approvePlan",
  "stop",
  "resume",
  "reviewChanges",
  "acceptAll",
  "rejectAll",
  "undo",
  "runChecks",
  "tryIt",
  "commitToBranch",
  "exportReport",
  "exportEvents",
  "runDemo",
  "reviewMyChanges",
  "setApiKey",
  "chooseModel",
  "showLog",
]);
export type PanelCommand = z.infer<typeof PanelCommand>;

/** A plan that is being edited need not be valid, so only its outline is checked. */
const PlanOutline = z.object({ tasks: z.array(z.unknown()), contracts: z.array(z.unknown()) });
const PlanDraft = z.custom<Plan>((value) => PlanOutline.safeParse(value).success);

/** Whom a message is for. */
const Recipient = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal(PLANNER) }),
  z.object({ kind: z.literal("agent"), run: z.string(), agent: z.string() }),
  z.object({ kind: z.literal("question"), run: z.string(), agent: z.string(), ask: z.string() }),
]);
export type Recipient = z.infer<typeof Recipient>;

const MessageDraft = z.object({
  /** The id of its conversation, or another name for one that has not begun. */
  key: z.string(),
  text: z.string(),
  /** Fixed with the first character, and from then on changed only by the user. */
  to: Recipient.optional(),
});
export type MessageDraft = z.infer<typeof MessageDraft>;

export const ToHost = z.discriminatedUnion("type", [
  message("ready", {}),
  /** To the planner of the run on show, or with `is_new` of a new conversation. `selection` attaches the editor's. */
  message("send", {
    text: z.string(),
    images: z.array(Image),
    selection: z.boolean(),
    is_new: z.boolean(),
    /** Asks the user which attempts to make at it. */
    attempts: z.boolean().optional(),
  }),
  message("draft_message", { draft: MessageDraft }),
  /** Without a plan, the edits are dropped. */
  message("draft_plan", { plan: PlanDraft.optional() }),
  message("save_plan", {}),
  message("steer", { command: Steer }),
  message("command", { name: PanelCommand }),
  message("review", { path: z.string(), line: z.number().int().optional() }),
  message("take_fix", { finding: z.number().int() }),
  message("open_config", {}),
  message("open_screenshot", { file: z.string().regex(/^[\w-]+\.jpg$/) }),
  message("open_conversation", { id: z.string() }),
  message("open_attempt", { id: z.string() }),
  message("list_conversations", {}),
  message("find_files", { query: z.string() }),
  /** Asks for an agent's transcript and what it streams from now on. Without an agent, that ends. */
  message("watch", { agent: z.string().optional(), until: z.number().int().positive().optional() }),
  message("load_timeline", {}),
]);
export type ToHost = z.infer<typeof ToHost>;

/** The host answers each with `done` and the same ticket, after the events that it led to. */
export const Envelope = z.object({
  ticket: z.number(),
  /** The run that the panel showed. Nothing that was meant for it is done to another. */
  run: z.string().optional(),
  message: z.unknown(),
});

const Driver = z.enum(["here", "elsewhere", "nobody"]);
export type Driver = z.infer<typeof Driver>;

const count = z.number();

/** The proposal in figures. `files` may hold only the first of `file_count`. */
export const Changes = z.object({
  file_count: count,
  files: z.array(z.object({ path: z.string(), kind: z.string(), added: count, removed: count, undecided: count })),
  accepted: count,
  rejected: count,
  undecided: count,
  fixes: z.array(z.object({ finding: count, taken: z.boolean() })),
  /** For the proposal less what was rejected. Missing if the checks have not run on that. */
  chosen_checks: z.array(CheckResult).optional(),
  /** What the user would get is not the proposal as it was made, by their decisions or by other changes to the folder. */
  differs: z.boolean().optional(),
});
export type Changes = z.infer<typeof Changes>;

export const ConversationRow = z.object({
  /** That of its first turn. */
  id: z.string(),
  /** Its first request. */
  title: z.string(),
  phase: Phase,
  /** It waits for an answer, or has ended out of sight. */
  needs_user: z.boolean(),
  /** When its latest turn began. */
  at: z.number(),
  cost_usd: z.number().nullable(),
  /** The folder's name, where the list spans several. */
  folder: z.string().optional(),
});
export type ConversationRow = z.infer<typeof ConversationRow>;

/** One of several attempts at the request on show. */
export const AttemptRow = z.object({
  id: z.string(),
  title: z.string(),
  phase: Phase,
  detail: z.string(),
  cost_usd: z.number().nullable(),
  standing: z.enum(["Best", "Accepted"]).optional(),
});
export type AttemptRow = z.infer<typeof AttemptRow>;

/** The conversation that a run belongs to. */
export const History = z.object({ conversation: z.string(), earlier: z.array(TurnSummary) });
export type History = z.infer<typeof History>;

/** The state was folded from events that were validated, so only its outline is checked again. */
const Outline = z.object({ id: z.string(), seq: z.number(), status: RunStatus, tasks: z.array(z.unknown()) });
const State = z.custom<RunState>((value) => Outline.safeParse(value).success);

export const Delta = z.union([z.object({ event: EventBody, stamp: Stamp }), z.object({ streamed: Streamed })]);
export type Delta = z.infer<typeof Delta>;

export const ToPanel = z.discriminatedUnion("type", [
  message("run", { state: State.optional(), history: History.optional(), driver: Driver }),
  message("deltas", { deltas: z.array(Delta), driver: Driver }),
  /** `run` is the turn that made the proposal. A later turn that builds nothing leaves it open. */
  message("changes", { run: z.string().optional(), changes: Changes.optional() }),
  message("chat", { chat: Chat }),
  message("message_draft", { draft: MessageDraft }),
  message("plan_draft", { plan: PlanDraft.optional() }),
  message("transcript", { transcript: Transcript }),
  message("timeline", { timeline: Timeline }),
  message("conversations", { rows: z.array(ConversationRow) }),
  message("attempts", { rows: z.array(AttemptRow) }),
  message("files", { query: z.string(), paths: z.array(z.string()) }),
  /** `selection` names the editor's, as in `app.js:4-9`. `model` is what a new conversation would use. */
  message("editor", { selection: z.string().optional(), problems: count, model: z.string().optional() }),
  message("compose", { text: z.string() }),
  message("navigate", { to: z.enum(["list", "conversation"]) }),
  message("done", { ticket: z.number(), ok: z.boolean() }),
]);
export type ToPanel = z.infer<typeof ToPanel>;

/** Stands in a request between what the user typed and what the editor attached to it. */
export const ATTACHED = "\n\nAttached from the editor:\n\n";

export function typedPart(request: string): string {
  return request.split(ATTACHED, 1)[0] ?? "";
}
