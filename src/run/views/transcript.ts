import * as z from "zod";
import type { ToolCall } from "../schema/conversation";
import { type RunEvent, Streamed } from "../schema/events";
import { ENGINE, EVERYONE } from "../schema/plan";

/** A transcript holds one page of steps, so that neither the panel's memory nor its DOM grows with the run. */
export const PAGE_STEPS = 120;
const STEP_CHARACTERS = 12_000;

const Call = z.object({
  kind: z.literal("call"),
  call: z.string(),
  name: z.string(),
  label: z.string(),
  input: z.string(),
  /** The input is a diff: each line starts with `+`, `-` or a space. */
  edits: z.boolean(),
  started: z.boolean(),
  result: z.object({ text: z.string(), failed: z.boolean(), ms: z.number() }).optional(),
});
export type Call = z.infer<typeof Call>;

const Step = z.discriminatedUnion("kind", [
  Call,
  z.object({ kind: z.enum(["prompt", "thinking", "text", "notice"]), text: z.string() }),
  z.object({ kind: z.literal("message"), from: z.string(), text: z.string() }),
]);
export type Step = z.infer<typeof Step>;

export const Transcript = z.object({
  agent: z.string(),
  /** How many steps come before those that it holds. */
  earlier: z.number(),
  /** Set on an earlier page, which ends after this many steps and does not follow the run. */
  until: z.number().optional(),
  steps: z.array(Step),
  /** What has come of the step that is under way. */
  live: z.array(Streamed),
});
export type Transcript = z.infer<typeof Transcript>;

export function emptyTranscript(agent: string, until?: number): Transcript {
  return { agent, earlier: 0, until, steps: [], live: [] };
}

function clip(text: string): string {
  if (text.length <= STEP_CHARACTERS) return text;
  const half = STEP_CHARACTERS / 2;
  const clipped = `${text.slice(0, half)}\n[… ${text.length - STEP_CHARACTERS} characters not shown …]\n${text.slice(-half)}`;
  // A slice would keep the whole text alive.
  return structuredClone(clipped);
}

const splitLines = (text: string): string[] => (text ? text.replace(/\r?\n$/, "").split(/\r?\n/) : []);

/** The lines that both texts start or end with are context. */
function editAsDiff(before: string, after: string): string {
  const old = splitLines(before);
  const fresh = splitLines(after);
  const shorter = Math.min(old.length, fresh.length);
  let start = 0;
  let end = 0;
  while (start < shorter && old[start] === fresh[start]) start++;
  while (start + end < shorter && old.at(-1 - end) === fresh.at(-1 - end)) end++;
  const marked = (mark: string, lines: string[]): string[] => lines.map((line) => mark + line);
  return [
    ...marked(" ", old.slice(0, start)),
    ...marked("-", old.slice(start, old.length - end)),
    ...marked("+", fresh.slice(start, fresh.length - end)),
    ...marked(" ", old.slice(old.length - end)),
  ].join("\n");
}

const Edits = z.object({ edits: z.array(z.object({ old_text: z.string(), new_text: z.string() })) });
const Written = z.object({ content: z.string() });

function describeInput({ name, input }: ToolCall): Pick<Call, "input" | "edits"> {
  const edits = name === "edit_file" && Edits.safeParse(input).data?.edits;
  if (edits) {
    const diffs = edits.map(({ old_text, new_text }) => editAsDiff(old_text, new_text));
    return { input: clip(diffs.join("\n\n")), edits: true };
  }
  const written = name === "write_file" && Written.safeParse(input).data;
  if (written) return { input: clip(editAsDiff("", written.content)), edits: true };
  const plain = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value, null, 2));
  const fields = typeof input === "object" && input !== null ? Object.entries(input) : [["input", input ?? ""]];
  return { input: clip(fields.map(([field, value]) => `${field}: ${plain(value)}`).join("\n")), edits: false };
}

function toSteps(event: RunEvent, agent: string): Step[] {
  const said = (kind: "prompt" | "thinking" | "text" | "notice", text = ""): Step[] =>
    text.trim() ? [{ kind, text: clip(text) }] : [];
  if (event.type === "message_sent") {
    const heard = event.to === agent || (event.to === EVERYONE && event.from !== agent);
    return heard ? [{ kind: "message", from: event.from, text: event.text }] : [];
  }
  if (findSubject(event) !== agent) return [];
  if (event.type === "prompted") return said("prompt", event.text);
  if (event.type === "model_retrying") return said("notice", `Trying again: ${event.reason}`);
  if (event.type === "task_failed" || event.type === "stage_failed") return said("notice", event.stop.message);
  if (event.type === "task_reopened") return said("notice", "The task was reopened.");
  if (event.type === "task_cancelled") return said("notice", "The task was stopped.");
  if (event.type !== "model_called" || !event.reply) return [];
  const { thinking, text, calls } = event.reply;
  return [
    ...said("thinking", thinking),
    ...said("text", text),
    ...calls.map(
      (call): Step => ({
        kind: "call",
        call: call.id,
        name: call.name,
        label: call.name,
        started: false,
        ...describeInput(call),
      }),
    ),
  ];
}

/** The agent or task that an event is about. */
function findSubject(event: RunEvent): string | undefined {
  if ("task" in event) return event.task;
  return "agent" in event ? event.agent : undefined;
}

/** Steps are replaced and never changed, so a view can skip those that it has drawn. */
function changeCall({ steps }: Transcript, id: string, change: Partial<Call>): void {
  const index = steps.findLastIndex((step) => step.kind === "call" && step.call === id && !step.result);
  const step = steps[index];
  if (step?.kind === "call") steps[index] = { ...step, ...change };
}

/** Whether the event makes what was streamed for an agent obsolete. */
export function endsStream(event: RunEvent, agent: string): boolean {
  if (event.type === "run_resumed" || (event.type === "status_changed" && event.stop)) return true;
  if (agent === ENGINE) return event.type === "check_started" || event.type === "check_finished";
  const ends = ["model_called", "model_retrying", "call_finished", "task_failed", "task_cancelled", "task_skipped"];
  return ends.includes(event.type) && findSubject(event) === agent;
}

/** Adds streamed text in place, and keeps only the end of a long stream. */
export function addStreamed(live: Streamed[], streamed: Streamed): void {
  const known = live.find(({ kind }) => kind === streamed.kind);
  if (known) known.text = (known.text + streamed.text).slice(-STEP_CHARACTERS);
  else live.push({ ...streamed, text: streamed.text.slice(-STEP_CHARACTERS) });
}

/** Brings the transcript up to date with the next event, in place. */
export function foldTranscript(transcript: Transcript, event: RunEvent): void {
  const { agent, steps, until = Number.POSITIVE_INFINITY } = transcript;
  if (endsStream(event, agent)) transcript.live = [];
  if (event.type === "call_started" && event.agent === agent)
    changeCall(transcript, event.call, { label: event.label, started: true });
  if (event.type === "call_finished" && event.agent === agent) {
    const { call, text, failed } = event.result;
    changeCall(transcript, call, { result: { text: clip(text), failed, ms: event.ms } });
  }
  const room = until - transcript.earlier - steps.length;
  if (room <= 0) return;
  steps.push(...toSteps(event, agent).slice(0, room));
  transcript.earlier += steps.splice(0, steps.length - PAGE_STEPS).length;
}
