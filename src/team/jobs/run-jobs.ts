import { PLANNER } from "../../run/schema/agents";
import { allTasks } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { copyOwner } from "../agents/environment";
import { getPlannerCopyOwner } from "../agents/planner";
import type { RunContext } from "../context";
import { drive } from "../scheduler/driver";
import type { Job } from "../scheduler/next";
import { buildJob } from "../scheduler/tasks";
import { build, keepAbandonedWork } from "./build";
import { check } from "./check";
import { flagHead } from "./flags";
import { updateHead } from "./head";
import { merge } from "./merge";
import { runPlanner } from "./planner";
import { probe } from "./probe";
import { review } from "./review";
import { takeSnapshot } from "./snapshot";
import { tryTestsOnBase } from "./trial";

function perform(context: RunContext, job: Job, signal: AbortSignal): Promise<void> {
  const jobContext = { key: job.key, signal };
  switch (job.kind) {
    case "snapshot":
      return takeSnapshot(context, jobContext);
    case PLANNER:
      return runPlanner(context, jobContext);
    case "head":
      return context.withHead(() => updateHead(context));
    case "build":
      return build(context, job.task, jobContext);
    case "merge":
      return merge(context, job.task);
    case "check":
      return check(context, job.version, jobContext);
    case "trial":
      return tryTestsOnBase(context, job.version, jobContext);
    case "probe":
      return probe(context, job.version, jobContext);
    case "review":
      return review(context, jobContext);
  }
}

/** The owners of the copies in which work will go on after a resume. */
function listNeededCopies(state: RunState): string[] {
  const running = allTasks(state).filter(({ status }) => status === "running");
  return [getPlannerCopyOwner(state), ...running.map((task) => copyOwner(state, buildJob(task).key))];
}

/** Works on a run until it is ready or has stopped. */
export async function runJobs(context: RunContext): Promise<void> {
  const { journal, workspace } = context;
  const { state } = journal;
  // A crash may have come between a merge and its flags.
  let flagged: RunState["head"];
  await drive(journal, async (job, signal) => {
    try {
      await perform(context, job, signal);
    } finally {
      if (flagged !== state.head) {
        flagged = state.head;
        await flagHead(context);
      }
    }
  });
  for (const task of allTasks(state)) await keepAbandonedWork(context, task);
  // Any other copy of this run's was left by a crash.
  const needed = listNeededCopies(state);
  await workspace.releaseCopies((owner) => owner.startsWith(copyOwner(state, "")) && !needed.includes(owner));
}
