import * as z from "zod";
import { defineTool } from "../agent/tool";
import type { ReadingHistory } from "./context";

export const gitLog = defineTool({
  name: "git_log",
  description:
    "The project's latest commits, or those of one path, with their messages and files. Use it to learn why code is as it is, and which files change together.",
  input: z.object({ path: z.string().optional(), limit: z.number().int().positive().default(20) }),
  readsOnly: true,
  label: ({ path }) => `Reading the history of ${path || "the project"}`,
  run: (query, { history }: ReadingHistory) => history.log(query),
});
