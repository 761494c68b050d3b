import type { RunEvent } from "../schema/events";
import type { Revision } from "../schema/revision";
import { allTasks } from "./queries";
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
  return last || (built && base.tree !== head.tree) ? { number, base, head } : undefined;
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

export function foldProposal(state: RunState, event: ProposalEvent): void {
  const open = state.revisions.at(-1);
  if (open) open.answered = true;
  switch (event.type) {
    case "hunks_decided": {
      const { seq: id, revision, accept, reject, fixes, writes } = event;
      state.writing = { writes, decisions: [...state.decisions, { id, revision, accept, reject, fixes, writes }] };
      break;
    }
    case "decisions_undone":
      state.writing = {
        writes: event.writes,
        base: event.base,
        decisions: state.decisions.filter(({ id }) => !event.decisions.includes(id)),
      };
      break;
    case "files_written":
      if (event.kept && state.writing) state.decisions = state.writing.decisions;
      if (event.kept && state.writing?.base) {
        state.base = state.writing.base;
        cutRevision(state);
      }
      state.decidedSinceSnapshot ||= event.kept;
      state.writing = undefined;
      break;
    case "changes_requested":
      state.comments.push(...event.comments);
      state.unrouted.push(...event.comments);
      state.wantsSnapshot = true;
      resetRounds(state);
      break;
  }
}
