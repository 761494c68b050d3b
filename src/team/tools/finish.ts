import * as z from "zod";
import { defineTool } from "../../agent/tool";
import type { EventBody } from "../../run/schema/events";
import { type Commands, PlanDraft, withRecipe } from "../../run/schema/plan";
import type { RunState } from "../../run/state/state";
import { handIn } from "../agents/candidate";
import { type Planner, refuseUnlessPlannerMayChange } from "../agents/planner";
import type { Worker } from "../agents/worker";

export const finish = defineTool({
  name: "finish",
  description: "End your task and hand in your work.",
  input: z.object({ summary: z.string() }),
  label: () => "Finishing",
  run: ({ summary }, worker: Worker, call) => handIn(worker, call, summary),
});

/** A turn's checks can be added to and never narrowed, or a failing one could be dropped in place of a repair. */
export function chooseCommands({ plan, planStage, after }: RunState, given: Commands, recipe: Commands): Commands {
  const known = (planStage === "approved" ? plan : after?.commands) ?? {};
  const kept = planStage === "approved" || !given.checks?.length ? (known.checks ?? []) : [];
  const { setup = known.setup, services = known.services, env = known.env } = given;
  const checks = [...new Set([...kept, ...(given.checks ?? [])])];
  return withRecipe({ setup, setup_inputs: known.setup_inputs, checks, services, env }, recipe);
}

export const finishOwnChange = defineTool({
  name: "finish",
  description: "Propose the change that you made yourself. The checks and a reviewer follow.",
  input: z.object({
    summary: z.string().describe("For the user: what you changed, what you ran, and what is unverified"),
    checks: z
      .array(z.string().trim().min(1))
      .optional()
      .describe("By default, the last turn's, or else those of the recipe"),
    setup: z.string().optional().describe("A command that must run before the checks can"),
    services: PlanDraft.shape.services,
    env: PlanDraft.shape.env,
  }),
  label: () => "Finishing",
  async run({ summary, ...given }, planner: Planner, call) {
    const { state } = planner.journal;
    refuseUnlessPlannerMayChange(state);
    function takeTask(): EventBody[] {
      const commands = chooseCommands(state, given, planner.runContext.promptContext.recipe);
      const took: EventBody = { type: "planner_took_task", commands };
      // The user may have decided on the last turn's proposal while the planner worked.
      return state.carried && state.planStage !== "approved" ? [took, { type: "snapshot_requested" }] : [took];
    }
    return handIn(await planner.openCopy(call), call, summary, takeTask);
  },
});
