import * as z from "zod";
import { defineTool } from "../agent/tool";
import { LIMITS } from "../run/limits";
import { outline } from "../text/outline";
import type { ReadingHistory } from "./context";

const OUTLINE_CHARACTERS = 4_000;
const PATCH_CHARACTERS = LIMITS.resultCharacters - OUTLINE_CHARACTERS - 1_000;

export const gitDiff = defineTool({
  name: "git_diff",
  description:
    "The user's own uncommitted changes, new files included. With ref (a branch or commit), all their changes since then. Agents' work is not in it.",
  input: z.object({ ref: z.string().trim().optional(), path: z.string().optional() }),
  readsOnly: true,
  label: ({ ref }) => (ref ? `Reading the changes since ${ref}` : "Reading the uncommitted changes"),
  async run(query, { history }: ReadingHistory) {
    const { patch, files } = await history.diff(query);
    if (patch.length <= PATCH_CHARACTERS) return patch || "No changes.";
    const start = patch.slice(0, patch.lastIndexOf("\n", PATCH_CHARACTERS));
    const rest = `[The diff is cut here. For the rest, give a path, or read the file. These ${files.length} files changed:]`;
    return [start, rest, outline(files, OUTLINE_CHARACTERS)].join("\n");
  },
});
