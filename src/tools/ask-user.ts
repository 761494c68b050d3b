import * as z from "zod";
import { defineTool } from "../agent/tool";
import { askUser } from "../run/journal";
import { LIMITS } from "../run/limits";
import type { Recording } from "./context";

export const askUserTool = defineTool({
  name: "ask_user",
  description: "Ask the user, only when the project cannot tell you and a wrong guess would waste the work.",
  input: z.object({
    question: z.string().trim().min(1).max(LIMITS.messageCharacters),
    options: z.array(z.string().trim().min(1).max(200)).max(10).default([]),
  }),
  label: ({ question }) => `Asking: ${question}`,
  async run({ question, options }, { journal }: Recording, call) {
    const answer = await askUser(journal, call, { kind: "question", text: question, options });
    return answer === null
      ? "Nobody is there to answer. Take the most reasonable reading, state that assumption, and go on."
      : `The user answered: ${answer}`;
  },
});
