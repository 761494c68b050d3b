import { defineTool } from "../../agent/tool";
import { refuseIfNoteIsUnread } from "../../board/news";
import { bullets } from "../../roles/handoff";
import { Refusal } from "../../run/errors";
import { PLANNER } from "../../run/schema/agents";
import type { EventBody } from "../../run/schema/events";
import { configured, getConfiguredCommands, PlanDraft, USER, withRecipe } from "../../run/schema/plan";
import { planFaults } from "../../run/schema/plan-rules";
import type { RunState } from "../../run/state/state";
import { refuseMasks } from "../../text/masks";
import { describeLeftOut, listDropped } from "../agents/dropped";
import type { Planner } from "../agents/planner";
import type { Worker } from "../agents/worker";
import { getHead } from "../jobs/head";
import { contractPathFaults } from "../policy/contract-paths";

/** What the planner wrote goes into the head, so that every task starts from it. */
async function mergeSkeleton(worker: Worker | undefined): Promise<EventBody[]> {
  if (!worker || worker.journal.state.purpose?.kind === "plan") return [];
  const { journal, runContext } = worker;
  const { own, strays } = await worker.listChanges();
  const leftOut = describeLeftOut(PLANNER, await listDropped(worker, [...own, ...strays]), strays);
  const notices: EventBody[] = leftOut ? [{ type: "noticed", text: leftOut }] : [];
  if (own.length === 0) return notices;

  const commit = await worker.commit(own);
  const { version, conflicts } = await runContext.workspace.objects.merge(getHead(journal.state).commit, commit);
  if (conflicts.length > 0) {
    const advice = await worker.update();
    throw new Refusal(`The plan was not taken.${advice}`);
  }
  return [...notices, { type: "skeleton_merged", head: version, files: own.map(({ path }) => path) }];
}

/** A plan that replaces one which awaits approval needs an approval of its own. */
function withdrawWaitingPlan({ planStage, messages }: RunState): EventBody[] {
  const feedback = messages.findLast(({ from }) => from === USER)?.text ?? "";
  return planStage === "proposed" ? [{ type: "plan_returned", feedback }] : [];
}

export const submitPlan = defineTool({
  name: "submit_plan",
  description: "Hand in a plan for a team. What you have written is the skeleton that every task starts from.",
  input: PlanDraft,
  label: () => "Submitting the plan",
  async run(draft, { runContext, journal, files, worker }: Planner, call) {
    const { state } = journal;
    if (state.planStage === "approved") throw new Refusal("The work has begun. Use change_plan to add tasks.");
    refuseMasks(JSON.stringify(draft), "a plan");
    const plan = configured(
      withRecipe(draft, runContext.promptContext.recipe),
      getConfiguredCommands(runContext.config),
    );
    const faults = [
      ...planFaults(plan, state.roles).map(({ message }) => message),
      ...(await contractPathFaults(plan, files, runContext)),
    ];
    if (faults.length > 0)
      throw new Refusal(`The plan was not taken. Correct this, and submit all of it again:\n${bullets(faults)}`);
    if (call.followsFailure)
      throw new Refusal("The plan was not taken: an earlier call of this reply failed. Read its result first.");

    const skeleton = await mergeSkeleton(worker);
    refuseIfNoteIsUnread(state, call.agent);
    const notices = skeleton.flatMap((event) => (event.type === "noticed" ? [event.text] : []));
    const proposed: EventBody = { type: "plan_proposed", plan, by: call.agent };
    return call.conclude([...withdrawWaitingPlan(state), ...skeleton, proposed], {
      text: ["The plan goes to the user.", ...notices].join(" "),
      ends: true,
    });
  },
});
