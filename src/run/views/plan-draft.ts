import { Plan, type RoleCard } from "../schema/plan";
import { type PlanFault, planFaults } from "../schema/plan-rules";

// A draft is a plan that the user is editing. It may have blank fields and faults.

const dropBlankLines = (lines: string[]): string[] => lines.map((line) => line.trim()).filter(Boolean);
const dropIfBlank = (text: string | undefined): string | undefined => text?.trim() || undefined;

/** Without the blank lines and fields that typing leaves. */
export function tidyDraft(plan: Plan): Plan {
  return {
    ...plan,
    setup: dropIfBlank(plan.setup),
    checks: dropBlankLines(plan.checks),
    contracts: plan.contracts.map((contract) => ({ ...contract, path: dropIfBlank(contract.path) })),
    tasks: plan.tasks.map((task) => ({
      ...task,
      owns: dropBlankLines(task.owns),
      acceptance: dropBlankLines(task.acceptance),
      verify: dropIfBlank(task.verify),
      model: dropIfBlank(task.model),
    })),
  };
}

export function findDraftFaults(plan: Plan, roles: RoleCard[]): PlanFault[] {
  const malformed = (Plan.safeParse(plan).error?.issues ?? []).map(({ path, message }) => ({
    tasks: [],
    message: `The ${String(path.at(-1))} of contract ${Number(path[1]) + 1}: ${message}.`,
  }));
  return [...malformed, ...planFaults(tidyDraft(plan), roles)];
}
