import { Plan } from "../../run/schema/plan";
import { type PlanFault, planFaults } from "../../run/schema/plan-rules";
import type { RunState } from "../../run/state/state";
import { steer } from "../app/host";
import { persisted } from "../app/persisted";
import { tidy } from "./edits";

// The user's edits stay here while they are being typed or have a fault. Then they replace the run's plan,
// so that approving from anywhere approves what the panel shows.

/** `round` counts the plans that were sent back, since a new plan makes the edits to the last one void. */
const draft = persisted<{ round: number; plan: Plan } | undefined>("plan", undefined);

/** The part of the plan whose form is open: `task ID`, `contract INDEX` or `checks`. */
export const editing = persisted<string | undefined>("editing", undefined);

export function getDraft(state: RunState): Plan | undefined {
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

const judged = new WeakMap<Plan, PlanFault[]>();

export function findFaults(state: RunState, plan: Plan): PlanFault[] {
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
  const plan = getDraft(state);
  if (!plan) return true;
  if (findFaults(state, plan).length > 0) return false;
  const saving = saves.get(plan) ?? steer({ type: "edit_plan", plan: tidy(plan) });
  saves.set(plan, saving);
  const saved = await saving;
  saves.delete(plan);
  if (saved && getDraft(state) === plan) draft.set(undefined);
  return saved;
}
