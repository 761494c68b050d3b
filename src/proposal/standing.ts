import type { Decision, Revision } from "../run/revision";
import type { RunState } from "../run/state";

/** What the user has decided so far, as it bears on one revision. */
export interface Standing {
  accepted: Set<string>;
  rejected: Set<string>;
  /** The findings whose fixes were taken, in that order. */
  fixes: number[];
  /** Decisions on earlier bases. What they wrote is part of this revision's base. */
  earlier: Decision[];
}

export function standingOf(state: RunState, revision: Revision): Standing {
  const standing: Standing = { accepted: new Set(), rejected: new Set(), fixes: [], earlier: [] };
  for (const decision of state.decisions) {
    const made = state.revisions.find(({ number }) => number === decision.revision) ?? revision;
    if (made.base.commit !== revision.base.commit) {
      standing.earlier.push(decision);
      continue;
    }
    for (const id of decision.reject) standing.rejected.add(id);
    for (const id of decision.accept) {
      standing.accepted.add(id);
      standing.rejected.delete(id);
    }
    if (made.head.tree === revision.head.tree) standing.fixes.push(...decision.fixes);
  }
  return standing;
}

export function isUndecided({ accepted, rejected }: Standing, id: string): boolean {
  return !accepted.has(id) && !rejected.has(id);
}
