import * as z from "zod";
import { PLANNER, REVIEWER } from "../schema/agents";
import type { RunEvent } from "../schema/events";
import { ENGINE } from "../schema/plan";
import { isActive } from "../state/queries";

// Times here are milliseconds on the run's own clock. It stands still while the run is stopped or awaits approval,
// so that a night's pause does not squeeze the work into a sliver.

export const Activity = z.enum(["model", "tool", "waiting"]);
export type Activity = z.infer<typeof Activity>;

const Begun = z.object({ activity: Activity, from: z.number() });
const Span = Begun.extend({ to: z.number() });
type Span = z.infer<typeof Span>;

/** One agent's time, in spans that are in order and never overlap. The checks have the lane of `ENGINE`. */
const Lane = z.object({ agent: z.string(), spans: z.array(Span), open: Begun.optional(), ask: z.string().optional() });
export type Lane = z.infer<typeof Lane>;

export const Timeline = z.object({
  lanes: z.array(Lane),
  /** The time of the latest event. */
  length: z.number(),
  running: z.boolean(),
  /** Each time that the clock was set going, with the wall clock's time then. */
  starts: z.array(z.object({ time: z.number(), at: z.number() })),
  /** The tasks of the latest plan, which wait from the moment that it is approved. */
  planned: z.array(z.string()),
});
export type Timeline = z.infer<typeof Timeline>;

export function emptyTimeline(): Timeline {
  return { lanes: [], length: 0, running: false, starts: [], planned: [] };
}

/** The run's clock at a wall time that is no earlier than its latest event. */
export function runTime({ running, starts, length }: Timeline, at: number): number {
  const start = starts.at(-1);
  return running && start ? Math.max(length, start.time + at - start.at) : length;
}

export function wallTime({ starts }: Timeline, time: number): number {
  const start = starts.findLast((candidate) => candidate.time <= time);
  return start ? start.at + time - start.time : 0;
}

function ensureLane(timeline: Timeline, agent: string): Lane {
  const known = timeline.lanes.find((lane) => lane.agent === agent);
  if (known) return known;
  const lane: Lane = { agent, spans: [] };
  timeline.lanes.push(lane);
  return lane;
}

/** Ends what the lane was doing, and begins `activity` if there is one. */
function switchActivity(lane: Lane, time: number, activity?: Activity): void {
  const { open } = lane;
  if (open && open.activity === activity) return;
  const now = Math.max(time, open?.from ?? lane.spans.at(-1)?.to ?? 0);
  if (open && now > open.from) lane.spans.push({ ...open, to: now });
  lane.open = activity && { activity, from: now };
}

/** Records work that is only known once it has ended. */
function addEndedSpan(lane: Lane, now: number, activity: Activity, ms: number): void {
  switchActivity(lane, now - ms, activity);
  switchActivity(lane, now);
}

function setClock(timeline: Timeline, running: boolean, at: number): void {
  for (const lane of timeline.lanes) if (timeline.running) switchActivity(lane, timeline.length);
  if (running) timeline.starts.push({ time: timeline.length, at });
  timeline.running = running;
}

/** Brings the timeline up to date with the next event, in place. */
export function foldTimeline(timeline: Timeline, event: RunEvent): void {
  // After a crash the clock was never stopped. It ran until the last event before this one.
  if (event.type === "run_resumed" && timeline.running) setClock(timeline, true, event.at);
  timeline.length = runTime(timeline, event.at);
  const now = timeline.length;
  const become = (agent: string, activity?: Activity): void =>
    switchActivity(ensureLane(timeline, agent), now, activity);
  switch (event.type) {
    case "run_started":
      setClock(timeline, true, event.at);
      break;
    case "status_changed": {
      const running = isActive(event.status) && event.status !== "awaiting_approval";
      if (running !== timeline.running) setClock(timeline, running, event.at);
      if (event.status === "building" && timeline.lanes.some(({ agent }) => agent === REVIEWER)) become(REVIEWER);
      break;
    }
    case "plan_proposed":
      timeline.planned = event.plan.tasks.map(({ id }) => id);
      for (const lane of timeline.lanes) switchActivity(lane, now);
      break;
    case "plan_approved":
      for (const id of timeline.planned) become(id, "waiting");
      break;
    case "task_added":
      become(event.spec.id, "waiting");
      break;
    case "request_answered":
    case "planner_replied":
      become(PLANNER);
      break;
    case "review_submitted":
      become(REVIEWER);
      break;
    case "checks_ran": {
      const ms = event.results.reduce((sum, result) => sum + result.ms, event.setup_ms ?? 0);
      if (timeline.running) addEndedSpan(ensureLane(timeline, ENGINE), now, "tool", ms);
      break;
    }
    case "asked": {
      const lane = timeline.lanes.find(({ agent, open }) => agent === event.ask.agent && open);
      if (!lane) break;
      lane.ask = event.ask.id;
      switchActivity(lane, now, "waiting");
      break;
    }
    case "answered":
      for (const lane of timeline.lanes) if (lane.ask === event.id && lane.open) switchActivity(lane, now, "tool");
      break;
    default:
      if ("agent" in event) foldStep(ensureLane(timeline, event.agent), now, event);
      else if ("task" in event && event.type in AFTER_TASK_EVENT) become(event.task, AFTER_TASK_EVENT[event.type]);
  }
}

const AFTER_TASK_EVENT: Partial<Record<RunEvent["type"], Activity | undefined>> = {
  task_started: "tool",
  task_slept: "waiting",
  task_woke: "tool",
  task_reopened: "waiting",
  task_merged: undefined,
  task_failed: undefined,
  task_skipped: undefined,
  task_cancelled: undefined,
};

function foldStep(lane: Lane, now: number, event: RunEvent): void {
  if (event.type === "prompted") switchActivity(lane, now, "model");
  else if (event.type === "model_retrying") switchActivity(lane, now, "waiting");
  else if (event.type === "model_called") addEndedSpan(lane, now, "model", event.ms);
  else if (event.type === "call_started") switchActivity(lane, now, "tool");
  else if (event.type === "stage_failed") switchActivity(lane, now);
  // A closing call's result follows the event that ended the agent's work, and begins nothing.
  else if (event.type === "call_finished" && lane.open && lane.open.activity !== "waiting") {
    lane.open.activity = "tool";
    switchActivity(lane, now, "model");
  }
}

export function buildTimeline(events: Iterable<RunEvent>): Timeline {
  const timeline = emptyTimeline();
  for (const event of events) foldTimeline(timeline, event);
  return timeline;
}

function listSpans({ spans, open }: Lane, length: number): Span[] {
  return open && open.from < length ? [...spans, { ...open, to: length }] : spans;
}

const noTime = (): Record<Activity, number> => ({ model: 0, tool: 0, waiting: 0 });

/** How long a lane spent on each activity, when the clock shows `length`. */
export function sumActivities(lane: Lane, length: number): Record<Activity, number> {
  const totals = noTime();
  for (const { activity, from, to } of listSpans(lane, length)) totals[activity] += to - from;
  return totals;
}

/** A lane cut into `count` equal cells, each with what took most of its time. That bounds any drawing of it. */
export function sampleCells(lane: Lane, length: number, count: number): (Activity | undefined)[] {
  const width = Math.max(length, 1) / count;
  const cells = Array.from({ length: count }, noTime);
  for (const { activity, from, to } of listSpans(lane, length)) {
    for (let index = Math.floor(from / width); index * width < to; index++) {
      const cell = cells[index];
      if (cell) cell[activity] += Math.min(to, (index + 1) * width) - Math.max(from, index * width);
    }
  }
  return cells.map((cell) => {
    const most = Activity.options.reduce((best, activity) => (cell[activity] > cell[best] ? activity : best));
    return cell[most] > 0 ? most : undefined;
  });
}
