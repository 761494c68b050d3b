import * as z from "zod";
import { defineTool } from "../../agent/tool";
import { bullets } from "../../roles/handoff";
import type { ProjectConfig } from "../../run/config";
import { Refusal } from "../../run/errors";
import { Plan, TaskDraft } from "../../run/plan";
import { planFaults } from "../../run/plan-rules";
import type { Recording } from "../../tools/context";
import type { Crew } from "../crew";
import type { Reach } from "../reach";
import { contractPathFaults } from "../scope";

export interface Planner extends Reach, Recording {
  crew: Crew;
}

/** The project's own setup and checks replace a plan's. */
export function configured(plan: Plan, config: ProjectConfig): Plan {
  const { setup = plan.setup, checks = plan.checks } = config;
  return {
    ...plan,
    setup,
    setup_inputs: config.setup_inputs ?? (config.setup ? undefined : plan.setup_inputs),
    checks,
  };
}

export const submitPlan = defineTool({
  name: "submit_plan",
  description: "Hand in the plan. Faults come back to you to correct.",
  input: Plan.extend({ tasks: z.array(TaskDraft) }),
  label: () => "Submitting the plan",
  async run(draft, { crew, ledger, files }: Planner, call) {
    const plan = configured(draft, crew.config);
    const faults = [
      ...planFaults(plan, ledger.state.roles).map(({ message }) => message),
      ...(await contractPathFaults(plan, files, crew)),
    ];
    if (faults.length > 0)
      throw new Refusal(`The plan was not taken. Correct this, and submit all of it again:\n${bullets(faults)}`);
    return call.conclude([{ type: "plan_proposed", plan, by: call.agent }], {
      text: "The plan goes to the user.",
      ends: true,
    });
  },
});
