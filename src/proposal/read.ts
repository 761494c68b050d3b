import { currentRevision } from "../run/state/fold-proposal";
import type { RunState } from "../run/state/state";
import { withoutEnding } from "../text/lines";
import type { Objects } from "../workspace/workspace";
import { forEachYielding } from "../workspace/yielding";
import { readChanges } from "./changes";
import { summarizeDecisions } from "./decision-summary";
import { findRequiredHunks, listFixes } from "./fixes";
import type { FileChange } from "./hunks";
import type { Hunk, Proposal, ProposedFile } from "./proposal";

type DisplayFile = Omit<ProposedFile, "hunks"> & { hunks: Omit<Hunk, "state" | "fresh">[] };

const displayFiles = new WeakMap<FileChange, DisplayFile>();

function toDisplayFile({ path, before, after, text, note, hunks: spans }: FileChange): DisplayFile {
  const display = (lines: string[] = []): string[] => lines.map((line) => withoutEnding(line).toWellFormed());
  const baseLines = display(text?.base);
  const hunks = spans.map(({ id, start, end, newStart, newEnd }) => ({
    id,
    baseLine: start,
    headLine: newStart,
    removed: baseLines.slice(start, end),
    added: display(text?.head.slice(newStart, newEnd)),
  }));
  const from = before?.path === path ? undefined : before?.path;
  const kind = !before ? "added" : !after ? "removed" : from ? "renamed" : "changed";
  if (hunks.some(({ removed, added }) => removed.length + added.length > 0))
    return { path, kind, from, note, baseLines, hunks };
  return { path, kind, from, opaque: note ?? (from ? "only renamed" : "empty"), baseLines, hunks };
}

/** The current revision with the decisions that stand. */
export async function readProposal(objects: Objects, state: RunState): Promise<Proposal | undefined> {
  const revision = currentRevision(state);
  if (!revision) return undefined;
  const { accepted, rejected, fixes: taken } = summarizeDecisions(state, revision);
  const previous = state.revisions.findLast(({ number }) => number < revision.number);
  const [changes, earlier, fixes] = await Promise.all([
    readChanges(objects, revision),
    previous && readChanges(objects, previous),
    listFixes(objects, state, revision),
  ]);
  const seen = earlier && new Set(earlier.flatMap(({ hunks }) => hunks.map(({ id }) => id)));
  const files: ProposedFile[] = [];
  await forEachYielding(changes, (change) => {
    const file = displayFiles.get(change) ?? toDisplayFile(change);
    displayFiles.set(change, file);
    const hunks = file.hunks.map((hunk): Hunk => {
      const state = accepted.has(hunk.id) ? "accepted" : rejected.has(hunk.id) ? "rejected" : "undecided";
      return { ...hunk, state, fresh: seen !== undefined && !seen.has(hunk.id) };
    });
    files.push({ ...file, hunks });
  });
  return {
    revision,
    files,
    fixes: fixes.map((fix) => {
      const offer = { finding: fix.finding, path: fix.path, taken: taken.includes(fix.finding) };
      const onRejected = rejected.size > 0 && findRequiredHunks(fix, changes).some((id) => rejected.has(id));
      return onRejected ? { ...offer, onRejected } : offer;
    }),
  };
}
