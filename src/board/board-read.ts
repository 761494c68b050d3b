import * as z from "zod";
import { defineTool } from "../agent/tool";
import { Refusal } from "../run/errors";
import { findEntry } from "../run/state/queries";
import type { RunState } from "../run/state/state";
import type { Recording } from "../tools/context";
import { quotedEntry } from "./quote";

function index({ board }: RunState): string {
  const lines = board.map(
    ({ key, contract, history }) => `${key} (${contract ? "contract, " : ""}version ${history.length})`,
  );
  return lines.join("\n") || "The board is empty.";
}

export const boardRead = defineTool({
  name: "board_read",
  description: "Read an entry of the team's blackboard, and be told when it changes. Without a key, list the keys.",
  input: z.object({ key: z.string().optional() }),
  label: ({ key }) => `Reading the board${key ? `: ${key}` : ""}`,
  run({ key }, { journal: { state } }: Recording, call) {
    if (!key) return index(state);
    const entry = findEntry(state, key);
    if (!entry) throw new Refusal(`There is no entry "${key}". These are the keys:\n${index(state)}`);
    const image = entry.history.at(-1)?.image;
    return call.conclude([{ type: "board_read", agent: call.agent, key, version: entry.history.length }], {
      text: quotedEntry(entry),
      images: image && [image],
    });
  },
});
