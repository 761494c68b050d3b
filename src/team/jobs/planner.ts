import type { Continuity } from "../../agent/agent";
import { withUnheardMessages } from "../../board/news";
import { type Checkout, plannerBrief, plannerUpdate } from "../../roles/planner-brief";
import { ownSystem } from "../../roles/prompt-context";
import { roleNamed } from "../../roles/roster";
import { PLANNER } from "../../run/schema/agents";
import { findTask } from "../../run/state/queries";
import { openPlanner } from "../agents/planner";
import { runTeamAgent } from "../agents/team-agent";
import { type JobContext, type RunContext, selectModel } from "../context";
import { preparePlannerFailure } from "../tools/give-up";
import { PLANNER_TOOLS } from "../tools/tool-lists";

function createContinuity(
  { journal: { state }, promptContext, images, readLastTurn }: RunContext,
  checkout: Checkout,
): Continuity {
  return {
    readLastTurn: () => readLastTurn()?.readPlannerConversation(),
    prompt({ system, turns }, { newTurn }) {
      const told = [system, ...turns.flatMap((turn) => (turn.role === "user" ? turn.texts : []))];
      const isKnown = (text: string): boolean => told.some((earlier) => earlier.includes(text));
      const update = plannerUpdate(state, promptContext, checkout, { newTurn, isKnown });
      return { ...withUnheardMessages(state, PLANNER, update), images: newTurn ? images : undefined };
    },
  };
}

/** One round of the planner: until it has answered, planned, or handed in a change of its own. */
export async function runPlanner(context: RunContext, job: JobContext): Promise<void> {
  const { journal, workspace, promptContext, images } = context;
  const { state } = journal;
  const { handIns } = state.planner;
  const role = roleNamed(promptContext.guidance.roles, PLANNER);
  const [model, branch, dirtyFiles] = await Promise.all([
    selectModel(context, role),
    workspace.history.branch(),
    workspace.history.dirtyFiles(),
  ]);
  const checkout = { branch, dirtyFiles };
  const planner = await openPlanner(context);
  try {
    const stop = await runTeamAgent(context, job, {
      id: PLANNER,
      role,
      model,
      tools: PLANNER_TOOLS,
      context: planner.getContext,
      continuity: createContinuity(context, checkout),
      brief: () => ({
        system: ownSystem(role, promptContext),
        text: plannerBrief(state, promptContext, checkout),
        images,
      }),
    });
    if (stop) {
      const events = await preparePlannerFailure(state, planner.getWorker(), stop);
      job.signal.throwIfAborted();
      journal.record(...events);
    }
  } finally {
    const worker = planner.getWorker();
    const wasStopped = findTask(state, PLANNER)?.status === "cancelled";
    if (worker && wasStopped) journal.record(...(await worker.keepPartialWork()));
    if (state.planner.handIns !== handIns) await worker?.copy.release();
  }
}
