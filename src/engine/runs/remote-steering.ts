import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { errorMessage, UserError } from "../../run/errors";
import { notice, type RunJournal } from "../../run/journal";
import { Steer } from "../../run/schema/steering";
import { drainCommands, enqueueCommand } from "../../store/command-queue";
import { steer } from "../../team/scheduler/steering";
import type { RunRecord } from "./record";

// Steering a run that another process drives.

const POLL_MS = 100;
const PATIENCE_MS = 15_000;

const getQueueDir = ({ dir }: RunRecord): string => join(dir, "inbox");

export function applyCommand(journal: RunJournal, command: Steer): void {
  const event = steer(journal.state, command);
  if (event) journal.record(event);
}

/** Obeys other processes while the work goes on. */
export async function whileListening(record: RunRecord, journal: RunJournal, work: () => Promise<void>): Promise<void> {
  const listen = (): void => {
    try {
      drainCommands(getQueueDir(record), (letter) => applyCommand(journal, Steer.parse(letter)));
    } catch (error) {
      // The sender checked it a moment ago, so the run has moved on since. Any other fault will meet the driver too.
      if (error instanceof UserError) notice(journal, `A command came too late: ${errorMessage(error)}`);
    }
  };
  const timer = setInterval(listen, POLL_MS);
  await work().finally(() => clearInterval(timer));
}

/** False if the other process let go of the run before it read the command. */
export async function tellDriver(record: RunRecord, command: Steer): Promise<boolean> {
  record.refresh();
  if (!steer(record.state, command)) return true;
  const letter = await enqueueCommand(getQueueDir(record), command);
  const deadline = Date.now() + PATIENCE_MS;
  while (existsSync(letter) && record.isHeldElsewhere() && Date.now() < deadline) await sleep(POLL_MS / 4);
  const unread = existsSync(letter);
  rmSync(letter, { force: true });
  record.refresh();
  return !unread;
}
