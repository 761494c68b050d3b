import type { Decision, Revision } from "../../run/schema/revision";
import type { RunState } from "../../run/state/state";

/** What the journal says that the user has decided, as it bears on one revision. The files may say otherwise. */
export interface DecisionSummary {
  accepted: Set<string>;
  rejected: Set<string>;
  /** Those of the accepted hunks that the user merged by hand. */
  resolved: Set<string>;
  /** The findings whose fixes were taken, in that order. */
  fixes: number[];
  /** Decisions on earlier bases. What they wrote is part of this revision's base. */
  earlier: Decision[];
}

export function summarizeDecisions(state: RunState, revision: Revision): DecisionSummary {
  const accepted = new Set<string>();
  const rejected = new Set<string>();
  const resolved = new Set<string>();
  const fixes: number[] = [];
  const earlier: Decision[] = [];
  for (const decision of state.decisions) {
    if (decision.base.commit !== revision.base.commit) {
      earlier.push(decision);
      continue;
    }
    const { accept, reject, reopen = [], resolve = [] } = decision;
    for (const id of [...reopen, ...accept, ...reject, ...resolve])
      for (const verdicts of [accepted, rejected, resolved]) verdicts.delete(id);
    for (const id of reject) rejected.add(id);
    for (const id of [...accept, ...resolve]) accepted.add(id);
    for (const id of resolve) resolved.add(id);
    if (decision.head.tree === revision.head.tree) fixes.push(...decision.fixes);
  }
  return { accepted, rejected, resolved, fixes: [...new Set(fixes)], earlier };
}
