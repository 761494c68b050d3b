import * as z from "zod";
import { defineTool } from "../../agent/tool";
import type { Recording } from "../../tools/context";

export const submitAnswer = defineTool({
  name: "submit_answer",
  description: "Answer a request that is only a question and asks for no change. This ends the run.",
  input: z.object({ answer: z.string().trim().min(1).describe("Markdown, naming the files that show it") }),
  label: () => "Answering",
  run: ({ answer }, _: Recording, call) =>
    call.conclude([{ type: "request_answered", text: answer }], { text: "Answered.", ends: true }),
});
