import type { Continuity } from "../../agent/agent";
import { recallTexts } from "../../agent/conversation";
import { withUnheardMessages } from "../../board/news";
import { findNamedFiles, readExcerpts } from "../../roles/excerpts";
import { type Checkout, plannerBrief, plannerUpdate } from "../../roles/planner-brief";
import { ownSystem } from "../../roles/prompt-context";
import { roleNamed } from "../../roles/roster";
import { PLANNER } from "../../run/schema/agents";
import { findAgent, findTask } from "../../run/state/queries";
import { mayBeForked } from "../agents/inheritance";
import { openPlanner, type Planner } from "../agents/planner";
import { runTeamAgent } from "../agents/team-agent";
import { type JobContext, type RunContext, selectModel } from "../context";
import { chooseCommands } from "../tools/finish";
import { preparePlannerFailure } from "../tools/give-up";
import { PLANNER_TOOLS, TASK_TOOLS } from "../tools/tool-lists";

function createContinuity(
  { journal: { state }, promptContext, images, readLastTurn }: RunContext,
  checkout: Checkout,
): Continuity {
  return {
    readLastTurn: () => readLastTurn()?.readPlannerConversation(),
    prompt(conversation, { newTurn }) {
      const update = plannerUpdate(state, promptContext, checkout, { newTurn, isKnown: recallTexts(conversation) });
      return { prompt: { ...withUnheardMessages(state, PLANNER, update), images: newTurn ? images : undefined } };
    },
  };
}

async function readCheckout(
  { journal: { state }, workspace }: RunContext,
  getPlanner: () => Promise<Planner>,
): Promise<Checkout> {
  const { base, head, request } = state;
  const isFirstRound = !findAgent(state, PLANNER)?.job;
  const [branch, dirtyFiles, proposed, named] = await Promise.all([
    workspace.history.branch(),
    workspace.history.dirtyFiles(),
    base && head ? workspace.objects.changes(base.commit, head.commit) : [],
    isFirstRound ? findNamedFiles(workspace.live, request, workspace.folder) : [],
  ]);
  const excerpts = named.length > 0 ? await readExcerpts((await getPlanner()).files, named) : "";
  return { branch, dirtyFiles, proposedFiles: proposed.map(({ path }) => path), excerpts };
}

/** Lets the base's checks begin at the planner's first edit. A setup that is due is left until the plan names it. */
function expectCommands({ journal, promptContext }: RunContext): void {
  const { state } = journal;
  if (state.plan || state.expected) return;
  const usual = chooseCommands(state, {}, promptContext.recipe);
  const { setup = usual.setup, checks = usual.checks } = state.configured;
  const isSetUp = setup === undefined || setup === usual.setup_done;
  if (isSetUp && checks?.length) journal.record({ type: "planner_expects", commands: { ...usual, setup, checks } });
}

/** One round of the planner: until it has answered, planned, or handed in a change of its own. */
export async function runPlanner(context: RunContext, job: JobContext): Promise<void> {
  const { journal, promptContext, images } = context;
  const { state } = journal;
  const { handIns } = state.planner;
  const role = roleNamed(promptContext.guidance.roles, PLANNER);
  expectCommands(context);
  const planner = await openPlanner(context, job.signal);
  try {
    const [model, hasForks, checkout] = await Promise.all([
      selectModel(context, role),
      mayBeForked(context),
      readCheckout(context, planner.getContext),
    ]);
    const stop = await runTeamAgent(context, job, {
      id: PLANNER,
      role,
      model,
      tools: PLANNER_TOOLS,
      toolsOfForks: hasForks ? TASK_TOOLS.map((tool) => tool.spec()) : [],
      context: planner.getContext,
      afterCalls: async (changed) => planner.getWorker()?.reportNewErrors(changed, job.signal),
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
    await planner.close();
    const wasStopped = findTask(state, PLANNER)?.status === "cancelled";
    if (worker && wasStopped) journal.record(...(await worker.keepPartialWork()));
    if (state.planner.handIns !== handIns) await worker?.copy.release();
  }
}
