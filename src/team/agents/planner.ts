import { setTimeout as sleep } from "node:timers/promises";
import { Refusal } from "../../run/errors";
import { type RunJournal, until, type Waiter } from "../../run/journal";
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

/** Making a copy keeps this thread busy, so the planner's request gets this long to leave first. */
const SPARE_AFTER_MS = 200;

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

export interface PlannerRound {
  getContext(): Promise<Planner>;
  /** Its copy, if it has needed one in this round, in an earlier one or before a pause. */
  getWorker(): Worker | undefined;
  /** Ends its processes, and gives back a copy that it never needed. */
  close(): Promise<void>;
}

/** Such a project's planner usually runs them, or some of their tests. */
function hasChecks({ journal, config, promptContext }: RunContext): boolean {
  return Boolean((journal.state.settings.checks ?? config.checks ?? promptContext.recipe.checks)?.length);
}

export async function openPlanner(context: RunContext, signal: AbortSignal): Promise<PlannerRound> {
  const { journal, workspace } = context;
  const { state } = journal;
  const owner = getPlannerCopyOwner(state);
  const kept = await workspace.reclaimCopy(owner);
  let worker = kept && openPlannerWorker(context, kept);
  if (!kept && state.planner.hasEdits) reportLostEdits(journal);

  const spareUnwanted = new AbortController();
  let spare: Promise<Worker | undefined> | undefined;

  async function claimWarmCopy(): Promise<Worker> {
    const opened = openPlannerWorker(context, await workspace.claimCopy(owner, getHead(state).commit));
    if (hasChecks(context)) opened.warm(signal);
    return opened;
  }

  /** Gets a copy ready while the model thinks. The planner goes on reading the live folder until it needs one. */
  async function prepareSpare(): Promise<Worker | undefined> {
    const waiting = AbortSignal.any([signal, spareUnwanted.signal]);
    await until(journal, () => !state.wantsSnapshot, waiting);
    await sleep(SPARE_AFTER_MS, undefined, { signal: waiting });
    context.runner.warm();
    return claimWarmCopy();
  }

  /** One that is not begun yet never will be. */
  function takeSpare(): Promise<Worker | undefined> | undefined {
    spareUnwanted.abort();
    const taken = spare;
    spare = undefined;
    return taken;
  }

  async function claimCopy(): Promise<Worker> {
    const ready = await takeSpare();
    if (ready?.copy.base === getHead(state).commit) worker = ready;
    else await ready?.close();
    worker ??= await claimWarmCopy();
    return worker;
  }

  async function openCopy(waiter: Pick<Waiter, "until" | "signal">): Promise<Worker> {
    await waiter.until(() => !state.wantsSnapshot);
    return claimCopy();
  }

  const isNewTurn = !findAgent(state, PLANNER)?.job;
  const lastTurn = isNewTurn ? context.readLastTurn()?.state : undefined;
  if (lastTurn) await takeOverEdits(context, lastTurn, claimCopy);

  const mayWorkAlone = state.purpose?.kind !== "plan" && state.planStage === "drafting";
  if (!worker && mayWorkAlone && state.settings.sandbox && hasChecks(context))
    spare = prepareSpare().catch(() => undefined);

  return {
    getWorker: () => worker,
    async close() {
      const unused = await takeSpare();
      await (worker ?? unused)?.close();
      await unused?.copy.release();
    },
    async getContext() {
      if (!readsLiveFolder(state)) await claimCopy();
      const access = createReadAccess(context, worker?.copy ?? workspace.live);
      return { ...access, journal, runContext: context, worker, openCopy };
    },
  };
}
