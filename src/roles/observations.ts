import * as z from "zod";
import type { Turn } from "../run/schema/conversation";
import type { Observation } from "../run/schema/events";
import { fenced } from "../run/views/verdict-text";
import { truncateMiddle } from "../text/truncate";

// What the planner learned by running things, such as a failing test's output, spares each worker from running them.

const MOST_COMMANDS = 4;
const OUTPUT_CHARACTERS = 3_000;
const CommandInput = z.object({ command: z.string() });

/** The last commands that were run since the planner last handed something in. */
export function listObservations(turns: readonly Turn[]): Observation[] {
  const results = new Map(
    turns.flatMap((turn) => (turn.role === "user" ? turn.results : [])).map((result) => [result.call, result]),
  );
  let observations: Observation[] = [];
  for (const { id, name, input } of turns.flatMap((turn) => (turn.role === "assistant" ? turn.calls : []))) {
    const result = results.get(id);
    if (!result) continue;
    if ((name === "finish" || name === "submit_answer") && !result.failed) observations = [];
    const command = name === "run_command" && CommandInput.safeParse(input).data?.command;
    if (command) observations.push({ command, output: truncateMiddle(result.text, OUTPUT_CHARACTERS) });
  }
  return observations.slice(-MOST_COMMANDS);
}

export function observationsAsText(observations: readonly Observation[]): string {
  return observations.map(({ command, output }) => fenced(`$ ${command}\n${output}`)).join("\n");
}
