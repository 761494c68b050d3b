import { overlap } from "../../run/glob";
import { INTEGRATOR, PLANNER } from "../../run/schema/agents";
import type { EventBody, KeyVersion } from "../../run/schema/events";
import { ancestors } from "../../run/schema/plan-rules";
import { allTasks, findTask, isOpen, unseenEntries } from "../../run/state/queries";
import type { RunState, TaskState } from "../../run/state/state";
import { type Job, type Next, record } from "./next";
import { routeComments } from "./routing";

// The scheduler's rules for tasks: which are reopened, skipped, woken and started.

export function buildJob({ spec: { id }, pass }: TaskState): Job {
  return { kind: "build", task: id, key: `task:${id}:${pass}`, lane: `task:${id}` };
}

/** The planner's job is not among them, since it has one for all that it does. */
function listTaskJobs(task: TaskState): Job[] {
  const { id } = task.spec;
  const jobs = id === PLANNER ? [] : [buildJob(task)];
  if (task.candidate) jobs.push({ kind: "merge", task: id, key: `merge:${task.candidate.seq}`, lane: `merge:${id}` });
  return jobs;
}

export function contractFileVersions({ board }: RunState): KeyVersion[] {
  return board.filter(({ path }) => path !== undefined).map(({ key, history }) => ({ key, version: history.length }));
}

export function contractsAreInHead(state: RunState): boolean {
  return JSON.stringify(contractFileVersions(state)) === JSON.stringify(state.contractsInHead);
}

export function outdatedContracts(state: RunState, task: string): string[] {
  return unseenEntries(state, task).flatMap(({ key, contract }) => (contract ? [key] : []));
}

/** It will never give its dependents what they need. */
function isLost(task: TaskState): boolean {
  return !isOpen(task) && !task.merged && !task.waived;
}

function findTransition(state: RunState, task: TaskState): EventBody | undefined {
  const { id, depends_on } = task.spec;
  if (task.status === "done") {
    const keys = outdatedContracts(state, id);
    return keys.length > 0 ? { type: "task_reopened", task: id, cause: { kind: "contract", keys } } : undefined;
  }
  const stranded = state.tasks.some((other) => depends_on.includes(other.spec.id) && isLost(other));
  if (task.status === "pending" && stranded) return { type: "task_skipped", task: id, waived: false };
  if (task.status === "skipped" && !task.waived && !stranded) return { type: "task_reopened", task: id };
  return undefined;
}

/** The tasks that must end before this one can start: what it builds on, and whoever holds part of its scope. */
export function findBlockers(state: RunState, task: TaskState): TaskState[] {
  if (task.spec.id === INTEGRATOR) return state.tasks.filter(isOpen);
  if (state.integrator.status === "running") return [state.integrator];
  const before = ancestors(
    state.tasks.map(({ spec }) => spec),
    task.spec.id,
  );
  const open = state.tasks.filter((other) => isOpen(other) && before.has(other.spec.id));
  return open.length > 0
    ? open
    : state.tasks.filter((other) => other.status === "running" && overlap(other.spec.owns, task.spec.owns));
}

/** For each task, the number of unfinished tasks on the longest chain that starts with it. */
function measureRemainingPaths(tasks: readonly TaskState[]): (task: TaskState) => number {
  const known = new Map<TaskState, number>();
  const lengthFrom = (task: TaskState): number => {
    if (!known.has(task)) {
      const dependents = tasks.filter((other) => isOpen(other) && other.spec.depends_on.includes(task.spec.id));
      known.set(task, 1 + Math.max(0, ...dependents.map(lengthFrom)));
    }
    return known.get(task) ?? 1;
  };
  return lengthFrom;
}

/** Whether a task has ended, or has shared a draft where that is all that is awaited. */
export function isWaitOver(awaited: TaskState, on?: "task" | "draft"): boolean {
  return !isOpen(awaited) || (on === "draft" && awaited.draft !== undefined);
}

function mayWake(state: RunState, { asleep }: TaskState): boolean {
  if (asleep?.on === "ask") return state.asks.some(({ id, answer }) => id === asleep.id && answer !== undefined);
  const awaited = asleep && findTask(state, asleep.id);
  return awaited !== undefined && isWaitOver(awaited, asleep?.on);
}

function mayStart(state: RunState, task: TaskState): boolean {
  const isBusy = task.spec.id === PLANNER && state.planner.awake;
  return !isBusy && findBlockers(state, task).length === 0;
}

/** Gives nothing once no task is open. */
export function scheduleTasks(state: RunState): Next | undefined {
  if (state.unrouted.length > 0) return record(...routeComments(state));
  for (const task of state.tasks) {
    const event = findTransition(state, task);
    if (event) return record(event);
  }

  const tasks = allTasks(state);
  const running = tasks.filter(({ status }) => status === "running");
  const jobs = running.flatMap(listTaskJobs);
  const wanted = tasks.flatMap(({ partial }) => (partial?.status === "wanted" ? [partial.commit] : []));
  if (wanted.length > 0 || !contractsAreInHead(state)) {
    const key = `head:${JSON.stringify([contractFileVersions(state), wanted, state.epoch])}`;
    return { status: "building", run: [...jobs, { kind: "head", key, lane: "head" }] };
  }
  if (!tasks.some(isOpen)) return undefined;

  if (running.filter(({ asleep }) => !asleep).length < state.settings.parallel) {
    const sleeper = running.find((task) => mayWake(state, task));
    if (sleeper) return record({ type: "task_woke", task: sleeper.spec.id });
    const pathFrom = measureRemainingPaths(state.tasks);
    const pending = tasks.filter(({ status }) => status === "pending").sort((a, b) => pathFrom(b) - pathFrom(a));
    const ready = pending.find((task) => mayStart(state, task));
    if (ready) return record({ type: "task_started", task: ready.spec.id });
  }
  // A wait that was sound when it began can close a cycle later, when a task is reopened. One task is then woken.
  const [first] = running;
  const isDeadlocked = running.every(({ asleep }) => asleep !== undefined && asleep.on !== "ask");
  if (first && isDeadlocked) return record({ type: "task_woke", task: first.spec.id });
  return { status: "building", run: jobs };
}
