import { errorMessage } from "../../run/errors";
import { Halted, notice, type RunJournal } from "../../run/journal";
import type { Job } from "./next";
import { schedule } from "./schedule";

interface RunningJob {
  key: string;
  controller: AbortController;
  ended: Promise<void>;
}

function isAbort(error: unknown, signal: AbortSignal): boolean {
  return error === signal.reason || (error instanceof Error && /abort/i.test(error.name + error.constructor.name));
}

/**
 * Keeps the running jobs equal to those that the scheduler wants, until it says that the run has ended.
 * A job's unexpected error ends the run as failed, and is thrown once every other job has ended.
 */
export async function drive(
  journal: RunJournal,
  perform: (job: Job, signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const { state } = journal;
  const lanes = new Map<string, RunningJob>();
  const finished = new Set<string>();
  const errors: unknown[] = [];
  /** Faults of jobs that were no longer wanted. The user is told, and the run goes on. */
  const lateFaults: string[] = [];
  let wake = (): void => {};
  const unwatch = journal.watch(() => wake());

  async function runJob(job: Job, signal: AbortSignal): Promise<void> {
    try {
      await perform(job, signal);
      if (!signal.aborted) finished.add(job.key);
    } catch (error) {
      if (error instanceof Halted) return;
      if (!signal.aborted) errors.push(error);
      else if (!isAbort(error, signal)) lateFaults.push(`While ${job.lane} was being stopped: ${errorMessage(error)}`);
    }
  }

  function start(job: Job): void {
    if (finished.has(job.key)) throw new Error(`The job ${job.key} ended without recording its result.`);
    const controller = new AbortController();
    const ended = runJob(job, controller.signal).finally(() => {
      lanes.delete(job.lane);
      wake();
    });
    lanes.set(job.lane, { key: job.key, controller, ended });
  }

  function keepOnly(jobs: readonly Job[]): void {
    for (const { key, controller } of lanes.values()) {
      if (!jobs.some((job) => job.key === key)) controller.abort();
    }
    for (const job of jobs) {
      if (!lanes.has(job.lane)) start(job);
    }
  }

  function recordFaults(): void {
    for (const fault of lateFaults.splice(0)) notice(journal, fault);
    if (errors.length > 0 && !state.halt)
      journal.record({ type: "run_halted", stop: { name: "crashed", message: errorMessage(errors[0]) } });
  }

  try {
    for (;;) {
      recordFaults();
      const next = schedule(state);
      if ("record" in next) {
        journal.record(...next.record);
        continue;
      }
      if ("end" in next && lanes.size === 0) {
        journal.record({ type: "status_changed", status: next.end, stop: next.stop });
        break;
      }
      // A run that pauses by itself waits for the replies that it is paying for. The user's Stop does not.
      const waitsForReplies = state.halt !== undefined && state.halt.name !== "stopped";
      const changed = new Promise<void>((resolve) => {
        wake = resolve;
      });
      if (!waitsForReplies) keepOnly("run" in next ? next.run : []);
      await changed;
    }
  } finally {
    unwatch();
    keepOnly([]);
    await Promise.all([...lanes.values()].map(({ ended }) => ended));
  }
  if (errors.length > 0) throw errors[0];
}
