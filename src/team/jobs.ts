import { allTasks } from "../run/queries";
import { build, keepAbandonedWork } from "./build";
import { check } from "./check";
import type { Crew, Shift } from "./crew";
import { buildJob } from "./dispatch";
import { drive } from "./driver";
import { flagHead } from "./flagging";
import { takeSnapshot, updateHead } from "./head";
import type { Job } from "./next";
import { plan } from "./plan";
import { review } from "./review";
import { copyOwner } from "./workbench";

function perform(crew: Crew, job: Job, shift: Shift): Promise<void> {
  switch (job.kind) {
    case "snapshot":
      return takeSnapshot(crew, shift);
    case "plan":
      return plan(crew, shift);
    case "head":
      return crew.withHead(() => updateHead(crew));
    case "build":
      return build(crew, job.task, shift);
    case "check":
      return check(crew, job.version, shift);
    case "review":
      return review(crew, shift);
  }
}

/** Works on a run until it is ready or has stopped. */
export async function work(crew: Crew): Promise<void> {
  const { state } = crew.ledger;
  await drive(crew.ledger, (job, shift) => {
    const { head } = state;
    return perform(crew, job, shift).finally(() => (head === state.head ? undefined : flagHead(crew)));
  });
  for (const task of allTasks(state)) await keepAbandonedWork(crew, task);
  // Only a task that will go on needs its copy. Any other of this run's was left by a crash.
  const kept = allTasks(state).flatMap((task) =>
    task.status === "running" ? [copyOwner(state, buildJob(task).key)] : [],
  );
  await crew.workspace.releaseCopies((owner) => owner.startsWith(copyOwner(state, "")) && !kept.includes(owner));
}
