import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { errorMessage, UserError } from "../../run/errors";
import { notice, type RunJournal } from "../../run/journal";
import { parseUserInput } from "../../run/schema/parse";
import { Steer } from "../../run/schema/steering";
import { drainCommands, enqueueCommand } from "../../store/command-queue";
import { steer } from "../../team/scheduler/steering";
import type { RunRecord } from "./record";

// Steering a run that another process drives.

const POLL_MS = 100;
const DELIVERY_MS = 15_000;

const getQueueDir = ({ dir }: RunRecord): string => join(dir, "inbox");

export function applyCommand(journal: RunJournal, command: Steer): void {
  const event = steer(journal.state, command);
  if (event) journal.record(event);
}

function applyQueuedCommand(journal: RunJournal, queued: unknown): void {
  try {
    applyCommand(journal, parseUserInput(Steer, queued, "the command"));
  } catch (error) {
    // The sender checked it a moment ago, so the run has moved on since.
    if (!(error instanceof UserError)) throw error;
    notice(journal, `A command came too late: ${errorMessage(error)}`);
  }
}

/** A run that cannot hear a Stop from elsewhere must not go on spending. */
function haltAsCrashed(journal: RunJournal, error: unknown): void {
  try {
    journal.record({ type: "run_halted", stop: { name: "crashed", message: errorMessage(error) } });
  } catch {
    // The journal cannot be written either, so the run's next step ends it.
  }
}

/** Applies other processes' commands while the work goes on. A fault in doing so is thrown when the work has ended. */
export async function whileListening(record: RunRecord, journal: RunJournal, work: () => Promise<void>): Promise<void> {
  const faults: unknown[] = [];
  const timer = setInterval(() => {
    try {
      drainCommands(getQueueDir(record), (queued) => applyQueuedCommand(journal, queued));
    } catch (error) {
      clearInterval(timer);
      faults.push(error);
      haltAsCrashed(journal, error);
    }
  }, POLL_MS);
  await work().finally(() => clearInterval(timer));
  if (faults.length > 0) throw faults[0];
}

/** False if the other process let go of the run before it read the command. */
export async function tellDriver(record: RunRecord, command: Steer): Promise<boolean> {
  record.refresh();
  if (!steer(record.state, command)) return true;
  const file = await enqueueCommand(getQueueDir(record), command);
  const deadline = Date.now() + DELIVERY_MS;
  while (existsSync(file) && record.isHeldElsewhere() && Date.now() < deadline) await sleep(POLL_MS / 4);
  const unread = existsSync(file);
  rmSync(file, { force: true });
  record.refresh();
  return !unread;
}
