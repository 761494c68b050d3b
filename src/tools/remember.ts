import * as z from "zod";
import { defineTool } from "../agent/tool";
import type { Recording } from "./context";

export const remember = defineTool({
  name: "remember",
  description: "Keep one sentence for later runs: a lasting fact about this project that was hard to find out.",
  input: z.object({ note: z.string().trim().min(1).max(1_000) }),
  label: ({ note }) => `Remembering: ${note}`,
  run: ({ note }, _: Recording, call) =>
    call.conclude(
      [{ type: "note_remembered", agent: call.agent, note }],
      "Noted. It is kept if the user accepts work from this run.",
    ),
});
