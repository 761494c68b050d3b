import * as z from "zod";
import { defineTool } from "../agent/tool";
import { LIMITS } from "../run/limits";
import type { Running } from "./context";
import { runOnce } from "./run-once";

const DEFAULT_SECONDS = 120;

export const runCommand = defineTool({
  name: "run_command",
  description: `Run a shell command at the root of your copy. Whatever it starts ends with it, so start a server and call it in one command. timeout_s is ${DEFAULT_SECONDS} by default.`,
  input: z.object({ command: z.string().trim().min(1), timeout_s: z.number().positive().default(DEFAULT_SECONDS) }),
  label: ({ command }) => `Running ${command}`,
  changed: ({ changedLately }: Running) => changedLately(),
  async run({ command, timeout_s }, context: Running, call) {
    const seconds = Math.min(timeout_s, LIMITS.commandSeconds);
    const { exit, output, remarks } = await runOnce({ command, seconds, onOutput: call.stream }, context, call);
    const end =
      exit === null
        ? `Timed out after ${seconds} s, and was killed. Give it a longer timeout_s, or make it end by itself.`
        : `Exit code ${exit}.`;
    return {
      text: [output.trimEnd(), `[${end}]`, ...remarks].filter(Boolean).join("\n"),
      failed: exit === null,
      nonzero: exit !== 0,
    };
  },
});
