import { cpus } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";

/** How long an app has to start. */
export const START_MS = 60_000;
/** For an app that may still be compiling. */
export const BUSY_START_MS = 200_000;
const BUSY_SAMPLE_MS = 2_000;

/** Whether the processors do at least half of one core's work. */
async function isMachineBusy(): Promise<boolean> {
  const measure = (): number => cpus().reduce((sum, { times }) => sum + times.user + times.nice + times.sys, 0);
  const before = measure();
  await sleep(BUSY_SAMPLE_MS);
  return measure() - before > BUSY_SAMPLE_MS / 2;
}

/** Whether to give up on an app that has not answered for this long. */
export async function isOverdue(waitedMs: number): Promise<boolean> {
  return waitedMs > BUSY_START_MS || (waitedMs > START_MS && !(await isMachineBusy()));
}
