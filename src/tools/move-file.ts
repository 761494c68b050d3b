import * as z from "zod";
import { defineTool } from "../agent/tool";
import { Refusal } from "../run/errors";
import type { Writing } from "./context";

export const moveFile = defineTool({
  name: "move_file",
  description: "Move or rename one file.",
  input: z.object({ from: z.string(), to: z.string() }),
  label: ({ from, to }) => `Moving ${from} to ${to}`,
  async run(input, { copy, writable }: Writing, call) {
    const from = await writable(input.from, { followLastLink: false });
    const to = await writable(input.to, { followLastLink: false });
    const moved = { text: `Moved ${from.path} to ${to.path}.`, changed: [from.path, to.path] };
    if (call.memo && to.exists && !from.exists) return moved;
    if (!from.exists) throw new Refusal(`There is no file ${from.path}. Find it with list_files.`);
    if (to.exists) throw new Refusal(`${to.path} exists already. Delete it first, or choose another name.`);
    call.mark("moving");
    await copy.move(from.path, to.path);
    return moved;
  },
});
