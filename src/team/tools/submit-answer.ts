import * as z from "zod";
import { defineTool } from "../../agent/tool";
import { refuseIfNoteIsUnread } from "../../board/news";
import { Refusal } from "../../run/errors";
import { PLANNER } from "../../run/schema/agents";
import { findTask } from "../../run/state/queries";
import type { Recording } from "../../tools/context";

export const submitAnswer = defineTool({
  name: "submit_answer",
  description: "Answer a question, or reply to a note. Whatever you changed in your copy is dropped.",
  input: z.object({
    answer: z.string().trim().min(1).describe("Markdown, naming the files that show it as `path:line`"),
  }),
  streams: "answer",
  label: () => "Answering",
  run({ answer }, { journal: { state } }: Recording, call) {
    if (findTask(state, PLANNER)?.status === "running")
      throw new Refusal("Your change has come back to you, so end with finish. Put your answer in its summary.");
    refuseIfNoteIsUnread(state, call.agent);
    const type = state.planStage === "drafting" ? "request_answered" : "planner_replied";
    return call.conclude([{ type, text: answer }], { text: "Answered.", ends: true });
  },
});
