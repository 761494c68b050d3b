import type { Prompt } from "../../agent/agent";
import { CHARACTERS_PER_TOKEN } from "../../agent/conversation";
import { handoffAsText } from "../../roles/handoff";
import { ownSystem } from "../../roles/prompt-context";
import { type ReviewedChanges, reviewHandoff, reviewUpdate } from "../../roles/review-brief";
import { roleNamed } from "../../roles/roster";
import { until } from "../../run/journal";
import { REVIEWER } from "../../run/schema/agents";
import type { Version } from "../../run/schema/revision";
import { listResultScreenshots } from "../../run/state/probes";
import {
  allTasks,
  isCritique,
  isEvidenceUntold,
  isOpen,
  isReviewerBehind,
  isVerdictDue,
  toShownWork,
} from "../../run/state/queries";
import { previewHead } from "../agents/drafts";
import { copyOwner, createEnvironment } from "../agents/environment";
import { createReadAccess } from "../agents/read-access";
import { runTeamAgent } from "../agents/team-agent";
import { type JobContext, type RunContext, selectModel } from "../context";
import type { Reviewer } from "../tools/submit-review";
import { REVIEWER_TOOLS } from "../tools/tool-lists";
import { listFlags } from "./flags";
import { getHead } from "./head";

const DIFF_CHARACTERS = 240_000;

/** The work since `from`, or for a critique the user's own changes. */
async function readChanges(context: RunContext, from: string, work: Version): Promise<Omit<ReviewedChanges, "room">> {
  const { journal, workspace } = context;
  const { state } = journal;
  if (isCritique(state)) return { ...(await workspace.history.diff({ ref: state.purpose?.ref })), flags: [] };
  const [patch, changes, flags] = await Promise.all([
    workspace.objects.patch(from, work.commit, { exact: false }),
    workspace.objects.changes(from, work.commit),
    listFlags(context, work),
  ]);
  return { patch: Buffer.from(patch).toString(), files: changes.map(({ path }) => path), flags };
}

export async function review(context: RunContext, job: JobContext): Promise<void> {
  const { journal, workspace, promptContext, images } = context;
  const { state } = journal;
  const role = roleNamed(promptContext.guidance.roles, REVIEWER);
  const [model, first] = await Promise.all([selectModel(context, role), previewHead(context)]);
  const room = Math.min(DIFF_CHARACTERS, Math.floor((model.model.contextTokens * CHARACTERS_PER_TOKEN) / 3));
  const changes = await readChanges(context, (state.base ?? first).commit, first);

  const opening = workspace
    .claimCopy(copyOwner(state, "review"), first.commit)
    .then((copy) => createEnvironment(context, copy))
    .then((environment) => ({ ...environment, ...createReadAccess(context, environment.copy) }));
  // The model is asked while the copy is made. A failure to make it surfaces at the first call, or below.
  opening.catch(() => {});
  let inCopy = first.tree;

  async function openShownWork(): Promise<Reviewer> {
    const reviewer = await opening;
    const { commit, tree } = state.shownToReviewer ?? first;
    if (tree !== inCopy) await reviewer.copy.moveTo(commit, commit);
    inCopy = tree;
    return reviewer;
  }

  /** It is told of later work once the tasks have ended, and not of every step that they take. */
  async function tellWhatIsNew(): Promise<Prompt | undefined> {
    const { shownToReviewer: before } = state;
    if (!before || allTasks(state).some(isOpen)) return undefined;
    const head = getHead(state);
    const later = isReviewerBehind(state) ? { ...(await readChanges(context, before.commit, head)), room } : undefined;
    if (!later && !isEvidenceUntold(state)) return undefined;
    return {
      text: reviewUpdate(state, promptContext, before, later),
      images: isEvidenceUntold(state) ? listResultScreenshots(state) : undefined,
      shown: toShownWork(state, head),
    };
  }

  try {
    const stop = await runTeamAgent(context, job, {
      id: REVIEWER,
      role,
      model,
      tools: REVIEWER_TOOLS,
      context: openShownWork,
      afterCalls: tellWhatIsNew,
      brief() {
        const handoff = reviewHandoff(state, promptContext, { ...changes, room });
        return {
          system: ownSystem(role, promptContext),
          text: handoffAsText(handoff),
          images: [...images, ...listResultScreenshots(state)],
          shown: toShownWork(state, first),
          handoff,
        };
      },
    });
    if (!stop) return;
    // The run has no place for this failure until the tasks and the checks have ended.
    await until(journal, () => isVerdictDue(state), job.signal);
    const message = `There is no review. ${stop.message}`;
    journal.record({ type: "stage_failed", agent: REVIEWER, stop: { ...stop, message } });
  } finally {
    const reviewer = await opening;
    await reviewer.close();
    await reviewer.copy.release();
  }
}
