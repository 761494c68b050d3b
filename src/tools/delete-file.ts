import * as z from "zod";
import { defineTool } from "../agent/tool";
import { Refusal } from "../run/errors";
import type { Writing } from "./context";

export const deleteFile = defineTool({
  name: "delete_file",
  description: "Delete one file.",
  input: z.object({ path: z.string() }),
  label: ({ path }) => `Deleting ${path}`,
  async run(input, { copy, writable }: Writing, call) {
    const { path, exists } = await writable(input.path, call, { followLastLink: false });
    if (exists) {
      call.mark("deleting");
      await copy.remove(path);
    } else if (!call.memo) throw new Refusal(`There is no file ${path}. Find it with list_files.`);
    return { text: `Deleted ${path}.`, changed: [path] };
  },
});
