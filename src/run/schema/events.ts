import * as z from "zod";
import { AgentIdentity } from "./agents";
import { Ask } from "./asks";
import { Image, Reply, ToolResult, ToolSpec, Turn, Usage } from "./conversation";
import { typed as event } from "./parse";
import { Commands, Plan, RoleCard, TaskSpec } from "./plan";
import { Probe, ProbedApp, ProbeReport, ProbeRun } from "./probes";
import { Choice, DroppedHunk, FileWrite, Restored, Version } from "./revision";
import { Settings } from "./settings";
import { Stop } from "./stops";
import { CheckResult, CheckRun, Comment, Finding, Flag, Review, Rewrite, Trial } from "./verdicts";

export const RunStatus = z.enum([
  "planning",
  "awaiting_approval",
  "building",
  "checking",
  "reviewing",
  "ready",
  "paused",
  "needs_attention",
  "failed",
  "cancelled",
]);
export type RunStatus = z.infer<typeof RunStatus>;

/** Why a task runs again, or why the integrator runs at all. */
export const Cause = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("retry"), stop: Stop }),
  z.object({ kind: z.literal("contract"), keys: z.array(z.string()) }),
  z.object({
    kind: z.literal("checks"),
    results: z.array(CheckResult).default([]),
    before: z.array(CheckResult).default([]),
    /** The probes that failed, without their screenshots. */
    probes: ProbeReport.optional(),
  }),
  z.object({ kind: z.literal("findings"), findings: z.array(Finding) }),
  z.object({ kind: z.literal("comments"), comments: z.array(Comment) }),
  z.object({ kind: z.literal("instruction"), text: z.string() }),
]);
export type Cause = z.infer<typeof Cause>;

/** The run that this one follows. */
export const Earlier = z.object({
  run: z.string(),
  request: z.string(),
  summary: z.string(),
  accepted: z.array(z.string()),
  /** What its checks and its review came to, and what a team built. */
  outcome: z.string().optional(),
  /** The latest of the requests that came before that run's, oldest first. */
  requests: z.array(z.string()).optional(),
  /** The setup and checks that the conversation last used. */
  commands: Commands.optional(),
});
export type Earlier = z.infer<typeof Earlier>;

/** What a run is for, if not to build. `ref` is where the user's changes begin; by default, at their last commit. */
export const Purpose = z.object({ kind: z.enum(["plan", "critique"]), ref: z.string().optional() });
export type Purpose = z.infer<typeof Purpose>;

/** Several runs of one request, this one among them, and the files that they all start from. */
export const Attempts = z.object({
  runs: z.array(z.string()),
  snapshot: z.object({ version: Version, withheld: z.array(z.string()), oversized: z.array(z.string()) }),
});
export type Attempts = z.infer<typeof Attempts>;

/** What a task has written so far, as a commit, and the files in it that are its own work. */
export const Draft = z.object({ commit: z.string(), files: z.array(z.string()) });
export type Draft = z.infer<typeof Draft>;

/** What a reviewer has before it, besides the files. */
export const ShownWork = Version.extend({
  /** Of the probes. */
  edition: z.number(),
  /** How many messages and answers. */
  said: z.number(),
  /** The checks and the probes had not ended yet. */
  lacks_evidence: z.boolean().optional(),
});
export type ShownWork = z.infer<typeof ShownWork>;

export const KeyVersion = z.object({ key: z.string(), version: z.number() });
export type KeyVersion = z.infer<typeof KeyVersion>;

export const FinishRefusal = z.enum(["verify", "strays", "dropped", "unchanged", "conflict", "unproposed"]);
export type FinishRefusal = z.infer<typeof FinishRefusal>;

const text = z.string();
const texts = z.array(text);
/** `planner`, `reviewer`, `integrator` or a task's id. */
const agent = text;
const task = text;
/** How long a job took. */
const ms = z.number().optional();

const RUN_EVENTS = [
  event("run_started", {
    run: text,
    folder: text,
    /** For a monorepo's package. The run's commits then hold the whole repository. */
    prefix: text.optional(),
    request: text,
    images: z.array(Image),
    settings: Settings,
    roles: z.array(RoleCard),
    after: Earlier.optional(),
    purpose: Purpose.optional(),
    /** A host's own name for the conversation that this run starts. */
    session: text.optional(),
    attempts: Attempts.optional(),
  }),
  /** With `retry`, whatever failed gets another go, and the limits on rounds start again. */
  event("run_resumed", { settings: Settings, roles: z.array(RoleCard), retry: z.boolean() }),
  event("settings_changed", { settings: Settings }),
  /** The project's config names other commands than it did when it was last read. */
  event("commands_configured", { commands: Commands }),
  /** Nothing new may start. The run pauses once the steps that are under way have been recorded. */
  event("run_halted", { stop: Stop }),
  event("status_changed", { status: RunStatus, stop: Stop.optional() }),
  event("snapshot_requested", {}),
  /** `withheld` are secret files, `oversized` those past the limit. `head` is `base` plus the hunks carried over. */
  event("snapshot_taken", {
    base: Version,
    head: Version,
    withheld: texts,
    oversized: texts,
    dropped: z.array(DroppedHunk),
    /** The part of `head` that is the last turn's proposal, for as long as that one is open to decisions. */
    carried: Version.optional(),
    /** The files that differ from the head before, which may be the last turn's. */
    changed: texts.optional(),
  }),
  /** `forwarded` are the indexes of the user's messages that reached nobody else. */
  event("planner_woke", { forwarded: z.array(z.number()) }),
  /** The planner answers a message, and the run goes on. */
  event("planner_replied", { text }),
  /** What a change of the planner's own would be checked with, unless it names something else. */
  event("planner_expects", { commands: Commands }),
  /** The planner's own change becomes the task `planner`, which needs no plan and no approval. */
  event("planner_took_task", { commands: Commands }),
  /** What the planner wrote before its plan is now in the head. */
  event("skeleton_merged", { head: Version, files: texts }),
  event("plan_proposed", { plan: Plan, by: text }),
  event("plan_approved", { by: text }),
  event("plan_returned", { feedback: text }),
  /** A discarded plan awaits approval again. */
  event("plan_restored", {}),
  event("request_answered", { text }),
  event("contracts_written", { head: Version, versions: z.array(KeyVersion) }),
  /** These two tell how the checks are getting on. Only `checks_ran` counts as their result. */
  event("check_started", { tree: text, command: text }),
  event("check_finished", { tree: text, result: CheckResult }),
  event("checks_ran", { ...CheckRun.shape, setup_ms: ms, ms }),
  /** The head's tests were run on the base, to see which of them fail without the change. */
  event("tests_tried", { ...Trial.shape, ms }),
  /** A probe replaces the one of its name. */
  event("probes_changed", { by: text, app: ProbedApp, probes: z.array(Probe), removed: texts }),
  event("probes_ran", { ...ProbeRun.shape, ms }),
  /** What the setup or the checks changed is now in the head, which is checked again. */
  event("rewrites_adopted", { head: Version, rewrites: z.array(Rewrite) }),
  event("changes_flagged", { tree: text, flags: z.array(Flag) }),
  event("review_submitted", { tree: text, review: Review }),
  /** The planner or the reviewer gave up. */
  event("stage_failed", { agent, stop: Stop }),
  event("asked", { ask: Ask }),
  /** Null: nobody was there, or the ask lapsed. `feedback`: the words are the user's own, whatever option they spell. */
  event("answered", { id: text, answer: text.nullable(), feedback: z.boolean().optional() }),
  event("host_allowed", { host: text }),
  event("noticed", { text }),
] as const;

const TASK_EVENTS = [
  event("task_added", { spec: TaskSpec, by: text }),
  event("task_started", { task }),
  event("task_slept", { task, on: z.enum(["task", "draft", "ask"]), id: text }),
  event("task_woke", { task }),
  event("scope_granted", { task, globs: texts }),
  event("draft_shared", { task, ...Draft.shape }),
  /** A source with no `commit` had ended, so what it merged was taken. */
  event("drafts_taken", { task, sources: z.array(Draft.partial().extend({ task })) }),
  /** The task hands in its work, which the engine then merges or returns. */
  event("candidate_submitted", { task, commit: text, summary: text }),
  event("candidate_returned", { task }),
  event("task_merged", { task, summary: text, files: texts, head: Version }),
  event("task_failed", { task, stop: Stop }),
  /** `waived`: the user skipped it, and its dependents go on without it. `dropped`: it has left the plan. */
  event("task_skipped", { task, waived: z.boolean(), dropped: z.boolean().optional() }),
  event("task_cancelled", { task }),
  event("task_reopened", { task, cause: Cause.optional() }),
  event("partial_kept", { task, commit: text, files: texts }),
  event("partial_wanted", { task }),
  event("partial_taken", { task, head: Version }),
] as const;

const BOARD_EVENTS = [
  event("board_written", { key: text, value: text, author: text, image: Image.optional() }),
  event("board_read", { agent, ...KeyVersion.shape }),
  event("message_sent", { from: text, to: text, text }),
  event("note_remembered", { agent, note: text }),
] as const;

const AGENT_EVENTS = [
  /** `job` names one pass of an agent. A compaction starts a second conversation in the same job. */
  event("conversation_started", {
    agent,
    identity: AgentIdentity.optional(),
    job: text,
    role: text,
    system: text,
    tools: z.array(ToolSpec),
    /** What was said before, such as in earlier turns, so that this journal needs no other. */
    history: z.array(Turn).optional(),
    history_tokens: z.number().optional(),
    /** The history is another agent's, and others start from it too. */
    forked: z.boolean().optional(),
  }),
  /** The agent's conversation goes on in a new job, with fresh limits. */
  event("conversation_continued", { agent, identity: AgentIdentity, job: text }),
  /** `heard` and `seen` say which messages, by index, and which board entries the text delivers. */
  event("prompted", {
    agent,
    text,
    images: z.array(Image).optional(),
    heard: z.array(z.number()).optional(),
    seen: z.array(KeyVersion).optional(),
    shown: ShownWork.optional(),
  }),
  /** Without a `reply`, the call was paid for but gave nothing to keep in the conversation. */
  event("model_called", {
    agent,
    role: text,
    model: text,
    ms: z.number(),
    usage: Usage,
    cost_usd: z.number().nullable(),
    reply: Reply.optional(),
  }),
  event("model_retrying", { agent, reason: text, wait_ms: z.number() }),
  event("call_started", { agent, call: text, name: text, label: text }),
  /** The call is about to do what cannot be done twice. After a crash its tool gets `memo` back. */
  event("call_marked", { agent, call: text, memo: text }),
  /** `changed` lists the files that it wrote. `broke` says that the tool failed, and not the model's use of it. */
  event("call_finished", {
    agent,
    ms: z.number(),
    result: ToolResult,
    changed: texts.optional(),
    broke: z.boolean().optional(),
    /** Its command exited with another code than 0. */
    nonzero: z.boolean().optional(),
  }),
  event("finish_refused", { task, reason: FinishRefusal, files: texts }),
] as const;

const PROPOSAL_EVENTS = [
  /** Recorded before any of `writes` is made; `files_written` follows when all are. */
  event("hunks_decided", { revision: z.number(), ...Choice.shape, writes: z.array(FileWrite) }),
  /** `base` is given when work that an earlier revision applied is taken back, and so has to be proposed again. */
  event("decisions_undone", {
    decisions: z.array(z.number()),
    writes: z.array(FileWrite),
    base: Version.optional(),
    restored: Restored.optional(),
  }),
  /** Without `kept`, the writes were rolled back, and the decision or undo before them never happened. */
  event("files_written", { kept: z.boolean() }),
  event("changes_requested", { comments: z.array(Comment) }),
] as const;

export const EventBody = z.discriminatedUnion("type", [
  ...RUN_EVENTS,
  ...TASK_EVENTS,
  ...BOARD_EVENTS,
  ...AGENT_EVENTS,
  ...PROPOSAL_EVENTS,
]);
export type EventBody = z.infer<typeof EventBody>;

/** `seq` counts from 1, and `at` is milliseconds since 1970. */
export const Stamp = z.object({ seq: z.number(), at: z.number() });
export type RunEvent = EventBody & z.infer<typeof Stamp>;
export type EventOf<Type extends RunEvent["type"]> = Extract<RunEvent, { type: Type }>;

/** Text on its way from a model or a command. It is shown, but only the finished step is journalled. */
export const Streamed = z.object({ agent, kind: z.enum(["text", "thinking", "output", "answer"]), text });
export type Streamed = z.infer<typeof Streamed>;
