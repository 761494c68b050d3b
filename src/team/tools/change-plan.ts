import * as z from "zod";
import { defineTool } from "../../agent/tool";
import { Refusal } from "../../run/errors";
import { PLANNER } from "../../run/schema/agents";
import type { EventBody } from "../../run/schema/events";
import { TaskDraft } from "../../run/schema/plan";
import type { RunState, TaskState } from "../../run/state/state";
import type { Recording } from "../../tools/context";
import { refuseFaultyTasks } from "./propose-task";

function requireWorkersTask({ tasks }: RunState, id: string): TaskState {
  const workers = tasks.filter(({ spec }) => spec.id !== PLANNER);
  const task = workers.find(({ spec }) => spec.id === id);
  if (task) return task;
  throw new Refusal(`There is no task "${id}". The tasks are: ${workers.map(({ spec }) => spec.id).join(", ")}.`);
}

function drop(state: RunState, id: string): EventBody {
  if (requireWorkersTask(state, id).merged)
    throw new Refusal(`${id} has merged, so it cannot be dropped. Instruct it to take its work out.`);
  return { type: "task_skipped", task: id, waived: true, dropped: true };
}

/** A task that is running hears of it with its next step. Any other starts from it. */
function instruct(state: RunState, { task, text }: { task: string; text: string }): EventBody {
  if (requireWorkersTask(state, task).status === "running")
    return { type: "message_sent", from: PLANNER, to: task, text };
  return { type: "task_reopened", task, cause: { kind: "instruction", text } };
}

export const changePlan = defineTool({
  name: "change_plan",
  description:
    "Change the plan once the work has begun: add tasks, drop tasks, or instruct any task, even a finished one.",
  input: z.object({
    add: z.array(TaskDraft).default([]),
    drop: z.array(z.string()).default([]),
    instruct: z.array(z.object({ task: z.string(), text: z.string().trim().min(1) })).default([]),
  }),
  label: () => "Changing the plan",
  run(change, { journal: { state } }: Recording, call) {
    if (state.planStage !== "approved") throw new Refusal("No work has begun. Hand in a whole plan with submit_plan.");
    const events = [...change.drop.map((id) => drop(state, id)), ...change.instruct.map((one) => instruct(state, one))];
    refuseFaultyTasks(state, change.add, change.drop);
    for (const spec of change.add) events.push({ type: "task_added", spec, by: call.agent });
    return call.conclude(events, "The plan is changed. Tell the user with submit_answer.");
  },
});
