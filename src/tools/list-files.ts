import * as z from "zod";
import { defineTool } from "../agent/tool";
import { outline } from "../text/outline";
import { describeIgnored, type Reading } from "./context";

const MOST_PATHS = 400;
const OUTLINE_CHARACTERS = 16_000;

export const listFiles = defineTool({
  name: "list_files",
  description: "List the files below a folder, or those that match a glob such as **/*.sql.",
  input: z.object({ path: z.string().optional(), glob: z.string().optional() }),
  readsOnly: true,
  label: ({ path, glob }) => `Listing ${glob ?? path ?? "files"}`,
  async run(query, { files }: Reading) {
    const paths = await files.list(query);
    if (paths.length <= MOST_PATHS) return paths.join("\n") || `No files.${describeIgnored(query.path)}`;
    return `${paths.length} files, by folder. Give a narrower path or glob to see all.\n${outline(paths, OUTLINE_CHARACTERS)}`;
  },
});
