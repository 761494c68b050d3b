import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, UserError } from "../run/errors";
import { type Ledger, notice } from "../run/ledger";
import { Steer } from "../run/steering";
import { postLetter, readLetters } from "../store/inbox";
import { steer } from "../team/steering";
import type { RunRecord } from "./record";

// Steering a run that another process drives.

const POLL_MS = 100;
const PATIENCE_MS = 15_000;

const inboxOf = ({ dir }: RunRecord): string => join(dir, "inbox");

export function obey(ledger: Ledger, command: Steer): void {
  const event = steer(ledger.state, command);
  if (event) ledger.record(event);
}

/** Obeys other processes while the work goes on. */
export async function whileListening(record: RunRecord, ledger: Ledger, work: () => Promise<void>): Promise<void> {
  const listen = (): void => {
    try {
      readLetters(inboxOf(record), (letter) => obey(ledger, Steer.parse(letter)));
    } catch (error) {
      // The sender checked it a moment ago, so the run has moved on since. Any other fault will meet the driver too.
      if (error instanceof UserError) notice(ledger, `A command came too late: ${messageOf(error)}`);
    }
  };
  const timer = setInterval(listen, POLL_MS);
  await work().finally(() => clearInterval(timer));
}

/** False if the other process let go of the run before it read the command. */
export async function tellDriver(record: RunRecord, command: Steer): Promise<boolean> {
  record.refresh();
  if (!steer(record.state, command)) return true;
  const letter = await postLetter(inboxOf(record), command);
  const deadline = Date.now() + PATIENCE_MS;
  while (existsSync(letter) && record.isHeldElsewhere() && Date.now() < deadline) await sleep(POLL_MS / 4);
  const unread = existsSync(letter);
  rmSync(letter, { force: true });
  record.refresh();
  return !unread;
}
