import { CHARACTERS_PER_TOKEN } from "../../agent/conversation";
import { handoffAsText } from "../../roles/handoff";
import { ownSystem } from "../../roles/prompt-context";
import { reviewHandoff } from "../../roles/review-brief";
import { roleNamed } from "../../roles/roster";
import { until } from "../../run/journal";
import { REVIEWER } from "../../run/schema/agents";
import { listResultScreenshots } from "../../run/state/probes";
import { isCritique, isVerdictDue } from "../../run/state/queries";
import { copyOwner, createEnvironment } from "../agents/environment";
import { createReadAccess } from "../agents/read-access";
import { runTeamAgent } from "../agents/team-agent";
import { type JobContext, type RunContext, selectModel } from "../context";
import { REVIEWER_TOOLS } from "../tools/tool-lists";
import { flagHead } from "./flags";
import { getHead } from "./head";

const DIFF_CHARACTERS = 240_000;

/** The proposal, or for a critique the user's own changes. */
async function readDiff({ journal: { state }, workspace }: RunContext): Promise<{ patch: string; files: string[] }> {
  if (isCritique(state)) return workspace.history.diff({ ref: state.purpose?.ref });
  const { commit } = getHead(state);
  const base = state.base?.commit ?? commit;
  const [patch, changes] = await Promise.all([
    workspace.objects.patch(base, commit, { exact: false }),
    workspace.objects.changes(base, commit),
  ]);
  return { patch: Buffer.from(patch).toString(), files: changes.map(({ path }) => path) };
}

export async function review(context: RunContext, job: JobContext): Promise<void> {
  const { journal, workspace, promptContext, images } = context;
  const { state } = journal;
  const { commit, tree } = getHead(state);
  const role = roleNamed(promptContext.guidance.roles, REVIEWER);
  const [model, changes] = await Promise.all([selectModel(context, role), readDiff(context), flagHead(context)]);
  const room = Math.min(DIFF_CHARACTERS, Math.floor((model.model.contextTokens * CHARACTERS_PER_TOKEN) / 3));
  const diff = { ...changes, room };

  const opening = workspace
    .claimCopy(copyOwner(state, "review"), commit)
    .then((copy) => createEnvironment(context, copy))
    .then((environment) => ({ ...environment, ...createReadAccess(context, environment.copy), tree, promptContext }));
  // The model is asked while the copy is made. A failure to make it surfaces at the first call, or below.
  opening.catch(() => {});
  try {
    const stop = await runTeamAgent(context, job, {
      id: REVIEWER,
      role,
      model,
      tools: REVIEWER_TOOLS,
      context: () => opening,
      brief() {
        const handoff = reviewHandoff(state, promptContext, diff);
        return {
          system: ownSystem(role, promptContext),
          text: handoffAsText(handoff),
          images: [...images, ...listResultScreenshots(state)],
          handoff,
        };
      },
    });
    if (!stop) return;
    // A failing check may yet replace this head, and the next one gets a review of its own.
    await until(journal, () => isVerdictDue(state), job.signal);
    const message = `There is no review. ${stop.message}`;
    journal.record({ type: "stage_failed", agent: REVIEWER, stop: { ...stop, message } });
  } finally {
    const reviewer = await opening;
    await reviewer.close();
    await reviewer.copy.release();
  }
}
