import { errorMessage } from "../../run/errors";
import { Halted, type RunJournal } from "../../run/journal";
import type { JobContext } from "../context";
import type { Job } from "./next";
import { schedule } from "./schedule";

interface Started {
  key: string;
  controller: AbortController;
  ended: Promise<void>;
}

/**
 * Keeps the running jobs equal to those that the scheduler wants, until it says that the run has ended.
 * A job's unexpected error ends the run as failed, and is thrown once every other job has ended.
 */
export async function drive(
  journal: RunJournal,
  perform: (job: Job, shift: JobContext) => Promise<void>,
): Promise<void> {
  const { state } = journal;
  const lanes = new Map<string, Started>();
  const finished = new Set<string>();
  const errors: unknown[] = [];
  let wake = (): void => {};
  const unwatch = journal.watch(() => wake());

  function start(job: Job): void {
    if (finished.has(job.key)) throw new Error(`The job ${job.key} ended without recording its result.`);
    const controller = new AbortController();
    const { signal } = controller;
    const ended = perform(job, { job: job.key, signal })
      .then(() => void (signal.aborted || finished.add(job.key)))
      .catch((error: unknown) => void (signal.aborted || error instanceof Halted || errors.push(error)))
      .finally(() => {
        lanes.delete(job.lane);
        wake();
      });
    lanes.set(job.lane, { key: job.key, controller, ended });
  }

  function keepOnly(jobs: readonly Job[]): void {
    for (const { key, controller } of lanes.values()) if (!jobs.some((job) => job.key === key)) controller.abort();
    for (const job of jobs) if (!lanes.has(job.lane)) start(job);
  }

  try {
    for (;;) {
      if (errors.length > 0 && !state.halt)
        journal.record({ type: "run_halted", stop: { name: "crashed", message: errorMessage(errors[0]) } });
      const next = schedule(state);
      if ("record" in next) {
        journal.record(...next.record);
        continue;
      }
      if ("run" in next) keepOnly(next.run);
      else if (lanes.size === 0) {
        journal.record({ type: "status_changed", status: next.end, stop: next.stop });
        break;
      }
      // A run that pauses by itself waits for the replies that it is paying for. The user's Stop does not.
      else if (!state.halt || state.halt.name === "stopped") keepOnly([]);
      await new Promise<void>((resolve) => {
        wake = resolve;
      });
    }
  } finally {
    unwatch();
    keepOnly([]);
    await Promise.all([...lanes.values()].map(({ ended }) => ended));
  }
  if (errors.length > 0) throw errors[0];
}
