import * as z from "zod";
import { PLANNER } from "../schema/agents";
import { RunStatus } from "../schema/events";
import { USER } from "../schema/plan";
import { explain } from "../schema/stops";
import type { Comment } from "../schema/verdicts";
import { findTask, isCritique, isPlannerAlone, sumSpend } from "../state/queries";
import type { RunState } from "../state/state";
import { reviewAsText } from "./verdict-text";

/** One turn of a conversation, as it is shown above the later ones. */
export const TurnSummary = z.object({
  id: z.string(),
  request: z.string(),
  /** What the user and the planner said to each other while it went on. */
  messages: z.array(z.object({ from: z.string(), to: z.string(), text: z.string(), read: z.boolean() })),
  /** Markdown: the answer, what was built, or why it stopped. */
  reply: z.string(),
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

export function commentText({ path, line, text }: Comment): string {
  const place = [path, line].filter(Boolean).join(":");
  return place ? `${place}: ${text}` : text;
}

export function toTurnSummary(state: RunState): TurnSummary {
  const { id, request, status, stop, startedAt } = state;
  const notes = state.messages
    .filter(({ from, to }) => from === USER || to === USER)
    .map(({ from, to, text, readBy }) => ({ from, to, text, read: readBy.length > 0 }));
  const comments = state.comments.map((comment) => ({
    from: USER,
    to: PLANNER,
    text: commentText(comment),
    read: true,
  }));
  const messages = [...notes, ...comments];
  const reply = [findReply(state), stop && explain(stop)].filter(Boolean).join("\n\n");
  return { id, request, messages, reply, status, startedAt, cost_usd: sumSpend(state.spend).cost_usd };
}
