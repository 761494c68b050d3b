import type { Plan } from "../../run/schema/plan";
import type { PlanFault } from "../../run/schema/plan-rules";
import type { RunState } from "../../run/state/state";
import { awaitsApproval } from "../../run/views/phase";
import { findDraftFaults } from "../../run/views/plan-draft";
import { isWaitingFor, send } from "../app/host";
import { persisted } from "../app/persisted";
import { redraw } from "../app/redraw";
import { isReplay } from "../app/status";
import { store } from "../app/store";

// The host keeps the user's edits, so that every panel and the palette see the same plan.

/** The part of the plan whose form is open: `task ID`, `contract INDEX` or `checks`. */
export const editing = persisted<string | undefined>("editing", undefined);

export function receivePlanDraft(plan: Plan | undefined): void {
  if (!isWaitingFor("draft_plan")) store.planDraft = plan;
}

/** The plan with the user's edits. */
export function getShownPlan(state: RunState): Plan | undefined {
  return (state.planStage === "proposed" ? store.planDraft : undefined) ?? state.plan;
}

/** A recording has replies only for the tasks that it was made with. */
export function isEditable(state: RunState): boolean {
  return state.planStage === "proposed" && awaitsApproval(state) && !isReplay(state);
}

/** Without a plan, the edits are dropped. */
export async function change(plan: Plan | undefined): Promise<void> {
  store.planDraft = plan;
  redraw();
  await send({ type: "draft_plan", plan });
}

export function revert(): Promise<void> {
  editing.set(undefined);
  return change(undefined);
}

/** The draft becomes the run's plan, unless it has a fault. */
export function save(): Promise<boolean> {
  return send({ type: "save_plan" });
}

const judged = new WeakMap<Plan, PlanFault[]>();

export function findFaults(state: RunState, plan: Plan): PlanFault[] {
  const faults = judged.get(plan) ?? findDraftFaults(plan, state.roles);
  judged.set(plan, faults);
  return faults;
}
