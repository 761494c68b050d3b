import { LIMITS } from "../limits";
import { INTEGRATOR, PLANNER } from "../schema/agents";
import type { EventOf, RunEvent } from "../schema/events";
import { ENGINE, type TaskSpec } from "../schema/plan";
import type { Version } from "../schema/revision";
import { ensureAgent, post } from "./fold-board";
import { dropProbes } from "./fold-probes";
import { restPlanner, wakePlanner } from "./planner-rounds";
import { findAgent, getTask } from "./queries";
import type { RunState, TaskState, TaskStatus } from "./state";

export type TaskEvent = Exclude<Extract<RunEvent, { task: string }>, { type: "finish_refused" }>;

const MOVES: Record<TaskStatus, TaskStatus[]> = {
  pending: ["pending", "running", "skipped", "cancelled"],
  running: ["pending", "done", "failed", "skipped", "cancelled"],
  done: ["pending"],
  failed: ["pending", "skipped"],
  skipped: ["pending", "skipped"],
  cancelled: ["pending", "skipped"],
};

export function moveTask(task: TaskState, status: TaskStatus): void {
  if (!MOVES[task.status].includes(status))
    throw new Error(`Task "${task.spec.id}" cannot go from ${task.status} to ${status}.`);
  task.status = status;
  task.asleep = undefined;
  task.candidate = undefined;
  task.draft = undefined;
}

export function newTask(spec: TaskSpec, author?: string): TaskState {
  const owned = { ...spec, owns: [...spec.owns] };
  return {
    spec: owned,
    author,
    status: "pending",
    pass: 0,
    failures: 0,
    causes: [],
    taken: [],
    merged: false,
    waived: false,
  };
}

/** Gives a task that ended badly a fresh set of attempts, and tells it how the last one ended. */
export function reopen(task: TaskState): void {
  moveTask(task, "pending");
  if (task.stop)
    task.causes = [...task.causes.filter(({ kind }) => kind !== "retry"), { kind: "retry", stop: task.stop }];
  task.failures = 0;
  task.waived = false;
  task.dropped = undefined;
  task.stop = undefined;
}

export function moveHead(state: RunState, head: Version): void {
  state.head = head;
  state.epoch++;
  const review = state.reviews.at(-1);
  if (review) review.stale = true;
}

function credit(state: RunState, task: string, files: string[]): void {
  const written = new Set(files);
  state.authors = [...state.authors.filter(({ path }) => !written.has(path)), ...files.map((path) => ({ path, task }))];
  const agent = ensureAgent(state, task);
  agent.touched = [...new Set([...agent.touched, ...files])];
}

function start(state: RunState, task: TaskState): void {
  moveTask(task, "running");
  task.pass++;
  task.taken = [];
  if (task.spec.id === PLANNER) {
    wakePlanner(state);
    return;
  }
  const agent = ensureAgent(state, task.spec.id);
  agent.role = task.spec.role;
  agent.refusals = [];
  agent.acted = false;
}

function merge(state: RunState, task: TaskState, { task: id, summary, files, head, at }: EventOf<"task_merged">): void {
  task.lastMerge = task.candidate && { pass: task.pass, commit: task.candidate.commit };
  moveTask(task, "done");
  task.merged = true;
  task.summary = summary;
  task.causes = [];
  task.failures = 0;
  task.partial = undefined;
  state.rewrites = [];
  credit(state, id, files);
  moveHead(state, head);
  post(state, `tasks/${id}`, { value: summary, author: id, at });
}

function fail(state: RunState, task: TaskState, { task: id, stop, at }: EventOf<"task_failed">): void {
  task.failures++;
  const isWorker = id !== INTEGRATOR && id !== PLANNER;
  if (isWorker && task.failures < LIMITS.attempts) {
    moveTask(task, "pending");
    task.causes.push({ kind: "retry", stop });
    return;
  }
  moveTask(task, "failed");
  task.stop = stop;
  post(state, `tasks/${id}`, { value: `Failed: ${stop.message}`, author: ENGINE, at });
}

export function foldTask(state: RunState, event: TaskEvent): void {
  const task = getTask(state, event.task);
  const wasRunning = task.status === "running";
  switch (event.type) {
    case "task_started":
      start(state, task);
      break;
    case "task_slept":
      task.asleep = { on: event.on, id: event.id };
      break;
    case "task_woke":
      task.asleep = undefined;
      break;
    case "scope_granted":
      task.spec.owns.push(...event.globs);
      break;
    case "draft_shared":
      task.draft = { commit: event.commit, files: event.files };
      break;
    case "drafts_taken":
      for (const { task: id, commit, files } of event.sources)
        if (commit && files) task.taken.push({ task: id, pass: getTask(state, id).pass, commit, files });
      break;
    case "candidate_submitted":
      task.candidate = { seq: event.seq, commit: event.commit, summary: event.summary };
      break;
    case "candidate_returned":
      task.candidate = undefined;
      break;
    case "task_merged":
      merge(state, task, event);
      break;
    case "task_failed":
      fail(state, task, event);
      break;
    case "task_skipped":
      moveTask(task, "skipped");
      task.waived = event.waived;
      task.dropped = event.dropped;
      break;
    case "task_cancelled":
      moveTask(task, "cancelled");
      task.stop = { name: "stopped", message: "The user stopped this task." };
      break;
    case "task_reopened":
      reopen(task);
      if (event.cause) task.causes.push(event.cause);
      if (event.cause?.kind === "checks" && state.head)
        state.repairs.push({ task: event.task, tree: state.head.tree, edition: state.probing.edition });
      if (event.cause?.kind !== "checks") state.lastingReview = undefined;
      if (event.cause?.kind === "comments") state.unrouted = [];
      if (event.cause?.kind === "findings") for (const review of state.reviews) review.routed = true;
      break;
    case "partial_kept":
      task.partial = { commit: event.commit, files: event.files, status: "kept" };
      break;
    case "partial_wanted":
      if (task.partial) task.partial.status = "wanted";
      break;
    case "partial_taken":
      if (task.partial) task.partial.status = "taken";
      task.merged = true;
      credit(state, event.task, task.partial?.files ?? []);
      moveHead(state, event.head);
      break;
  }
  const hasEnded = wasRunning && task.status !== "running";
  if (hasEnded && event.task === PLANNER) restPlanner(state);
  else if (hasEnded && !task.merged) dropProbes(state, event.task);
  const agent = findAgent(state, event.task);
  if (agent && task.status !== "running") agent.doing = undefined;
}
