import type { Hunk, Proposal } from "../../engine/index";
import type { Changes } from "../../run/protocol/panel-messages";
import type { CheckResult } from "../../run/schema/verdicts";

/** The tree of changes lists them all. */
const FILES_SHOWN = 50;

const countHunks = (hunks: Hunk[], state: Hunk["state"]): number => hunks.filter((hunk) => hunk.state === state).length;

export function summarizeChanges({ files, fixes }: Proposal, chosenChecks: CheckResult[] | undefined): Changes {
  const all = files.flatMap(({ hunks }) => hunks);
  return {
    file_count: files.length,
    files: files.slice(0, FILES_SHOWN).map(({ path, kind, hunks }) => ({
      path,
      kind,
      added: hunks.reduce((sum, { added }) => sum + added.length, 0),
      removed: hunks.reduce((sum, { removed }) => sum + removed.length, 0),
      undecided: countHunks(hunks, "undecided"),
    })),
    accepted: countHunks(all, "accepted"),
    rejected: countHunks(all, "rejected"),
    undecided: countHunks(all, "undecided"),
    fixes: fixes.map(({ finding, taken }) => ({ finding, taken })),
    chosen_checks: chosenChecks,
  };
}
