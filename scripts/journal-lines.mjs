import { readFileSync } from "node:fs";

/** How far a soak's run has come. */
export function countJournalLines(project) {
  try {
    project.journal ??= project.kept(/journal.jsonl$/)[0];
    return readFileSync(project.journal, "utf8").split("\n").length - 1;
  } catch {
    // There is no journal yet, or a file went while the folder was listed.
    return 0;
  }
}
