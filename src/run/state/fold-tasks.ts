import { LIMITS } from "../limits";
import type { RunEvent } from "../schema/events";
import { ENGINE, INTEGRATOR, type TaskSpec } from "../schema/plan";
import type { Version } from "../schema/revision";
import { ensureAgent, post } from "./fold-board";
import { findAgent, getTask } from "./queries";
import type { RunState, TaskState, TaskStatus } from "./state";

export type TaskEvent = Extract<RunEvent, { task: string }>;

const MOVES: Record<TaskStatus, TaskStatus[]> = {
  pending: ["pending", "running", "skipped", "cancelled"],
  running: ["pending", "done", "failed", "skipped", "cancelled"],
  done: ["pending"],
  failed: ["pending", "skipped"],
  skipped: ["pending", "skipped"],
  cancelled: ["pending", "skipped"],
};

function move(task: TaskState, status: TaskStatus): void {
  if (!MOVES[task.status].includes(status))
    throw new Error(`Task "${task.spec.id}" cannot go from ${task.status} to ${status}.`);
  task.status = status;
  task.asleep = undefined;
}

export function newTask(spec: TaskSpec, status: TaskStatus = "pending"): TaskState {
  const owned = { ...spec, owns: [...spec.owns] };
  return { spec: owned, status, pass: 0, failures: 0, causes: [], refusals: [], merged: false, waived: false };
}

/** Gives a task that ended badly a fresh set of attempts, and tells it how the last one ended. */
export function reopen(task: TaskState): void {
  move(task, "pending");
  if (task.stop)
    task.causes = [...task.causes.filter(({ kind }) => kind !== "retry"), { kind: "retry", stop: task.stop }];
  Object.assign(task, { failures: 0, waived: false, stop: undefined });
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

export function foldTask(state: RunState, event: TaskEvent): void {
  const task = getTask(state, event.task);
  switch (event.type) {
    case "task_started":
      move(task, "running");
      task.pass++;
      task.refusals = [];
      // A fresh conversation has been told nothing yet.
      Object.assign(ensureAgent(state, event.task), { role: task.spec.role, heard: [], acted: false });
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
    case "finish_refused":
      task.refusals.push({ reason: event.reason, files: event.files });
      break;
    case "task_merged":
      move(task, "done");
      Object.assign(task, { merged: true, summary: event.summary, causes: [], failures: 0, partial: undefined });
      credit(state, event.task, event.files);
      moveHead(state, event.head);
      post(state, `tasks/${event.task}`, { value: event.summary, author: event.task, at: event.at });
      break;
    case "task_failed":
      task.failures++;
      if (task.failures < LIMITS.attempts && event.task !== INTEGRATOR) {
        move(task, "pending");
        task.causes.push({ kind: "retry", stop: event.stop });
      } else {
        move(task, "failed");
        task.stop = event.stop;
        post(state, `tasks/${event.task}`, { value: `Failed: ${event.stop.message}`, author: ENGINE, at: event.at });
      }
      break;
    case "task_skipped":
      move(task, "skipped");
      task.waived = event.waived;
      break;
    case "task_cancelled":
      move(task, "cancelled");
      task.stop = { name: "stopped", message: "The user stopped this task." };
      break;
    case "task_reopened":
      reopen(task);
      if (event.cause) task.causes.push(event.cause);
      if (event.cause?.kind === "checks" && state.head) state.repairs.push(state.head.tree);
      if (event.cause?.kind === "comments") state.unrouted = [];
      if (event.cause?.kind === "findings") for (const review of state.reviews) review.routed = true;
      break;
    case "partial_kept":
      task.partial = { commit: event.commit, files: event.files, fate: "kept" };
      break;
    case "partial_wanted":
      if (task.partial) task.partial.fate = "wanted";
      break;
    case "partial_taken":
      if (task.partial) task.partial.fate = "taken";
      task.merged = true;
      credit(state, event.task, task.partial?.files ?? []);
      moveHead(state, event.head);
      break;
  }
  const agent = findAgent(state, event.task);
  if (agent && task.status !== "running") agent.doing = undefined;
}
