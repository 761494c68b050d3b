import * as z from "zod";
import { defineTool } from "../../agent/tool";
import { Refusal } from "../../run/errors";
import { askUser } from "../../run/journal";
import { ALLOW, REFUSE } from "../../run/schema/asks";
import { TaskDraft, type TaskSpec } from "../../run/schema/plan";
import { planFaults } from "../../run/schema/plan-rules";
import { isOpen } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import type { Worker } from "../agents/worker";

/** Throws a `Refusal` unless the plan stays valid with these tasks added. `ending` are tasks that are about to be stopped. */
export function refuseFaultyTasks({ plan, tasks, roles }: RunState, added: TaskSpec[], ending: string[] = []): void {
  if (!plan) return;
  const specs = tasks.map((task) => task.spec);
  const finished = [...ending, ...tasks.filter((task) => !isOpen(task)).map((task) => task.spec.id)];
  const listFaults = (all: TaskSpec[]): string[] =>
    planFaults({ ...plan, tasks: all }, roles, finished).map(({ message }) => message);
  // Granted scopes and reopened tasks may overlap already. Locks keep those apart, and they are not the new tasks' fault.
  const known = listFaults(specs);
  const faults = listFaults([...specs, ...added]).filter((message) => !known.includes(message));
  if (faults.length > 0) throw new Refusal(`The task was not added. ${faults.join(" ")}`);
}

export const proposeTask = defineTool({
  name: "propose_task",
  description: "Add a task for work that the request needs and no task covers.",
  input: z.object({ task: TaskDraft.omit({ reads: true }) }),
  label: ({ task }) => `Proposing ${task.id}`,
  async run({ task: spec }, { journal }: Worker, call) {
    const { state } = journal;
    refuseFaultyTasks(state, [spec]);
    if (!state.settings.unattended) {
      const detail = [
        spec.description,
        `Owns: ${spec.owns.join(", ") || "nothing"}`,
        spec.verify && `Verify: ${spec.verify}`,
      ]
        .filter(Boolean)
        .join("\n");
      const text = `${call.agent} proposes a new ${spec.role} task: ${spec.title}`;
      const answer = await askUser(journal, call, { kind: "task", text, detail, options: [ALLOW, REFUSE] });
      if (answer !== ALLOW)
        throw new Refusal("The user did not want that task. Go on with your own, and mention the gap in your summary.");
      refuseFaultyTasks(state, [spec]);
    }
    return call.conclude([{ type: "task_added", spec, by: call.agent }], `${spec.id} has joined the plan.`);
  },
});
