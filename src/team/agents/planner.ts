import { Refusal } from "../../run/errors";
import type { RunJournal, Waiter } from "../../run/journal";
import { PLANNER } from "../../run/schema/agents";
import { ENGINE } from "../../run/schema/plan";
import { PLANNER_TASK } from "../../run/state/fold-planning";
import { newTask } from "../../run/state/fold-tasks";
import { allTasks, findAgent, isOpen } from "../../run/state/queries";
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
  openCopy(waiter: Pick<Waiter, "until" | "signal">): Promise<Worker>;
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
    writable(path, waiter, options) {
      refuseUnlessPlannerMayChange(context.journal.state);
      return worker.writable(path, waiter, options);
    },
  };
}

/** The live folder lacks what this run has carried over or built. */
function readsLiveFolder({ base, head }: RunState): boolean {
  return head?.tree === base?.tree;
}

function reportLostEdits(journal: RunJournal): void {
  const text =
    "The planner's copy of the project was removed, with the edits that it had not handed in. They must be made again.";
  if (!journal.state.notices.includes(text))
    journal.record({ type: "noticed", text }, { type: "message_sent", from: ENGINE, to: PLANNER, text });
}

/** A turn that failed or was stopped leaves edits in its copy, which the planner's conversation says that it has made. */
async function takeOverEdits(context: RunContext, lastTurn: RunState, claimCopy: () => Promise<Worker>): Promise<void> {
  const { journal, workspace } = context;
  const old = await workspace.reclaimCopy(getPlannerCopyOwner(lastTurn));
  if (!old) {
    if (lastTurn.planner.hasEdits) reportLostEdits(journal);
    return;
  }
  const earlier = openPlannerWorker(context, old);
  const { own } = await earlier.listChanges();
  if (own.length > 0) {
    const { copy } = await claimCopy();
    const onOldBase = await workspace.objects.commit(copy.base, new Map(), [old.base]);
    const { version, conflicts } = await workspace.objects.merge(await earlier.commit(own), onOldBase.commit);
    if (conflicts.length > 0)
      journal.record({ type: "finish_refused", task: PLANNER, reason: "conflict", files: conflicts });
    await copy.moveTo(version.commit, copy.base);
  }
  await old.release();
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
  if (!kept && state.planner.hasEdits) reportLostEdits(journal);

  async function claimCopy(): Promise<Worker> {
    worker ??= openPlannerWorker(context, await workspace.claimCopy(owner, getHead(state).commit));
    return worker;
  }

  async function openCopy(waiter: Pick<Waiter, "until" | "signal">): Promise<Worker> {
    await waiter.until(() => !state.wantsSnapshot);
    if (worker) return worker;
    const opened = await claimCopy();
    // Its first edit is usually followed by the project's tests.
    if (context.promptContext.recipe.checks?.length) opened.warm(waiter.signal);
    return opened;
  }

  const isNewTurn = !findAgent(state, PLANNER)?.job;
  const lastTurn = isNewTurn ? context.readLastTurn()?.state : undefined;
  if (lastTurn) await takeOverEdits(context, lastTurn, claimCopy);

  return {
    getWorker: () => worker,
    async getContext() {
      if (!readsLiveFolder(state)) await claimCopy();
      const access = createReadAccess(context, worker?.copy ?? workspace.live);
      return { ...access, journal, runContext: context, worker, openCopy };
    },
  };
}
