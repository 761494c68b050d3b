import { setTimeout as sleep } from "node:timers/promises";
import { errorMessage, Refusal } from "../../run/errors";
import type { Waiter } from "../../run/journal";
import type { BackgroundProcess, CommandResult } from "../../sandbox/shell";
import { truncateMiddle } from "../../text/truncate";
import type { CommandRequest } from "../../tools/context";

/** The commands that an agent has left running, by number. */
export interface BackgroundCommands {
  /** Gives its result if it ends at once, as one with a mistake in it does, and otherwise its number. */
  add(request: CommandRequest, waiter: Waiter): Promise<CommandResult & { background?: number }>;
  stop(number: number): Promise<void>;
  /** One that is interrupted counts, since it starts again before the next command. */
  isAnyRunning(): boolean;
  /** Ends those that are running, for as long as the copy is being replaced. */
  interrupt(): Promise<void>;
  /** Starts those again that were interrupted, under the numbers that they had. */
  restart(waiter: Waiter): Promise<void>;
  /** What they have printed since this was last asked, and the results of those that have ended. */
  takeNews(): Promise<{ remarks: string[]; results: CommandResult[] }>;
}

interface Entry {
  request: CommandRequest;
  process: BackgroundProcess;
  result?: CommandResult;
  isInterrupted?: boolean;
  isRestarted?: boolean;
}

const MAX_RUNNING = 8;
const FIRST_LOOK_MS = 300;
const NEWS_CHARACTERS = 4_000;
const RESTARTED = "was started again just before this, since your copy was brought up to date";

export function trackBackgroundCommands(
  start: (request: CommandRequest, waiter: Waiter) => Promise<BackgroundProcess>,
): BackgroundCommands {
  const entries = new Map<number, Entry>();
  let lastNumber = 0;

  function describe(number: number, event: string, output: string): string {
    const shown = truncateMiddle(output.trimEnd(), NEWS_CHARACTERS);
    return `[Background command ${number} ${event}${shown ? `:\n${shown}` : "."}]`;
  }

  async function launch(request: CommandRequest, waiter: Waiter): Promise<Entry> {
    const entry: Entry = { request: { ...request, onStart: undefined }, process: await start(request, waiter) };
    const ended = entry.process.result
      .catch((error: unknown): CommandResult => ({ exit: null, output: errorMessage(error), blockedHosts: [] }))
      .then((result) => {
        if (!entry.isInterrupted) entry.result = result;
      });
    await Promise.race([ended, sleep(FIRST_LOOK_MS)]);
    return entry;
  }

  return {
    async add(request, waiter) {
      const running = [...entries].filter(([, { result }]) => !result).map(([number]) => number);
      if (running.length >= MAX_RUNNING)
        throw new Refusal(`At most ${MAX_RUNNING} background commands run at once. Stop one of ${running.join(", ")}.`);
      const entry = await launch(request, waiter);
      if (entry.result) return entry.result;
      lastNumber += 1;
      entries.set(lastNumber, entry);
      return { exit: 0, output: await entry.process.takeOutput(), blockedHosts: [], background: lastNumber };
    },
    async stop(number) {
      await entries.get(number)?.process.stop();
      entries.delete(number);
    },
    isAnyRunning: () => [...entries.values()].some(({ result }) => !result),
    async interrupt() {
      const running = [...entries.values()].filter(({ result }) => !result);
      for (const entry of running) entry.isInterrupted = true;
      await Promise.all(running.map(({ process }) => process.stop()));
    },
    async restart(waiter) {
      for (const [number, { isInterrupted, request }] of [...entries]) {
        if (!isInterrupted) continue;
        // One that may no longer run must not be tried again before every command.
        entries.delete(number);
        const entry = await launch(request, waiter);
        entry.isRestarted = true;
        entries.set(number, entry);
      }
    },
    async takeNews() {
      const remarks: string[] = [];
      const results: CommandResult[] = [];
      for (const [number, entry] of entries) {
        if (entry.isRestarted) remarks.push(describe(number, RESTARTED, ""));
        entry.isRestarted = false;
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
