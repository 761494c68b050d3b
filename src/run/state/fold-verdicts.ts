import { REVIEWER } from "../schema/agents";
import type { RunEvent } from "../schema/events";
import { ENGINE } from "../schema/plan";
import type { Stop } from "../schema/stops";
import { checksAsText, describeRewrites, reviewAsText } from "../views/verdict-text";
import { ensureAgent, post } from "./fold-board";
import { moveHead } from "./fold-tasks";
import { allTasks } from "./queries";
import type { RunState } from "./state";

export type VerdictEvent = Extract<
  RunEvent,
  {
    type:
      | `check_${string}`
      | "checks_ran"
      | "tests_tried"
      | "rewrites_adopted"
      | "changes_flagged"
      | "review_submitted";
  }
>;

/** The setup's end is not recorded, so any later event ends it. */
function getProgressWithout(state: RunState, tree: string, command: string): NonNullable<RunState["checking"]> {
  if (state.checking?.tree !== tree) return { tree, results: [], running: [] };
  const ended = [command, state.plan?.setup?.trim()];
  return { ...state.checking, running: state.checking.running.filter((other) => !ended.includes(other)) };
}

/** A head that the failed reviewer never saw gets a review of its own. */
export function failReview(state: RunState, stop: Stop): void {
  if (!state.lastingReview || state.shownToReviewer?.tree === state.head?.tree) state.stageFailure = stop;
  state.lastingReview = undefined;
}

export function foldVerdict(state: RunState, event: VerdictEvent): void {
  switch (event.type) {
    case "check_started": {
      const progress = getProgressWithout(state, event.tree, event.command);
      state.checking = { ...progress, running: [...progress.running, event.command] };
      break;
    }
    case "check_finished": {
      const progress = getProgressWithout(state, event.tree, event.result.command);
      state.checking = { ...progress, results: [...progress.results, event.result] };
      break;
    }
    case "checks_ran": {
      const { tree, setup, surroundings, results, rewrites, rewritten, at } = event;
      if (state.checking?.tree === tree) state.checking = undefined;
      state.checkRuns.push({ tree, setup, surroundings, results, rewrites, rewritten });
      if (tree === state.head?.tree && allTasks(state).some(({ merged }) => merged))
        post(state, "checks/latest", { value: checksAsText(results), author: ENGINE, at });
      break;
    }
    case "tests_tried": {
      const { base, head, tried, commands, results } = event;
      state.trials = [...state.trials.slice(-1), { base, head, tried, commands, results }];
      break;
    }
    case "rewrites_adopted":
      moveHead(state, event.head);
      state.rewrites.push(...event.rewrites);
      state.notices.push(`${describeRewrites(event.rewrites)} Those changes are part of the proposal.`);
      break;
    case "changes_flagged":
      state.flags = event.flags;
      break;
    case "review_submitted":
      state.reviews.push({ ...event.review, tree: event.tree, stale: event.tree !== state.head?.tree });
      state.reviewRounds++;
      state.lastingReview = undefined;
      ensureAgent(state, REVIEWER).doing = undefined;
      post(state, "reviews/latest", { value: reviewAsText(event.review), author: REVIEWER, at: event.at });
      break;
  }
}
