import type { Hunk, Proposal } from "../../engine/index";
import type { Changes } from "../../run/panel-messages";
import type { CheckResult } from "../../run/verdicts";

/** The tree of changes lists them all. */
const FILES_SHOWN = 50;

const countOf = (hunks: Hunk[], state: Hunk["state"]): number => hunks.filter((hunk) => hunk.state === state).length;

export function changesOf({ files, fixes }: Proposal, chosenChecks: CheckResult[] | undefined): Changes {
  const all = files.flatMap(({ hunks }) => hunks);
  return {
    file_count: files.length,
    files: files.slice(0, FILES_SHOWN).map(({ path, kind, hunks }) => ({
      path,
      kind,
      added: hunks.reduce((sum, { added }) => sum + added.length, 0),
      removed: hunks.reduce((sum, { removed }) => sum + removed.length, 0),
      undecided: countOf(hunks, "undecided"),
    })),
    accepted: countOf(all, "accepted"),
    rejected: countOf(all, "rejected"),
    undecided: countOf(all, "undecided"),
    fixes: fixes.map(({ finding, taken }) => ({ finding, taken })),
    chosen_checks: chosenChecks,
  };
}
