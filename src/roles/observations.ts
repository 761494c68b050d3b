import * as z from "zod";
import { quoted } from "../board/quote";
import type { ToolCall, ToolResult, Turn } from "../run/schema/conversation";

// What the planner read and ran before its plan, which spares each worker from doing the same.

export interface Observation {
  tool: string;
  /** The path, the pattern or the command. */
  subject: string;
  text: string;
  /** Set if the text is all of this file. */
  wholeFile?: string;
}

const PASSED_ON = ["read_file", "search", "run_command"];
const Input = z.object({ path: z.string(), pattern: z.string(), command: z.string() }).partial();

function toObservation({ name, input }: ToolCall, { text, failed, images }: ToolResult): Observation | undefined {
  const { path, pattern, command } = Input.safeParse(input).data ?? {};
  const subject = command ?? pattern ?? path;
  if (!PASSED_ON.includes(name) || !subject || failed || images) return undefined;
  const isWhole = name === "read_file" && text.startsWith("1\t") && !/\n\[.*\]$/.test(text);
  return { tool: name, subject, text, wholeFile: isWhole ? path : undefined };
}

/** The latest that fit in `room` characters, of those since the planner last handed in a change or an answer. */
export function listObservations(turns: readonly Turn[], room: number): Observation[] {
  const results = new Map(
    turns.flatMap((turn) => (turn.role === "user" ? turn.results : [])).map((result) => [result.call, result]),
  );
  const observations: Observation[] = [];
  let left = room;
  for (const call of turns.flatMap((turn) => (turn.role === "assistant" ? turn.calls : [])).reverse()) {
    const result = results.get(call.id);
    if (!result) continue;
    if ((call.name === "finish" || call.name === "submit_answer") && !result.failed) break;
    const observation = toObservation(call, result);
    if (!observation || observation.text.length > left) continue;
    left -= observation.text.length;
    observations.unshift(observation);
  }
  return observations;
}

export function observationsAsText(observations: readonly Observation[]): string {
  return observations.map(({ tool, subject, text }) => quoted(text, { [tool]: subject })).join("\n");
}
