import { type Contract, Plan, type TaskSpec } from "../../run/plan";
import { type PlanFault, planFaults } from "../../run/plan-rules";
import type { RunState } from "../../run/state";
import { steer } from "../host";
import { kept } from "../kept";

// The user's edits stay here while they are being typed or have a fault. Then they replace the run's plan,
// so that approving from anywhere approves what the panel shows.

/** `round` counts the plans that were sent back, since a new plan makes the edits to the last one void. */
const draft = kept<{ round: number; plan: Plan } | undefined>("plan", undefined);

/** The part of the plan whose form is open: `task ID`, `contract INDEX` or `checks`. */
export const editing = kept<string | undefined>("editing", undefined);

export function draftOf(state: RunState): Plan | undefined {
  const { round, plan } = draft.get() ?? {};
  return state.planStage === "proposed" && round === state.planFeedback.length ? plan : undefined;
}

export function change(state: RunState, plan: Plan): void {
  draft.set({ round: state.planFeedback.length, plan });
}

export function revert(): void {
  draft.set(undefined);
  editing.set(undefined);
}

const filled = (lines: string[]): string[] => lines.map((line) => line.trim()).filter(Boolean);
const optional = (text: string | undefined): string | undefined => text?.trim() || undefined;

/** Without the blank lines and fields that typing leaves. */
export function tidy(plan: Plan): Plan {
  return {
    ...plan,
    setup: optional(plan.setup),
    checks: filled(plan.checks),
    contracts: plan.contracts.map((contract) => ({ ...contract, path: optional(contract.path) })),
    tasks: plan.tasks.map((task) => ({
      ...task,
      ...{ owns: filled(task.owns), acceptance: filled(task.acceptance) },
      ...{ verify: optional(task.verify), model: optional(task.model) },
    })),
  };
}

const judged = new WeakMap<Plan, PlanFault[]>();

export function faultsOf(state: RunState, plan: Plan): PlanFault[] {
  const malformed = (): PlanFault[] =>
    Plan.safeParse(plan).error?.issues.map(({ path, message }) => ({
      tasks: [],
      message: `The ${String(path.at(-1))} of contract ${Number(path[1]) + 1}: ${message}.`,
    })) ?? [];
  const faults = judged.get(plan) ?? [...malformed(), ...planFaults(tidy(plan), state.roles)];
  judged.set(plan, faults);
  return faults;
}

const saves = new WeakMap<Plan, Promise<boolean>>();

/** Gives whether the run now has the plan that the panel shows. */
export async function save(state: RunState): Promise<boolean> {
  const plan = draftOf(state);
  if (!plan) return true;
  if (faultsOf(state, plan).length > 0) return false;
  const saving = saves.get(plan) ?? steer({ type: "edit_plan", plan: tidy(plan) });
  saves.set(plan, saving);
  const saved = await saving;
  saves.delete(plan);
  if (saved && draftOf(state) === plan) draft.set(undefined);
  return saved;
}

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
