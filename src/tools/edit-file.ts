import * as z from "zod";
import { defineTool } from "../agent/tool";
import { Refusal } from "../run/errors";
import { applyEdits } from "../text/edit";
import type { Reading, Writing } from "./context";
import { type Change, save } from "./save";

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
  run({ path, edits }, context: Reading & Writing, call) {
    const change: Change = (before, restore) => {
      if (!before)
        throw new Refusal(`There is no file ${path}. Create it with write_file, or find it with list_files.`);
      const restored = edits.map((edit) => ({
        ...edit,
        old_text: restore(edit.old_text),
        new_text: restore(edit.new_text),
      }));
      return applyEdits(before, restored);
    };
    return save(path, change, context, call);
  },
});
