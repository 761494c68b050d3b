import type { Contract, Plan, TaskSpec } from "../../run/schema/plan";

export function withTask(plan: Plan, id: string, fields: Partial<TaskSpec>): Plan {
  return { ...plan, tasks: plan.tasks.map((task) => (task.id === id ? { ...task, ...fields } : task)) };
}

export function newTask({ tasks }: Plan, role: string): TaskSpec {
  let number = tasks.length + 1;
  while (tasks.some(({ id }) => id.toLowerCase() === `task-${number}`)) number++;
  return { id: `task-${number}`, role, title: "", description: "", owns: [], depends_on: [], uses: [], acceptance: [] };
}

/** Its dependents take over its dependencies, so the order of the rest holds. */
export function withoutTask(plan: Plan, { id, depends_on: inherited }: TaskSpec): Plan {
  const tasks = plan.tasks
    .filter((task) => task.id !== id)
    .map((task) => {
      const before = task.depends_on.flatMap((other) => (other === id ? inherited : [other]));
      return { ...task, depends_on: [...new Set(before)].filter((other) => other !== task.id) };
    });
  return { ...plan, tasks };
}

/** Replaces or removes a contract. The tasks that use it follow. */
export function withContract(plan: Plan, index: number, contract: Contract | undefined): Plan {
  const key = plan.contracts[index]?.key;
  const contracts = plan.contracts.toSpliced(index, 1, ...(contract ? [contract] : []));
  // While a key is being typed it may pass through another contract's, whose users must stay with that one.
  const shared = contracts.some((other) => other.key === key);
  const follow = (used: string): string[] => (used !== key || shared ? [used] : contract ? [contract.key] : []);
  return { ...plan, contracts, tasks: plan.tasks.map((task) => ({ ...task, uses: task.uses.flatMap(follow) })) };
}
