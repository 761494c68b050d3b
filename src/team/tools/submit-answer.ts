import * as z from "zod";
import { defineTool } from "../../agent/tool";
import { refuseIfNoteIsUnread } from "../../board/news";
import { Refusal } from "../../run/errors";
import { PLANNER } from "../../run/schema/agents";
import type { EventBody } from "../../run/schema/events";
import { ENGINE, USER } from "../../run/schema/plan";
import { findAgent, findTask } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { nameFiles } from "../../run/views/verdict-text";
import type { Planner } from "../agents/planner";

/** An answer that only replies to a note would throw away the work that the note interrupted. */
function mayBeInterrupted(state: RunState): boolean {
  const wasWarned = findAgent(state, PLANNER)?.refusals.some(({ reason }) => reason === "unproposed");
  return !wasWarned && state.messages.some(({ from, readBy }) => from === USER && readBy.includes(PLANNER));
}

function toEvents({ planStage, plan }: RunState, text: string): EventBody[] {
  if (planStage !== "drafting") return [{ type: "planner_replied", text }];
  // What the user said to the plan was a question, so the plan is put to them again.
  if (plan)
    return [
      { type: "planner_replied", text },
      { type: "plan_proposed", plan, by: ENGINE },
    ];
  return [{ type: "request_answered", text }];
}

export const submitAnswer = defineTool({
  name: "submit_answer",
  description: "End with an answer to a question or a note. Whatever you changed in your copy is dropped.",
  input: z.object({
    answer: z.string().trim().min(1).describe("Markdown, naming the files that show it as `path:line`"),
  }),
  streams: "answer",
  label: () => "Answering",
  async run({ answer }, { journal: { state }, worker }: Planner, call) {
    if (findTask(state, PLANNER)?.status === "running")
      throw new Refusal("Your change has come back to you, so end with finish. Put your answer in its summary.");
    const files = ((await worker?.listChanges())?.own ?? []).map(({ path }) => path);
    refuseIfNoteIsUnread(state, call.agent);
    if (files.length > 0 && mayBeInterrupted(state))
      return call.conclude([{ type: "finish_refused", task: PLANNER, reason: "unproposed", files }], {
        failed: true,
        text: `Not taken: this would drop your changes to ${nameFiles(files)}. To reply and go on, use send_message to "user". To drop them, answer again.`,
      });

    if (files.length === 0) return call.conclude(toEvents(state, answer), { text: "Answered.", ends: true });
    const dropped: EventBody = {
      type: "noticed",
      text: `The planner's trial changes to ${nameFiles(files)} are not proposed.`,
    };
    const text = `Answered. Your changes to ${nameFiles(files)} are dropped.`;
    return call.conclude([dropped, ...toEvents(state, answer)], { text, ends: true });
  },
});
