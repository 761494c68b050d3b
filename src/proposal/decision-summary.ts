import type { Decision, Revision } from "../run/schema/revision";
import type { RunState } from "../run/state/state";

/** What the user has decided so far, as it bears on one revision. */
export interface DecisionSummary {
  accepted: Set<string>;
  rejected: Set<string>;
  /** The findings whose fixes were taken, in that order. */
  fixes: number[];
  /** Decisions on earlier bases. What they wrote is part of this revision's base. */
  earlier: Decision[];
}

export function summarizeDecisions(state: RunState, revision: Revision): DecisionSummary {
  const decided: DecisionSummary = { accepted: new Set(), rejected: new Set(), fixes: [], earlier: [] };
  for (const decision of state.decisions) {
    const made = state.revisions.find(({ number }) => number === decision.revision) ?? revision;
    if (made.base.commit !== revision.base.commit) {
      decided.earlier.push(decision);
      continue;
    }
    for (const id of decision.reject) decided.rejected.add(id);
    for (const id of decision.accept) {
      decided.accepted.add(id);
      decided.rejected.delete(id);
    }
    if (made.head.tree === revision.head.tree) decided.fixes.push(...decision.fixes);
  }
  return decided;
}

export function isUndecided({ accepted, rejected }: DecisionSummary, id: string): boolean {
  return !accepted.has(id) && !rejected.has(id);
}
