import { isDeepStrictEqual } from "node:util";
import { findFlags } from "../../proposal/flags";
import type { CommandContext } from "../context";

/** Brings the flags up to date with the head, since a run that stops short of its review can be accepted too. */
export async function flagHead({ journal, workspace }: CommandContext): Promise<void> {
  const { state } = journal;
  const { base, head } = state;
  if (!base || !head) return;
  const project = { folder: workspace.folder, prefix: state.prefix, secrets: state.withheld };
  const flags = base.tree === head.tree ? [] : await findFlags(workspace.objects, base.commit, head.commit, project);
  if (head === state.head && !isDeepStrictEqual(flags, state.flags))
    journal.record({ type: "changes_flagged", tree: head.tree, flags });
}
