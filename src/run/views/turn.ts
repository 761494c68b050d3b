import * as z from "zod";
import { PLANNER } from "../schema/agents";
import { RunStatus } from "../schema/events";
import { USER } from "../schema/plan";
import { explain } from "../schema/stops";
import type { Comment } from "../schema/verdicts";
import { currentReview, findTask, isCritique, isPlannerAlone, sumSpend } from "../state/queries";
import type { RunState } from "../state/state";
import { getChoiceProof, LEVEL_WORDS } from "./proof-text";
import { formatLocation, reviewAsText } from "./verdict-text";
import { counted } from "./wording";

/** One turn of a conversation, as it is shown above the later ones. */
export const TurnSummary = z.object({
  id: z.string(),
  request: z.string(),
  /** What the user and the planner said to each other while it went on. Who has read a comment is not known. */
  messages: z.array(z.object({ from: z.string(), to: z.string(), text: z.string(), read: z.boolean().optional() })),
  /** Markdown: the answer, what was built, or why it stopped. */
  reply: z.string(),
  /** Its cards in one line. Empty for a turn that built nothing. */
  outcome: z.string(),
  status: RunStatus,
  startedAt: z.number(),
  cost_usd: z.number().nullable(),
});
export type TurnSummary = z.infer<typeof TurnSummary>;

/** The planner's last word on a turn, if it has one yet. */
function findReply(state: RunState): string | undefined {
  const review = state.reviews.at(-1);
  if (isCritique(state)) return review && reviewAsText(review);
  if (isPlannerAlone(state)) return findTask(state, PLANNER)?.summary;
  return state.answer ?? state.plan?.summary;
}

export function commentText(comment: Comment): string {
  const place = formatLocation(comment);
  return place ? `${place}: ${comment.text}` : comment.text;
}

function describeCards(state: RunState): string {
  if (state.planStage !== "approved") return "";
  const done = state.tasks.filter(({ status }) => status === "done");
  const review = currentReview(state);
  const parts = [
    !isPlannerAlone(state) && `${done.length} of ${counted(state.tasks.length, "task")} done`,
    LEVEL_WORDS[getChoiceProof(state).level],
    review && `${review.approved ? "Approved" : "Not approved"}, ${review.score}/10`,
  ];
  return parts.filter(Boolean).join(" · ");
}

function listMessages(state: RunState): TurnSummary["messages"] {
  const notes = state.messages
    .filter(({ from, to }) => from === USER || to === USER)
    .map(({ from, to, text, at, readBy }) => ({ from, to, text, at, read: readBy.length > 0 }));
  const comments = state.comments.map((comment) => ({
    from: USER,
    to: PLANNER,
    text: commentText(comment),
    at: comment.at,
  }));
  return [...notes, ...comments].sort((one, other) => one.at - other.at);
}

export function toTurnSummary(state: RunState): TurnSummary {
  const { id, request, status, stop, startedAt } = state;
  return {
    id,
    request,
    messages: listMessages(state),
    reply: [findReply(state), stop && explain(stop)].filter(Boolean).join("\n\n"),
    outcome: describeCards(state),
    status,
    startedAt,
    cost_usd: sumSpend(state.spend).cost_usd,
  };
}
