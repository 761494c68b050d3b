import * as z from "zod";
import { defineTool } from "../agent/tool";
import type { ReadingHistory } from "./context";

const line = z.number().int().positive().optional();

export const gitBlame = defineTool({
  name: "git_blame",
  description: "The commit that last changed each line of a file as it was last committed. from and to are lines.",
  input: z.object({ path: z.string(), from: line, to: line }),
  readsOnly: true,
  label: ({ path }) => `Finding who changed ${path}`,
  run: (query, { history }: ReadingHistory) => history.blame(query),
});
