import * as z from "zod";
import { type Call, defineTool } from "../../agent/tool";
import { quoted } from "../../board/quote";
import { Refusal } from "../../run/errors";
import { findTask } from "../../run/state/queries";
import type { RunState, TaskState } from "../../run/state/state";
import { nameFiles } from "../../run/views/verdict-text";
import type { Worker } from "../agents/worker";
import { findBlockers, isWaitOver } from "../scheduler/tasks";

function listAwaited(state: RunState, task: TaskState): TaskState[] {
  if (task.status === "pending") return findBlockers(state, task);
  const { asleep } = task;
  const awaited = asleep && asleep.on !== "ask" ? findTask(state, asleep.id) : undefined;
  const isAboutToWake = asleep?.on === "draft" && awaited?.draft !== undefined;
  return awaited && !isAboutToWake ? [awaited] : [];
}

/** Whether `task` cannot end before `other` has. */
export function needs(state: RunState, task: TaskState, other: TaskState): boolean {
  const chain = new Set([task]);
  for (const link of chain) {
    for (const awaited of listAwaited(state, link)) chain.add(awaited);
  }
  return chain.has(other);
}

function findOther(state: RunState, id: string): TaskState {
  const other = state.tasks.find(({ spec }) => spec.id === id);
  if (other) return other;
  throw new Refusal(`There is no task "${id}". The tasks are: ${state.tasks.map(({ spec }) => spec.id).join(", ")}.`);
}

/** Gives up the task's slot until the other has ended, or has shared a draft. */
async function sleepOn({ journal, task }: Worker, call: Call, other: TaskState, on: "task" | "draft"): Promise<void> {
  const { state } = journal;
  const { id } = other.spec;
  const cycle = new Refusal(
    `Waiting for ${id} would be a cycle: it cannot finish before you do. Go on by the contracts.`,
  );
  if (!isWaitOver(other, on) && !task.asleep) {
    if (needs(state, other, task)) throw cycle;
    journal.record({ type: "task_slept", task: call.agent, on, id });
  }
  await call.until(() => !task.asleep);
  if (other.status === "pending" && needs(state, other, task)) throw cycle;
}

const describeMissing = ({ spec, status }: TaskState): string =>
  `${spec.id} is ${status}, and its work is not there. Go on by the contracts, and say what you could not try.`;

export const waitFor = defineTool({
  name: "wait_for",
  description: "Sleep until another task has merged, and get its files into your copy.",
  input: z.object({ task: z.string() }),
  label: ({ task }) => `Waiting for ${task}`,
  async run({ task: id }, worker: Worker, call) {
    const awaited = findOther(worker.journal.state, id);
    await worker.shareDraft();
    await sleepOn(worker, call, awaited, "task");
    if (awaited.status !== "done") return describeMissing(awaited);
    return `${id} has merged.${await worker.update()}\n${quoted(awaited.summary ?? "", { summary_of: id })}`;
  },
});

function describeSource(source: TaskState, taker: TaskState): string {
  const { spec, draft, status } = source;
  if (!draft) return status === "done" ? `${spec.id} has merged.` : describeMissing(source);
  if (taker.taken.some(({ commit }) => commit === draft.commit)) return `${spec.id} has shared nothing new.`;
  return `You have the draft of ${spec.id}: ${nameFiles(draft.files)}.`;
}

export const takeDrafts = defineTool({
  name: "take_drafts",
  description: "Sleep until these tasks have written their parts, and get those into your copy to run with.",
  input: z.object({ tasks: z.array(z.string()).min(1) }),
  label: ({ tasks }) => `Taking the drafts of ${tasks.join(", ")}`,
  async run({ tasks }, worker: Worker, call) {
    const { journal, task } = worker;
    const others = [...new Set(tasks)].map((id) => findOther(journal.state, id)).filter((other) => other !== task);
    await worker.shareDraft();
    for (const other of others) await sleepOn(worker, call, other, "draft");
    const news = others.map((other) => describeSource(other, task));
    const sources = others.map(({ spec, draft }) => ({ task: spec.id, ...draft }));
    journal.record({ type: "drafts_taken", task: call.agent, sources });
    return `${news.join(" ")}${await worker.update()}`;
  },
});
