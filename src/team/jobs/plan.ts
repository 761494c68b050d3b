import { plannerBrief } from "../../roles/planner-brief";
import { ownSystem } from "../../roles/prompt-context";
import { roleNamed } from "../../roles/roster";
import { copyOwner } from "../agents/environment";
import { createReadAccess } from "../agents/read-access";
import { runTeamAgent } from "../agents/team-agent";
import { type JobContext, type RunContext, selectModel } from "../context";
import { PLANNER_TOOLS } from "../tools/tool-lists";

export async function plan(context: RunContext, shift: JobContext): Promise<void> {
  const { journal, workspace, promptContext, config, images } = context;
  const { state } = journal;
  const role = roleNamed(promptContext.guidance.roles, "planner");
  const carried = state.head && state.head.tree !== state.base?.tree ? state.head : undefined;
  const copy = carried && (await workspace.claimCopy(copyOwner(state, shift.job), carried.commit));
  try {
    const fixed = { setup: config.setup, checks: state.settings.checks ?? config.checks };
    const stop = await runTeamAgent(context, shift, {
      id: role.name,
      role,
      model: await selectModel(context, role),
      offered: PLANNER_TOOLS,
      context: async () => ({ context, journal, ...createReadAccess(context, copy ?? workspace.live) }),
      brief: () => ({
        system: ownSystem(role, promptContext),
        text: plannerBrief(state, promptContext, fixed),
        images,
      }),
    });
    if (stop)
      journal.record({
        type: "stage_failed",
        agent: role.name,
        stop: { ...stop, message: `No plan came about. ${stop.message}` },
      });
  } finally {
    await copy?.release();
  }
}
