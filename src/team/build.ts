import { excerptsOf, filesToShow } from "../roles/excerpts";
import { handoffAsText } from "../roles/handoff";
import { roleNamed } from "../roles/roster";
import { entriesFor, taskHandoff, workerSystem } from "../roles/task-brief";
import { INTEGRATOR } from "../run/plan";
import { findAgent, taskOf } from "../run/queries";
import type { TaskState } from "../run/state";
import type { Stop } from "../run/stops";
import { type Crew, modelFor, type Shift } from "./crew";
import { buildJob } from "./dispatch";
import { headOf } from "./head";
import { runMember } from "./member";
import { WORKER_TOOLS } from "./toolbox";
import { copyOwner } from "./workbench";
import { openWorker, type Worker } from "./worker";

const LOST: Stop = { name: "lost_copy", message: "Its copy of the project was removed while the run was stopped." };

async function attempt(crew: Crew, task: TaskState, shift: Shift, opening: Promise<Worker>): Promise<Stop | undefined> {
  const { ledger, background, images } = crew;
  const { state } = ledger;
  const { id, model } = task.spec;
  const role = roleNamed(background.guidance.roles, task.spec.role);
  const named = filesToShow(task);
  const excerpts = named.length > 0 ? await excerptsOf((await opening).files, named) : "";
  return runMember(crew, shift, {
    ...{ id, task: id === INTEGRATOR ? undefined : id, role, offered: WORKER_TOOLS },
    model: await modelFor(crew, role, { model, fallback: task.failures > 0 }),
    async context() {
      const worker = await opening;
      await worker.refreshContracts();
      return worker;
    },
    brief({ compacting }) {
      const handoff = taskHandoff(state, task, role, background, compacting ? "" : excerpts);
      const told = {
        system: workerSystem(state, background),
        text: handoffAsText(handoff),
        entries: entriesFor(state, task),
        images,
      };
      return task.causes.length > 0 ? { ...told, handoff } : told;
    },
  });
}

/** One pass of a task: from the head and a brief to a merge or a failure. A pause keeps its copy for later. */
export async function build(crew: Crew, id: string, shift: Shift): Promise<void> {
  const { ledger, workspace } = crew;
  const { state } = ledger;
  const task = taskOf(state, id);
  const { pass } = task;
  const owner = copyOwner(state, shift.job);
  const agent = findAgent(state, id);
  const begun = agent?.job === shift.job;
  const kept = begun ? await workspace.reclaimCopy(owner) : undefined;
  if (begun && agent.acted && !kept) {
    shift.signal.throwIfAborted();
    ledger.record({ type: "task_failed", task: id, stop: LOST });
    return;
  }

  const opening = Promise.resolve(kept ?? workspace.claimCopy(owner, headOf(state).commit)).then((copy) =>
    openWorker(crew, task, copy),
  );
  // The model is asked while the copy is made. A failure to make it surfaces at the first call, or below.
  opening.catch(() => {});
  try {
    const stop = await attempt(crew, task, shift, opening);
    if (stop) {
      const partial = await (await opening).partialWork();
      shift.signal.throwIfAborted();
      ledger.record(...partial, { type: "task_failed", task: id, stop });
    }
  } finally {
    const worker = await opening;
    if (task.status === "cancelled" || task.status === "skipped") ledger.record(...(await worker.partialWork()));
    if (task.status !== "running" || task.pass !== pass) await worker.copy.release();
  }
}

/** A task that was stopped or skipped while nothing drove it has had no job to record what it wrote. */
export async function keepAbandonedWork(crew: Crew, task: TaskState): Promise<void> {
  if (task.status !== "cancelled" && task.status !== "skipped") return;
  const copy = await crew.workspace.reclaimCopy(copyOwner(crew.ledger.state, buildJob(task).key));
  if (copy) crew.ledger.record(...(await openWorker(crew, task, copy).partialWork()));
}
