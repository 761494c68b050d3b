import * as z from "zod";
import { defineTool } from "../agent/tool";
import { rewrite } from "../text/edit";
import type { Reading, Writing } from "./context";
import { save } from "./save";

export const writeFile = defineTool({
  name: "write_file",
  description: "Create a file and its folders, or replace all of one. To change a file, prefer edit_file.",
  input: z.object({ path: z.string(), content: z.string() }),
  label: ({ path }) => `Writing ${path}`,
  run: ({ path, content }, context: Reading & Writing, call) =>
    save(path, (before, restore) => rewrite(before, restore(content)), context, call),
});
