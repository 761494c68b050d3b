import { ownSystem } from "../roles/background";
import { plannerBrief } from "../roles/planner-brief";
import { roleNamed } from "../roles/roster";
import { type Crew, modelFor, type Shift } from "./crew";
import { runMember } from "./member";
import { reachOf } from "./reach";
import { PLANNER_TOOLS } from "./toolbox";
import { copyOwner } from "./workbench";

export async function plan(crew: Crew, shift: Shift): Promise<void> {
  const { ledger, workspace, background, config, images } = crew;
  const { state } = ledger;
  const role = roleNamed(background.guidance.roles, "planner");
  const carried = state.head && state.head.tree !== state.base?.tree ? state.head : undefined;
  const copy = carried && (await workspace.claimCopy(copyOwner(state, shift.job), carried.commit));
  try {
    const fixed = { setup: config.setup, checks: state.settings.checks ?? config.checks };
    const stop = await runMember(crew, shift, {
      ...{ id: role.name, role, model: await modelFor(crew, role), offered: PLANNER_TOOLS },
      context: async () => ({ crew, ledger, ...reachOf(crew, copy ?? workspace.live) }),
      brief: () => ({ system: ownSystem(role, background), text: plannerBrief(state, background, fixed), images }),
    });
    if (stop)
      ledger.record({
        type: "stage_failed",
        agent: role.name,
        stop: { ...stop, message: `No plan came about. ${stop.message}` },
      });
  } finally {
    await copy?.release();
  }
}
