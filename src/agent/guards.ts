import { createHash } from "node:crypto";
import type { ToolCall } from "../run/schema/conversation";
import type { EventOf } from "../run/schema/events";
import type { Settings } from "../run/schema/settings";
import type { Stop } from "../run/schema/stops";

/** What the guards remember of one call. */
export interface Trace {
  tool: string;
  /** Equal for calls that are nearly the same and had the same result. */
  hash: string;
  failed: boolean;
  broke: boolean;
  nonzero: boolean;
  changed: boolean;
}

/** The calls of one reply. */
export type Step = Trace[];

const REPEATS = { warn: 3, stop: 6 };
const IDLE_STEPS = { warn: 10, stop: 20 };
const SILENT_REPLIES = 4;
const LAST_STEPS = 10;
const WITHDRAWN_STEPS = 5;

const DURATIONS = /\d+(\.\d+)? ?m?s\b|duration_ms:? [\d.]+|\d\d:\d\d:\d\d(\.\d+)?/g;

export function hashCall({ name, input }: ToolCall, result: string): string {
  const words = Object.values(Object(input)).map((value) => JSON.stringify(value).toLowerCase().replace(/\P{L}/gu, ""));
  return createHash("sha1")
    .update(`${name}\0${words.sort().join("")}\0${result.replace(DURATIONS, "")}`)
    .digest("base64");
}

export function toTrace(call: ToolCall, { result, changed, broke, nonzero }: EventOf<"call_finished">): Trace {
  return {
    tool: call.name,
    hash: hashCall(call, result.text),
    failed: result.failed,
    broke: broke === true,
    nonzero: nonzero === true,
    changed: Boolean(changed?.length),
  };
}

/** In how many steps, since a file last changed, the model made a call like this one. */
export function timesSeen(steps: readonly Step[], hash: string): number {
  const since = steps.findLastIndex((step) => step.some(({ changed }) => changed));
  return steps.slice(since + 1).filter((step) => step.some((trace) => trace.hash === hash)).length;
}

function mostRepeated(steps: readonly Step[]): { tool: string; times: number } {
  const counts = (steps.at(-1) ?? []).map(({ tool, hash }) => ({ tool, times: timesSeen(steps, hash) }));
  return counts.reduce((most, next) => (next.times > most.times ? next : most), { tool: "", times: 0 });
}

/** How many of the last steps brought nothing new: each call failed, or did what an earlier one had done. */
function idleSteps(steps: readonly Step[]): number {
  const seen = new Set<string>();
  let idle = 0;
  for (const step of steps) {
    // Two edits of a file can be alike and still be progress, so changes are judged by the step limit alone.
    idle = step.some(({ failed, changed, hash }) => changed || (!failed && !seen.has(hash))) ? 0 : idle + 1;
    for (const { hash } of step) seen.add(hash);
  }
  return idle;
}

export function stopFor(conversation: { steps: readonly Step[]; ms: number }, settings: Settings): Stop | undefined {
  const { steps, ms } = conversation;
  const { tool, times } = mostRepeated(steps);
  if (times >= REPEATS.stop)
    return { name: "repeating", message: `The agent called ${tool} ${times} times with the same result.` };
  const silentReplies = steps.length - 1 - steps.findLastIndex((step) => step.length > 0);
  if (silentReplies >= SILENT_REPLIES)
    return { name: "no_progress", message: `The model replied ${SILENT_REPLIES} times in a row without using a tool.` };
  if (idleSteps(steps) >= IDLE_STEPS.stop)
    return { name: "no_progress", message: `The agent's last ${IDLE_STEPS.stop} steps brought nothing new.` };
  if (steps.length >= settings.max_steps)
    return { name: "step_limit", message: `The agent used all of its ${settings.max_steps} steps.` };
  if (ms >= settings.max_minutes * 60_000)
    return { name: "time_limit", message: `The agent worked for more than ${settings.max_minutes} minutes.` };
  return undefined;
}

/** What the model should hear about its last step, if anything. */
export function adviceFor(steps: readonly Step[], settings: Settings, closingTool: string): string | undefined {
  if (steps.at(-1)?.length === 0)
    return `A reply without a tool call ends nothing. Go on with your tools, and call ${closingTool} when the work is done.`;
  const { tool, times } = mostRepeated(steps);
  if (times >= REPEATS.warn)
    return `Warning: you have repeated this ${tool} call ${times} times with the same result. Try another way; you will be stopped at ${REPEATS.stop}.`;
  if (idleSteps(steps) === IDLE_STEPS.warn)
    return `Warning: your last ${IDLE_STEPS.warn} steps brought nothing new. Change your approach, or call ${closingTool} and say what is in the way.`;
  if (steps.length > 0 && settings.max_steps - steps.length === LAST_STEPS)
    return `You have ${LAST_STEPS} steps left. Bring the work to a close and call ${closingTool}.`;
  return undefined;
}

/** For how many more steps a tool is withdrawn, because its own machinery failed twice running. */
export function withdrawnFor(steps: readonly Step[], tool: string): number {
  const uses = steps.flatMap((step, at) =>
    step.filter((trace) => trace.tool === tool).map((trace) => ({ ...trace, at })),
  );
  const last = uses.findLastIndex(({ broke }) => broke);
  const first = uses[last - 1];
  const second = uses[last];
  return first?.broke && second ? Math.max(0, second.at + 1 + WITHDRAWN_STEPS - steps.length) : 0;
}
