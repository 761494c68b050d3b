import { createInterface } from "node:readline/promises";
import { takeAsksInTurn } from "../engine/asks";
import type { Run, Steer } from "../engine/index";
import { type Ask, PLAN_ANSWERS, takesFreeText } from "../run/schema/asks";
import { authorText } from "../run/views/wording";
import { err, indented, plain } from "./output";
import type { Progress } from "./progress";

export const PLAN_QUESTION = "Build this? y, n, or say what to change: ";

/** A line from the terminal, or nothing once the signal aborts or the input ends. Ctrl+C interrupts as anywhere. */
export async function readLine(prompt: string, signal?: AbortSignal): Promise<string | undefined> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  terminal.on("SIGINT", () => {
    terminal.close();
    process.emit("SIGINT");
  });
  const closed = new Promise<undefined>((resolve) => terminal.on("close", () => resolve(undefined)));
  const line = await Promise.race([terminal.question(prompt, { signal }).catch(() => undefined), closed]);
  terminal.close();
  return line?.trim();
}

/** What a typed line means: an option by its number or its words, y or n to a plan, or else free text if the ask takes it. */
export function answerIn(ask: Ask, line: string): string | undefined {
  if (ask.kind === "plan" && /^y(es)?$/i.test(line)) return PLAN_ANSWERS.approve;
  if (ask.kind === "plan" && /^no?$/i.test(line)) return PLAN_ANSWERS.discard;
  const option = ask.options.find((text, at) => line === `${at + 1}` || line.toLowerCase() === text.toLowerCase());
  return option ?? (takesFreeText(ask) && line ? line : undefined);
}

/** The command that a typed line comes to, if it answers the ask. */
export function toSteer(ask: Ask, line: string): Steer | undefined {
  const answer = answerIn(ask, line);
  return answer === undefined ? undefined : { type: "answer", id: ask.id, answer };
}

/** A plan has been shown already. */
export function askLines(ask: Ask): string[] {
  if (ask.kind === "plan") return [];
  const asker = ask.kind === "question" ? `${authorText(ask.agent)} asks: ` : "";
  const options = ask.options.map((option, at) => plain(`  ${at + 1}. ${option}`));
  return ["", err.paint("bold", asker + ask.text), ...(ask.detail ? [indented(ask.detail)] : []), ...options];
}

async function readAnswer(ask: Ask, signal: AbortSignal): Promise<string | undefined> {
  err.say(...askLines(ask));
  for (;;) {
    const line = await readLine(ask.kind === "plan" ? PLAN_QUESTION : "> ", signal);
    const answer = line === undefined ? undefined : answerIn(ask, line);
    if (line === undefined || answer) return answer;
  }
}

/** Puts each open ask to the person at the terminal, one at a time. Gives the function that stops that. */
export function answerAtTerminal(run: Run, progress: Progress): () => void {
  return takeAsksInTurn(run, async (ask, signal) => {
    const answer = await progress.aside(() => readAnswer(ask, signal));
    if (signal.aborted) return;
    // With its input closed, this terminal can answer nothing. The run waits for a resume.
    await (answer === undefined ? run.stop() : run.steer({ type: "answer", id: ask.id, answer }));
  });
}
