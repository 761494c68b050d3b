import * as z from "zod";
import { defineTool } from "../agent/tool";
import { LIMITS } from "../run/limits";
import type { Ran, Running } from "./context";
import { runOnce } from "./run-once";

const DEFAULT_SECONDS = 120;

function describeEnd({ exit, background }: Ran, seconds: number): string {
  if (background !== undefined) return `Running as background command ${background}.`;
  if (exit !== null) return `Exit code ${exit}.`;
  return `Timed out after ${seconds} s, and was killed. Give it a longer timeout_s, or run it in the background.`;
}

export const runCommand = defineTool({
  name: "run_command",
  description: `Run a shell command at the root of your copy. Whatever it starts ends with it. For a server or watcher set background: it lasts for your task, later commands reach it, and its new output comes with their results. stop: the number of one to end first. timeout_s is ${DEFAULT_SECONDS} by default.`,
  input: z.object({
    command: z.string().trim().min(1),
    timeout_s: z.number().positive().default(DEFAULT_SECONDS),
    background: z.boolean().optional(),
    stop: z.number().optional(),
  }),
  label: ({ command }) => `Running ${command}`,
  changed: ({ changedLately }: Running) => changedLately(),
  async run({ timeout_s, ...request }, context: Running, call) {
    const seconds = Math.min(timeout_s, LIMITS.commandSeconds);
    const ran = await runOnce({ ...request, seconds, onOutput: call.stream }, context, call);
    const { exit, output, remarks } = ran;
    return {
      text: [output.trimEnd(), `[${describeEnd(ran, seconds)}]`, ...remarks].filter(Boolean).join("\n"),
      failed: exit === null,
      nonzero: exit !== 0,
    };
  },
});
