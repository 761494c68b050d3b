import type { DroppedHunk, Revision, Version } from "../run/schema/revision";
import { currentRevision } from "../run/state/fold-proposal";
import type { RunState } from "../run/state/state";
import { withoutEnding } from "../text/lines";
import { truncateMiddle } from "../text/truncate";
import { listParents } from "../workspace/paths";
import type { Objects } from "../workspace/workspace";
import { readChanges } from "./changes";
import { readCommit, sameContent, storeContents } from "./content";
import { isUndecided, summarizeDecisions } from "./decision-summary";
import { listFixes, planFixSteps } from "./fixes";
import type { FileChange, HunkSpan } from "./hunks";
import { applySteps, listPaths, planSteps, type Step } from "./steps";

const PATCH_CHARACTERS = 1_500;
const CONTEXT_LINES = 2;

/** Lays as much of the steps as fits over a version that grew from `base`. Gives the hunks that did not fit. */
export async function applyToVersion(
  objects: Objects,
  { base, onto, parents }: { base: Version; onto: Version; parents?: string[] },
  steps: Step[],
  others: string[],
): Promise<{ version: Version; conflicts: string[] }> {
  const present = await readCommit(objects, onto.commit, [...new Set([...listPaths(steps), ...others])]);
  const trial = await applySteps(present, steps);
  // A tree cannot have a file and a folder of one name, and what is there already stays.
  const since = onto.tree === base.tree ? [] : await objects.changes(base.commit, onto.commit);
  const staying = new Set([
    ...since.flatMap(({ path, after }) => (after && !present.has(path) ? [path] : [])),
    ...[...present].flatMap(([path, content]) => (content && trial.files.get(path) ? [path] : [])),
  ]);
  const folders = new Set([...staying].flatMap(listParents));
  const isBlocked = ({ to }: Step): boolean =>
    to !== null && (folders.has(to.path) || listParents(to.path).some((folder) => staying.has(folder)));
  const blocked = steps.filter(isBlocked);
  const { files, conflicts } =
    blocked.length > 0
      ? await applySteps(
          present,
          steps.filter((step) => !isBlocked(step)),
        )
      : trial;

  const changed = [...files].filter(([path, content]) => !sameContent(present.get(path) ?? null, content));
  const stored = await storeContents(
    objects,
    changed.map(([, content]) => content),
  );
  const entries = new Map(changed.map(([path, content]) => [path, stored(content)]));
  const version = entries.size > 0 || parents ? await objects.commit(onto.commit, entries, parents) : onto;
  return { version, conflicts: [...blocked, ...conflicts].flatMap(({ ids }) => ids) };
}

function listRemovedPaths(changes: readonly FileChange[]): string[] {
  return changes.flatMap(({ before, after }) => (before && before.path !== after?.path ? [before.path] : []));
}

/** The steps from a revision's base to the chosen state: every hunk that is not rejected, then the taken fixes. */
export async function planChosenSteps(objects: Objects, state: RunState, revision: Revision): Promise<Step[]> {
  const { rejected, fixes } = summarizeDecisions(state, revision);
  const hunks = await planSteps(await readChanges(objects, revision), new Set(), (id) => !rejected.has(id));
  return [...hunks, ...planFixSteps(await listFixes(objects, state, revision), [], fixes).steps];
}

/** The head with the taken fixes, less the rejected hunks. */
export async function buildChosenVersion(objects: Objects, state: RunState): Promise<Version> {
  const revision = currentRevision(state);
  const head = revision?.head ?? state.head;
  if (!head) throw new Error("The run has no snapshot yet.");
  if (!revision) return head;
  const { rejected, fixes } = summarizeDecisions(state, revision);
  if (rejected.size + fixes.length === 0) return head;
  const { base } = revision;
  const others = listRemovedPaths(await readChanges(objects, revision));
  const { version } = await applyToVersion(
    objects,
    { base, onto: base },
    await planChosenSteps(objects, state, revision),
    others,
  );
  return version.tree === head.tree ? head : version;
}

function formatHunkPatch(
  { before, after, text, note }: FileChange,
  { start, end, newStart, newEnd }: HunkSpan,
): string {
  const what = !before
    ? "new file"
    : !after
      ? "removed file"
      : before.path !== after.path && `renamed from ${before.path}`;
  const marked = (mark: string, lines: string[] = []): string[] => lines.map((line) => mark + withoutEnding(line));
  const lines = [
    `@@ ${[what, note].filter(Boolean).join(", ") || `line ${start + 1}`} @@`,
    ...marked(" ", text?.base.slice(Math.max(start - CONTEXT_LINES, 0), start)),
    ...marked("-", text?.base.slice(start, end)),
    ...marked("+", text?.head.slice(newStart, newEnd)),
  ];
  return truncateMiddle(lines.join("\n").toWellFormed(), PATCH_CHARACTERS);
}

/** Lays the undecided hunks over a new snapshot, which holds what was accepted and whatever else the user did. */
export async function carryOver(
  objects: Objects,
  state: RunState,
  onto: Version,
  parents?: string[],
): Promise<{ head: Version; dropped: DroppedHunk[] }> {
  const revision = currentRevision(state);
  if (!revision) return { head: parents ? await objects.commit(onto.commit, new Map(), parents) : onto, dropped: [] };
  const decided = summarizeDecisions(state, revision);
  const changes = await readChanges(objects, revision);
  const steps = await planSteps(changes, decided.accepted, (id) => isUndecided(decided, id));
  const { version, conflicts } = await applyToVersion(
    objects,
    { base: revision.base, onto, parents },
    steps,
    listRemovedPaths(changes),
  );
  const conflicting = new Set(conflicts);
  const dropped = changes.flatMap((change) =>
    change.hunks.flatMap((hunk): DroppedHunk[] => {
      const why = decided.rejected.has(hunk.id) ? "rejected" : conflicting.has(hunk.id) ? "conflict" : undefined;
      return why ? [{ path: change.path, patch: formatHunkPatch(change, hunk), why }] : [];
    }),
  );
  return { head: version, dropped };
}
