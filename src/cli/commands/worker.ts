import type { Command } from "commander";
import { serveAsWorker } from "../../engine/worker";
import { count } from "../options";
import { err, plain } from "../output";
import { holdingSignals } from "../signals";

const DEFAULT_SLOTS = 4;

export function addWorkerCommand(program: Command): void {
  program
    .command("worker")
    .description("run other machines' commands here, from a Temporal queue")
    .requiredOption("--temporal <address>", "the Temporal server, as host:port")
    .option("--queue <name>", "the queue to serve (crewboard)")
    .option("--slots <n>", `copies at once (${DEFAULT_SLOTS})`, count)
    .action(
      async ({ temporal, queue, slots = DEFAULT_SLOTS }: { temporal: string; queue?: string; slots?: number }) => {
        const log = (line: string): void => err.say(plain(line));
        await holdingSignals((signal) =>
          serveAsWorker({ address: temporal, queue, slots, env: process.env, log, signal }),
        );
      },
    );
}
