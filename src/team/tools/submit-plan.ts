import * as z from "zod";
import { defineTool } from "../../agent/tool";
import { bullets } from "../../roles/handoff";
import { Refusal } from "../../run/errors";
import { configured, Plan, TaskDraft } from "../../run/plan";
import { planFaults } from "../../run/plan-rules";
import type { Recording } from "../../tools/context";
import type { Crew } from "../crew";
import type { Reach } from "../reach";
import { contractPathFaults } from "../scope";

export interface Planner extends Reach, Recording {
  crew: Crew;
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
