import * as z from "zod";
import { Image } from "../schema/conversation";
import { EventBody, RunStatus, Stamp, Streamed } from "../schema/events";
import { typed as message } from "../schema/parse";
import { Steer } from "../schema/steering";
import { CheckResult } from "../schema/verdicts";
import type { RunState } from "../state/state";
import { Timeline } from "../views/timeline";
import { Transcript } from "../views/transcript";

/** All that the webview can have the editor run, each under `crewboard.`. */
export const PanelCommand = z.enum([
  "stop",
  "resume",
  "reviewChanges",
  "acceptAll",
  "rejectAll",
  "undo",
  "requestChanges",
  "runChecks",
  "tryIt",
  "commitToBranch",
  "exportReport",
  "exportEvents",
  "runDemo",
  "chooseModel",
  "showLog",
]);
export type PanelCommand = z.infer<typeof PanelCommand>;

export const ToHost = z.discriminatedUnion("type", [
  message("ready", {}),
  /** `selection`: attach the editor's. `follow_up`: build on the run that is on show. */
  message("start", { request: z.string(), images: z.array(Image), selection: z.boolean(), follow_up: z.boolean() }),
  message("steer", { command: Steer }),
  message("command", { name: PanelCommand }),
  message("review", { path: z.string(), line: z.number().int().optional() }),
  message("take_fix", { finding: z.number().int() }),
  message("open_config", {}),
  message("open_run", { id: z.string() }),
  message("list_runs", {}),
  message("find_files", { query: z.string() }),
  /** Asks for an agent's transcript and what it streams from now on. Without an agent, that ends. */
  message("watch", { agent: z.string().optional(), until: z.number().int().positive().optional() }),
  message("load_timeline", {}),
]);
export type ToHost = z.infer<typeof ToHost>;

/** The host answers each with `done` and the same ticket, after the events that it led to. */
export const Envelope = z.object({ ticket: z.number(), message: z.unknown() });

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

export const PastRun = z.object({
  id: z.string(),
  request: z.string(),
  status: RunStatus,
  started_at: z.number(),
  cost_usd: z.number().nullable(),
});
export type PastRun = z.infer<typeof PastRun>;

/** The state was folded from events that were validated, so only its outline is checked again. */
const Outline = z.object({ id: z.string(), seq: z.number(), status: RunStatus, tasks: z.array(z.unknown()) });
const State = z.custom<RunState>((value) => Outline.safeParse(value).success);

export const Delta = z.union([z.object({ event: EventBody, stamp: Stamp }), z.object({ streamed: Streamed })]);
export type Delta = z.infer<typeof Delta>;

export const ToPanel = z.discriminatedUnion("type", [
  message("run", { state: State.optional(), driver: Driver }),
  message("deltas", { deltas: z.array(Delta), driver: Driver }),
  message("changes", { changes: Changes.optional() }),
  message("transcript", { transcript: Transcript }),
  message("timeline", { timeline: Timeline }),
  message("runs", { runs: z.array(PastRun) }),
  message("files", { query: z.string(), paths: z.array(z.string()) }),
  /** `selection` names the editor's, as in `app.js:4-9`. */
  message("editor", { selection: z.string().optional(), problems: count }),
  message("compose", { text: z.string() }),
  message("done", { ticket: z.number(), ok: z.boolean() }),
]);
export type ToPanel = z.infer<typeof ToPanel>;

/** Stands in a request between what the user typed and what the editor attached to it. */
export const ATTACHED = "\n\nAttached from the editor:\n\n";

export function typedPart(request: string): string {
  return request.split(ATTACHED, 1)[0] ?? "";
}
