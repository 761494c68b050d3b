import { Refusal } from "../../run/errors";
import type { Waiter } from "../../run/journal";
import { PLANNER } from "../../run/schema/agents";
import { PLANNER_TASK } from "../../run/state/fold-planning";
import { newTask } from "../../run/state/fold-tasks";
import { allTasks, isOpen } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import type { Recording } from "../../tools/context";
import type { Copy } from "../../workspace/workspace";
import type { RunContext } from "../context";
import { getHead } from "../jobs/head";
import { copyOwner } from "./environment";
import { createReadAccess, type ReadAccess } from "./read-access";
import { openWorker, type Worker } from "./worker";

/** The context of the planner's tools. It reads the user's live folder until it needs a copy. */
export interface Planner extends ReadAccess, Recording {
  runContext: RunContext;
  /** Set once it has a copy. */
  worker?: Worker;
  /** Makes its copy, the first time. */
  openCopy(waiter: Pick<Waiter, "until">): Promise<Worker>;
}

export function getPlannerCopyOwner(state: RunState): string {
  return copyOwner(state, `${PLANNER}:${state.planner.handIns}`);
}

/** The planner's tools never change, so its rights are judged at each call. */
export function refuseUnlessPlannerMayChange(state: RunState): void {
  if (state.purpose?.kind === "plan") throw new Refusal("The user asked for a plan only. Call submit_plan.");
  if (allTasks(state).some((task) => isOpen(task) && task.spec.id !== PLANNER))
    throw new Refusal("The files are the tasks' while they work. Tell them with send_message, or use change_plan.");
}

function openPlannerWorker(context: RunContext, copy: Copy): Worker {
  const worker = openWorker(context, newTask(PLANNER_TASK), copy);
  return {
    ...worker,
    writable(path, options) {
      refuseUnlessPlannerMayChange(context.journal.state);
      return worker.writable(path, options);
    },
  };
}

/** The live folder lacks what this run has carried over or built. */
function readsLiveFolder({ base, head }: RunState): boolean {
  return head?.tree === base?.tree;
}

/** The planner in one round, and its copy if it has one from an earlier round or from before a pause. */
export async function openPlanner(
  context: RunContext,
): Promise<{ getContext(): Promise<Planner>; getWorker(): Worker | undefined }> {
  const { journal, workspace } = context;
  const { state } = journal;
  const owner = getPlannerCopyOwner(state);
  const kept = await workspace.reclaimCopy(owner);
  let worker = kept && openPlannerWorker(context, kept);

  async function claimCopy(): Promise<Worker> {
    worker ??= openPlannerWorker(context, await workspace.claimCopy(owner, getHead(state).commit));
    return worker;
  }

  async function openCopy(waiter: Pick<Waiter, "until">): Promise<Worker> {
    await waiter.until(() => !state.wantsSnapshot);
    return claimCopy();
  }

  return {
    getWorker: () => worker,
    async getContext() {
      if (!readsLiveFolder(state)) await claimCopy();
      const access = createReadAccess(context, worker?.copy ?? workspace.live);
      return { ...access, journal, runContext: context, worker, openCopy };
    },
  };
}
