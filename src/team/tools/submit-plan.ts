import * as z from "zod";
import { defineTool } from "../../agent/tool";
import { bullets } from "../../roles/handoff";
import { Refusal } from "../../run/errors";
import { configured, Plan, TaskDraft } from "../../run/schema/plan";
import { planFaults } from "../../run/schema/plan-rules";
import { refuseMasks } from "../../text/masks";
import type { Recording } from "../../tools/context";
import type { ReadAccess } from "../agents/read-access";
import type { RunContext } from "../context";
import { contractPathFaults } from "../policy/write-scope";

export interface Planner extends ReadAccess, Recording {
  context: RunContext;
}

export const submitPlan = defineTool({
  name: "submit_plan",
  description: "Hand in the plan. Faults come back to you to correct.",
  input: Plan.extend({ tasks: z.array(TaskDraft) }),
  label: () => "Submitting the plan",
  async run(draft, { context, journal, files }: Planner, call) {
    refuseMasks(JSON.stringify(draft), "a plan");
    const plan = configured(draft, context.config);
    const faults = [
      ...planFaults(plan, journal.state.roles).map(({ message }) => message),
      ...(await contractPathFaults(plan, files, context)),
    ];
    if (faults.length > 0)
      throw new Refusal(`The plan was not taken. Correct this, and submit all of it again:\n${bullets(faults)}`);
    return call.conclude([{ type: "plan_proposed", plan, by: call.agent }], {
      text: "The plan goes to the user.",
      ends: true,
    });
  },
});
