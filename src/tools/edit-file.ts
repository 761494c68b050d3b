import * as z from "zod";
import { defineTool } from "../agent/tool";
import { Refusal } from "../run/errors";
import { applyEdits } from "../text/edit";
import type { Writing } from "./context";
import { save } from "./save";

export const editFile = defineTool({
  name: "edit_file",
  description:
    "Change part of a file. Each old_text must match exactly one place, unless replace_all is set. The edits apply in order, all or none.",
  input: z.object({
    path: z.string(),
    edits: z
      .array(z.object({ old_text: z.string(), new_text: z.string(), replace_all: z.boolean().optional() }))
      .min(1),
  }),
  label: ({ path }) => `Editing ${path}`,
  run({ path, edits }, context: Writing, call) {
    const change = (before: Uint8Array | undefined): Uint8Array => {
      if (!before)
        throw new Refusal(`There is no file ${path}. Create it with write_file, or find it with list_files.`);
      return applyEdits(before, edits);
    };
    return save(path, change, context, call);
  },
});
