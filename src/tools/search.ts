import * as z from "zod";
import { defineTool } from "../agent/tool";
import { describeIgnored, type Reading } from "./context";

const MOST_LINES = 120;

export const search = defineTool({
  name: "search",
  description: "Find the lines that match a regular expression, in files that git does not ignore.",
  input: z.object({ pattern: z.string().min(1), path: z.string().optional(), glob: z.string().optional() }),
  readsOnly: true,
  label: ({ pattern }) => `Searching for ${pattern}`,
  async run(query, { files }: Reading, { signal }) {
    const found = await files.search({ ...query, limit: MOST_LINES + 1, signal });
    const lines = found.slice(0, MOST_LINES).map(({ path, line, text }) => `${path}:${line}: ${text}`);
    if (found.length > MOST_LINES)
      lines.push(`[There are more matches than these ${MOST_LINES}. Narrow the pattern, the path or the glob.]`);
    return lines.join("\n") || `No matches.${describeIgnored(query.path)}`;
  },
});
