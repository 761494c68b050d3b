import { posix } from "node:path";
import * as z from "zod";
import { type Call, defineTool, type Output } from "../agent/tool";
import { Refusal } from "../run/errors";
import type { Writing } from "./context";

/** The two names are one file on macOS and Windows, and no file may be made beside its twin. So it goes by way of a third. */
async function changeCase(
  input: { from: string; to: string },
  { copy, writable }: Writing,
  call: Call,
): Promise<Output> {
  if (posix.dirname(input.from) !== posix.dirname(input.to))
    throw new Refusal("To change the case of a folder, move its files to another folder first.");
  const detour = `${input.from}.moving`;
  const moved = { text: `Moved ${input.from} to ${input.to}.`, changed: [input.from, input.to] };
  const names = await copy.list({ path: posix.dirname(input.from) });
  const hasName = (path: string): boolean => names.includes(posix.normalize(path));
  if (hasName(input.from) && hasName(input.to))
    throw new Refusal(`${input.to} exists already. Delete it first, or choose another name.`);
  // After a crash, the file can have any of the three names.
  if (call.memo && hasName(input.to)) return moved;
  if (!call.memo || hasName(input.from)) {
    const from = await writable(input.from, call, { followLastLink: false });
    call.mark("moving");
    await copy.move(from.path, detour);
  }
  await copy.move(detour, input.to);
  return moved;
}

export const moveFile = defineTool({
  name: "move_file",
  description: "Move or rename one file.",
  input: z.object({ from: z.string(), to: z.string() }),
  label: ({ from, to }) => `Moving ${from} to ${to}`,
  async run(input, context: Writing, call) {
    const changesOnlyCase = input.from !== input.to && input.from.toLowerCase() === input.to.toLowerCase();
    if (changesOnlyCase) return changeCase(input, context, call);
    const { copy, writable } = context;
    const from = await writable(input.from, call, { followLastLink: false });
    const to = await writable(input.to, call, { followLastLink: false });
    const moved = { text: `Moved ${from.path} to ${to.path}.`, changed: [from.path, to.path] };
    if (call.memo && to.exists && !from.exists) return moved;
    if (!from.exists) throw new Refusal(`There is no file ${from.path}. Find it with list_files.`);
    if (to.exists) throw new Refusal(`${to.path} exists already. Delete it first, or choose another name.`);
    call.mark("moving");
    await copy.move(from.path, to.path);
    return moved;
  },
});
