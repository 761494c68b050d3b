import { matcher } from "../glob";
import type { EventOf, RunEvent } from "../schema/events";
import type { Decision, DroppedHunk, PendingWrites, Revision } from "../schema/revision";
import { moveHead } from "./fold-tasks";
import { allTasks, findAuthor, isActive, isOpen } from "./queries";
import type { RunState } from "./state";

export type ProposalEvent = Extract<
  RunEvent,
  { type: "hunks_decided" | "decisions_undone" | "files_written" | "changes_requested" }
>;

/** The proposal as it stands. While a run is going on, that is a revision which is not yet open to decisions. */
export function currentRevision(state: RunState): Revision | undefined {
  const { base, head } = state;
  const last = state.revisions.at(-1);
  if (!base || !head || (last?.base.commit === base.commit && last.head.tree === head.tree)) return last;
  // Contracts that nothing was built on are no proposal, and carried hunks are one only under a plan that checks them.
  const built =
    (state.after !== undefined && state.planStage === "approved") || allTasks(state).some(({ merged }) => merged);
  const number = last && !last.answered ? last.number : state.revisions.length + 1;
  // A critique changes nothing, and proposes only the fixes of its findings.
  const hasContent =
    (built && base.tree !== head.tree) || (state.purpose?.kind === "critique" && state.reviews.length > 0);
  return last || hasContent ? { number, base, head } : undefined;
}

/** While the team works: the task that has not finished and may write this path. */
export function findOpenOwner(state: RunState, path: string): string | undefined {
  return allTasks(state).find((task) => isOpen(task) && matcher(task.spec.owns)(path))?.spec.id;
}

export function cutRevision(state: RunState): void {
  const revision = currentRevision(state);
  if (revision) state.revisions[revision.number - 1] = revision;
}

export function resetRounds(state: RunState): void {
  state.repairs = [];
  state.reviewRounds = 0;
  if (state.stageFailure) state.epoch++;
  state.stageFailure = undefined;
}

/** An undo changes what the current revision offers. Only the team's work makes a new one. */
function amendRevision(state: RunState, { base, restored }: PendingWrites): void {
  const revision = currentRevision(state);
  if (!revision || !(base || restored)) return;
  if (restored) {
    moveHead(state, restored.head);
    const isRestored = ({ path, patch }: DroppedHunk): boolean =>
      restored.hunks.some((hunk) => hunk.path === path && hunk.patch === patch);
    state.dropped = state.dropped.filter((hunk) => !isRestored(hunk));
  }
  state.base = base ?? revision.base;
  state.revisions[revision.number - 1] = { ...revision, base: state.base, head: restored?.head ?? revision.head };
}

function toDecision(state: RunState, event: EventOf<"hunks_decided">): Decision {
  const { seq: id, accept, reject, fixes, reopen, resolve, writes } = event;
  const revision = currentRevision(state);
  if (!revision) throw new Error("A decision needs a proposal.");
  const number = isActive(state.status) ? 0 : revision.number;
  const { base, head } = revision;
  return { id, revision: number, base, head, accept, reject, fixes, reopen, resolve, writes };
}

export function foldProposal(state: RunState, event: ProposalEvent): void {
  const isWorking = isActive(state.status);
  const open = state.revisions.at(-1);
  if (open && (!isWorking || event.type === "changes_requested")) open.answered = true;
  switch (event.type) {
    case "hunks_decided":
      state.writing = { writes: event.writes, decisions: [...state.decisions, toDecision(state, event)] };
      break;
    case "decisions_undone":
      state.writing = {
        writes: event.writes,
        base: event.base,
        restored: event.restored,
        decisions: state.decisions.filter(({ id }) => !event.decisions.includes(id)),
      };
      break;
    case "files_written":
      if (event.kept && state.writing) {
        state.decisions = state.writing.decisions;
        amendRevision(state, state.writing);
        // A new snapshot would stop the tasks that are at work.
        if (!isWorking) state.decidedSinceSnapshot = true;
      }
      state.writing = undefined;
      break;
    case "changes_requested":
      for (const comment of event.comments) {
        const task = comment.path && findAuthor(state, comment.path);
        state.comments.push({ ...comment, at: event.at, head: state.head, task });
      }
      state.unrouted.push(...event.comments);
      state.wantsSnapshot = true;
      resetRounds(state);
      break;
  }
}
