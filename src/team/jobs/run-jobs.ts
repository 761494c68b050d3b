import { allTasks } from "../../run/state/queries";
import { copyOwner } from "../agents/environment";
import type { JobContext, RunContext } from "../context";
import { drive } from "../scheduler/driver";
import type { Job } from "../scheduler/next";
import { buildJob } from "../scheduler/tasks";
import { build, keepAbandonedWork } from "./build";
import { check } from "./check";
import { flagHead } from "./flags";
import { takeSnapshot, updateHead } from "./head";
import { plan } from "./plan";
import { review } from "./review";

function perform(context: RunContext, job: Job, shift: JobContext): Promise<void> {
  switch (job.kind) {
    case "snapshot":
      return takeSnapshot(context, shift);
    case "plan":
      return plan(context, shift);
    case "head":
      return context.withHead(() => updateHead(context));
    case "build":
      return build(context, job.task, shift);
    case "check":
      return check(context, job.version, shift);
    case "review":
      return review(context, shift);
  }
}

/** Works on a run until it is ready or has stopped. */
export async function runJobs(context: RunContext): Promise<void> {
  const { state } = context.journal;
  await drive(context.journal, (job, shift) => {
    const { head } = state;
    return perform(context, job, shift).finally(() => (head === state.head ? undefined : flagHead(context)));
  });
  for (const task of allTasks(state)) await keepAbandonedWork(context, task);
  // Only a task that will go on needs its copy. Any other of this run's was left by a crash.
  const kept = allTasks(state).flatMap((task) =>
    task.status === "running" ? [copyOwner(state, buildJob(task).key)] : [],
  );
  await context.workspace.releaseCopies((owner) => owner.startsWith(copyOwner(state, "")) && !kept.includes(owner));
}
