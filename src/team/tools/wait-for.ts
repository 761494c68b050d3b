import * as z from "zod";
import { defineTool } from "../../agent/tool";
import { quoted } from "../../board/quote";
import { Refusal } from "../../run/errors";
import { findTask, isOpen } from "../../run/state/queries";
import type { RunState, TaskState } from "../../run/state/state";
import type { Worker } from "../agents/worker";
import { findBlockers } from "../scheduler/tasks";

function listAwaited(state: RunState, task: TaskState): TaskState[] {
  if (task.status === "pending") return findBlockers(state, task);
  const awaited = task.asleep?.on === "task" ? findTask(state, task.asleep.id) : undefined;
  return awaited ? [awaited] : [];
}

/** Whether `task` cannot end before `other` has. */
export function needs(state: RunState, task: TaskState, other: TaskState): boolean {
  const chain = new Set([task]);
  for (const link of chain) {
    for (const awaited of listAwaited(state, link)) chain.add(awaited);
  }
  return chain.has(other);
}

export const waitFor = defineTool({
  name: "wait_for",
  description: "Sleep until another task has merged, and get its files into your copy.",
  input: z.object({ task: z.string() }),
  label: ({ task }) => `Waiting for ${task}`,
  async run({ task: id }, worker: Worker, call) {
    const { journal, task } = worker;
    const { state } = journal;
    const awaited = state.tasks.find(({ spec }) => spec.id === id);
    if (!awaited)
      throw new Refusal(
        `There is no task "${id}". The tasks are: ${state.tasks.map(({ spec }) => spec.id).join(", ")}.`,
      );
    const cycle = new Refusal(
      `Waiting for ${id} would be a cycle: it cannot finish before you do. Go on by the contracts.`,
    );
    if (isOpen(awaited) && !task.asleep) {
      if (needs(state, awaited, task)) throw cycle;
      journal.record({ type: "task_slept", task: call.agent, on: "task", id });
    }
    await call.until(() => !task.asleep);
    if (awaited.status === "pending" && needs(state, awaited, task)) throw cycle;
    if (awaited.status !== "done")
      return `${id} is ${awaited.status}, and its work is not there. Go on by the contracts, and say what you could not try.`;
    return `${id} has merged.${await worker.update()}\n${quoted(awaited.summary ?? "", { summary_of: id })}`;
  },
});
