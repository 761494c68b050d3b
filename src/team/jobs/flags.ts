import { isDeepStrictEqual } from "node:util";
import { findFlags } from "../../proposal/flags";
import type { Version } from "../../run/schema/revision";
import type { Flag } from "../../run/schema/verdicts";
import type { CommandContext } from "../context";

export async function listFlags({ journal: { state }, workspace }: CommandContext, work: Version): Promise<Flag[]> {
  const { base, prefix, withheld } = state;
  if (!base || base.tree === work.tree) return [];
  return findFlags(workspace.objects, base.commit, work.commit, {
    folder: workspace.folder,
    prefix,
    secrets: withheld,
  });
}

/** Brings the flags up to date with the head, since a run that stops short of its review can be accepted too. */
export async function flagHead(context: CommandContext): Promise<void> {
  const { journal } = context;
  const { state } = journal;
  const { head } = state;
  if (!head) return;
  const flags = await listFlags(context, head);
  if (head === state.head && !isDeepStrictEqual(flags, state.flags))
    journal.record({ type: "changes_flagged", tree: head.tree, flags });
}
