import { setTimeout as sleep } from "node:timers/promises";
import { errorMessage, Refusal } from "../../run/errors";
import type { BackgroundProcess, CommandResult } from "../../sandbox/shell";
import { truncateMiddle } from "../../text/truncate";

/** The commands that an agent has left running, by number. */
export interface BackgroundCommands {
  /** Gives its result if it ends at once, as one with a mistake in it does, and otherwise its number. */
  add(start: () => Promise<BackgroundProcess>): Promise<CommandResult & { background?: number }>;
  stop(number: number): Promise<void>;
  /** What they have printed since this was last asked, and the results of those that have ended. */
  takeNews(): Promise<{ remarks: string[]; results: CommandResult[] }>;
}

interface Entry {
  process: BackgroundProcess;
  result?: CommandResult;
}

const MAX_RUNNING = 8;
const FIRST_LOOK_MS = 300;
const NEWS_CHARACTERS = 4_000;

export function trackBackgroundCommands(): BackgroundCommands {
  const entries = new Map<number, Entry>();
  let lastNumber = 0;

  function describe(number: number, event: string, output: string): string {
    const shown = truncateMiddle(output.trimEnd(), NEWS_CHARACTERS);
    return `[Background command ${number} ${event}${shown ? `:\n${shown}` : "."}]`;
  }

  return {
    async add(start) {
      const running = [...entries].filter(([, { result }]) => !result).map(([number]) => number);
      if (running.length >= MAX_RUNNING)
        throw new Refusal(`At most ${MAX_RUNNING} background commands run at once. Stop one of ${running.join(", ")}.`);
      const entry: Entry = { process: await start() };
      const ended = entry.process.result
        .catch((error: unknown): CommandResult => ({ exit: null, output: errorMessage(error), blockedHosts: [] }))
        .then((result) => {
          entry.result = result;
        });
      await Promise.race([ended, sleep(FIRST_LOOK_MS)]);
      if (entry.result) return entry.result;
      lastNumber += 1;
      entries.set(lastNumber, entry);
      return { exit: 0, output: await entry.process.takeOutput(), blockedHosts: [], background: lastNumber };
    },
    async stop(number) {
      await entries.get(number)?.process.stop();
      entries.delete(number);
    },
    async takeNews() {
      const remarks: string[] = [];
      const results: CommandResult[] = [];
      for (const [number, entry] of entries) {
        const printed = await entry.process.takeOutput();
        const { result } = entry;
        if (result) {
          entries.delete(number);
          results.push(result);
          const event = result.exit === null ? "was killed" : `ended with exit code ${result.exit}`;
          remarks.push(describe(number, event, printed + result.output));
        } else if (printed.trim()) remarks.push(describe(number, "printed", printed));
      }
      return { remarks, results };
    },
  };
}
