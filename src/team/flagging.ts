import { isDeepStrictEqual } from "node:util";
import { flagsOf } from "../proposal/flags";
import type { Site } from "./site";

/** Brings the flags up to date with the head, since a run that stops short of its review can be accepted too. */
export async function flagHead({ ledger, workspace }: Site): Promise<void> {
  const { state } = ledger;
  const { base, head } = state;
  if (!base || !head) return;
  const flags = base.tree === head.tree ? [] : await flagsOf(workspace.objects, base.commit, head.commit);
  if (head === state.head && !isDeepStrictEqual(flags, state.flags))
    ledger.record({ type: "changes_flagged", tree: head.tree, flags });
}
