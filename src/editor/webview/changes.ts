import type { Hunk, Proposal } from "../../engine/index";
import type { Changes } from "../../run/protocol/panel-messages";
import type { ChoiceStatus } from "../../run/views/choice-text";
import { listDecisions } from "../../run/views/hunk-groups";

/** The tree of changes lists them all. */
const FILES_SHOWN = 50;

const countDecisions = (hunks: Hunk[], state: Hunk["state"]): number =>
  listDecisions(hunks.filter((hunk) => hunk.state === state)).length;

export function summarizeChanges({ files, fixes }: Proposal, choice: ChoiceStatus | undefined): Changes {
  const all = files.flatMap(({ hunks }) => hunks);
  return {
    file_count: files.length,
    files: files.slice(0, FILES_SHOWN).map(({ path, kind, hunks }) => ({
      path,
      kind,
      added: hunks.reduce((sum, { added }) => sum + added.length, 0),
      removed: hunks.reduce((sum, { removed }) => sum + removed.length, 0),
      undecided: countDecisions(hunks, "undecided"),
    })),
    accepted: countDecisions(all, "accepted"),
    rejected: countDecisions(all, "rejected"),
    undecided: countDecisions(all, "undecided"),
    fixes: fixes.map(({ finding, taken }) => ({ finding, taken })),
    chosen_checks: choice?.checks,
    differs: choice && (choice.altered || choice.differences.length > 0),
  };
}
