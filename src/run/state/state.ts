import type { AgentIdentity } from "../schema/agents";
import type { Ask } from "../schema/asks";
import type { Image, Usage } from "../schema/conversation";
import type {
  Attempts,
  Cause,
  Draft,
  Earlier,
  FinishRefusal,
  KeyVersion,
  Purpose,
  RunStatus,
  ShownWork,
} from "../schema/events";
import type { Commands, Plan, RoleCard, TaskSpec } from "../schema/plan";
import type { Probe, ProbedApp, ProbeRun } from "../schema/probes";
import type { Decision, DroppedHunk, PendingWrites, Revision, SentComment, Version } from "../schema/revision";
import type { Settings } from "../schema/settings";
import type { Stop } from "../schema/stops";
import type { CheckResult, CheckRun, Comment, Flag, Review, Rewrite, Trial } from "../schema/verdicts";

// The state is plain JSON, so that it can be posted to the panel. It holds lists and no records,
// because ids and keys come from models, and `constructor` is a fine name for a task.

export type TaskStatus = "pending" | "running" | "done" | "failed" | "skipped" | "cancelled";

export interface TaskState {
  /** Its `owns` includes what was granted later. */
  spec: TaskSpec;
  /** Who put it in the plan. */
  author?: string;
  status: TaskStatus;
  /** How often it has been started. */
  pass: number;
  /** Failed attempts since it was last opened. After one, it runs on the fallback model. */
  failures: number;
  causes: Cause[];
  /** Set while it runs but holds no slot. */
  asleep?: { on: "task" | "draft" | "ask"; id: string };
  /** What it last shared in this pass, for other tasks to run their code against. */
  draft?: Draft;
  /** The drafts of other tasks that it has taken in this pass, oldest first, each with its author's pass. */
  taken: (Draft & { task: string; pass: number })[];
  /** The work that it has handed in, until that is merged or returned. */
  candidate?: { seq: number; commit: string; summary: string };
  /** Some work of it is in the head, whatever became of it since. */
  merged: boolean;
  /** The pass that last ended in a merge, and what its copy held then. */
  lastMerge?: { pass: number; commit: string };
  waived: boolean;
  /** The planner took it out of the plan, so the run can be ready without it. */
  dropped?: boolean;
  summary?: string;
  stop?: Stop;
  /** What an attempt that did not finish had written. */
  partial?: { commit: string; files: string[]; status: "kept" | "wanted" | "taken" };
}

export interface AgentState {
  id: string;
  identity: AgentIdentity;
  role: string;
  /** The job of its latest conversation. */
  job?: string;
  model?: string;
  /** What it is doing now, for people. */
  doing?: string;
  replies: number;
  /** Time in the model and in tools. */
  ms: number;
  /** Whether a call of its present pass has finished. */
  acted: boolean;
  /** What `finish` has objected to in its present pass. */
  refusals: { reason: FinishRefusal; files: string[] }[];
  /** Files that its tools wrote, or that it merged. */
  touched: string[];
  /** The board entries that it follows, each at the last version that it was shown. */
  seen: KeyVersion[];
  /** Indexes of the messages that it has been shown. */
  heard: number[];
}

export interface BoardEntry {
  key: string;
  contract: boolean;
  path?: string;
  /** Oldest first: version n is at n - 1. */
  history: { value: string; author: string; at: number; image?: Image }[];
}

export interface Message {
  from: string;
  to: string;
  text: string;
  at: number;
  /** The agents whose model has answered a request that held it. */
  readBy: string[];
  /** It reached nobody, and so goes to the planner. */
  forwarded?: boolean;
}

interface PlannerState {
  /** Whether it has work: the request, a returned plan, findings or a message. */
  awake: boolean;
  /** How often it has been woken. Its limits count for each round. */
  round: number;
  /** How often it has handed in its work. Each time, its copy is given up. */
  handIns: number;
  /** Whether its tools have written a file in that copy. */
  hasEdits: boolean;
}

interface Probing {
  app?: ProbedApp;
  /** `failed`: it has failed on a head. */
  probes: (Probe & { author: string; failed?: boolean })[];
  edition: number;
  /** Those that were rewritten or removed after they had failed, or by another agent than their author. */
  altered: string[];
  runs: ProbeRun[];
}

export interface Spend {
  agent: string;
  role: string;
  model: string;
  calls: number;
  usage: Usage;
  /** Null where the price is unknown. */
  cost_usd: number | null;
}

export interface RunState {
  id: string;
  folder: string;
  /** The way to the folder from the top of its monorepo, or empty. */
  prefix: string;
  request: string;
  after?: Earlier;
  purpose?: Purpose;
  session?: string;
  attempts?: Attempts;
  settings: Settings;
  roles: RoleCard[];
  seq: number;
  startedAt: number;
  updatedAt: number;
  status: RunStatus;
  /** Why it is not going on or not ready. */
  stop?: Stop;
  halt?: Stop;

  base?: Version;
  head?: Version;
  carried?: Version;
  /** How many have been taken. */
  snapshots: number;
  wantsSnapshot: boolean;
  /** The user has decided something since the snapshot, so any further work needs a new one. */
  decidedSinceSnapshot: boolean;
  withheld: string[];
  oversized: string[];
  dropped: DroppedHunk[];
  /** Files that snapshots found changed, of which the planner has not been told. */
  changedFiles: string[];

  planner: PlannerState;
  /** The files that the planner wrote before its plan. */
  skeleton: string[];
  plan?: Plan;
  /** The planner, or the user who wrote or edited it. */
  planAuthor?: string;
  /** What the project's config said when it was last read. */
  configured: Commands;
  /** Until there is a plan: the checks that the planner's own change would get, which can begin on the base. */
  expected?: Commands;
  planStage: "drafting" | "proposed" | "approved";
  /** Unset again once the config has changed the commands that were approved. */
  approvedBy?: string;
  /** What the user said to each plan that they sent back. */
  planFeedback: string[];
  /** The reply to a request that was only a question. */
  answer?: string;
  answeredAt?: number;
  /** Set while the planner or the reviewer has given up. */
  stageFailure?: Stop;
  /** Goes up whenever the reviewer has to start afresh. */
  epoch: number;

  tasks: TaskState[];
  /** Runs like a task, but is no part of the plan. It counts as done until it is needed. */
  integrator: TaskState;
  /** For each changed file, the task that wrote it last. */
  authors: { path: string; task: string }[];
  agents: AgentState[];
  spend: Spend[];

  board: BoardEntry[];
  /** The version of each contract file in the head. */
  contractsInHead: KeyVersion[];
  messages: Message[];
  asks: (Ask & { answer?: string | null; feedback?: boolean })[];
  allowedHosts: string[];
  notices: string[];
  /** The notes that join the project's memory when something of the latest revision is applied. */
  remembered: string[];

  /** Set while checks run: those that have ended, and the setup or the checks that are running, oldest first. */
  checking?: { tree: string; results: CheckResult[]; running: string[] };
  checkRuns: CheckRun[];
  trials: Trial[];
  probing: Probing;
  /** What the setup and the checks have added to the proposal since a task last merged. */
  rewrites: Rewrite[];
  /** The failing trees, each with its edition of the probes, that were sent back since the limits were last reset. */
  repairs: { task: string; tree: string; edition: number }[];
  flags: Flag[];
  /** `routed`: its blocking findings have gone to their tasks. */
  reviews: (Review & { tree: string; stale: boolean; routed?: boolean })[];
  /** The job of a review that began early, and that goes on while the tasks finish or repair what it is about. */
  lastingReview?: string;
  shownToReviewer?: ShownWork;
  /** Reviews since the limits were last reset. */
  reviewRounds: number;
  /** The user's requests for changes. Those in `unrouted` have not reached a task yet. */
  comments: SentComment[];
  unrouted: Comment[];

  revisions: Revision[];
  /** Those that stand, oldest first. */
  decisions: Decision[];
  /** Set between the record of a decision or an undo and the record that its files were written. */
  writing?: PendingWrites;
}
