import { createHash } from "node:crypto";
import type { DroppedHunk, Version } from "../run/schema/revision";
import { currentRevision } from "../run/state/fold-proposal";
import type { RunState } from "../run/state/state";
import { withoutEnding } from "../text/lines";
import { truncateMiddle } from "../text/truncate";
import { listParents } from "../workspace/paths";
import type { Objects } from "../workspace/workspace";
import { type Contents, readCommit, sameContent, storeContents } from "./content";
import type { FileChange, HunkSpan } from "./diff/hunks";
import { planFixSteps } from "./fixes";
import { computeStatus, listHunkIds, listUndecided, type ProposalStatus } from "./status/status";
import { planReversals } from "./write/reversal";
import { applyStep, applySteps, listPaths, planSteps, reverseStep, type Step } from "./write/steps";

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

/** What was accepted before a revision is in its base, yet it is the run's work and not the user's. */
export async function planEarlierSteps(objects: Objects, { earlier, revision }: ProposalStatus): Promise<Step[]> {
  const backwards: Step[] = [];
  for await (const { steps } of planReversals(objects, earlier, (paths) =>
    readCommit(objects, revision.base.commit, paths),
  ))
    backwards.push(...steps);
  return backwards.map(reverseStep).reverse();
}

/** One step for what several make of a file. A later one that does not fit is left out. */
function combineSteps({ path, from, to }: Step, later: Step[]): Step {
  const files: Contents = new Map([[path, to?.content ?? null]]);
  for (const step of later) applyStep(files, step);
  const content = files.get(path);
  return { path, from, to: content ? { path, content } : null, ids: [] };
}

/**
 * The steps from a revision's base to the user's choice: every hunk that is not rejected, with the taken fixes and with
 * the user's own text where they have edited or merged a hunk.
 */
export async function planChosenSteps(status: ProposalStatus): Promise<Step[]> {
  const { changes, rejected, edits, fixes, takenFixes, earlySteps } = status;
  const chosen = new Set(listHunkIds(changes).filter((id) => !rejected.has(id)));
  const fixSteps = planFixSteps(fixes, [], takenFixes).steps;
  const hunkSteps = (await planSteps(changes, new Set(), chosen)).map((step) => {
    const edit = edits.get(step.path);
    return edit ? combineSteps(step, [edit, ...fixSteps.filter(({ path }) => path === step.path)]) : step;
  });
  return [...earlySteps, ...hunkSteps, ...fixSteps.filter(({ path }) => !edits.has(path))];
}

/** The user's choice on the revision's own base. */
export async function buildChosenVersion(objects: Objects, status: ProposalStatus): Promise<Version> {
  const { revision, changes, rejected, edits, takenFixes } = status;
  const { base, head } = revision;
  if (rejected.size + edits.size + takenFixes.length === 0) return head;
  const steps = await planChosenSteps(status);
  const { version } = await applyToVersion(objects, { base, onto: base }, steps, listRemovedPaths(changes));
  return version.tree === head.tree ? head : version;
}

/** A snapshot of the user's folder with the undecided hunks added, and those of them that do not fit it. */
export async function applyUndecided(
  objects: Objects,
  status: ProposalStatus,
  onto: Version,
  parents?: string[],
): Promise<{ version: Version; conflicts: string[] }> {
  const { revision, changes, accepted } = status;
  const steps = await planSteps(changes, accepted, new Set([...accepted, ...listUndecided(status)]));
  return applyToVersion(objects, { base: revision.base, onto, parents }, steps, listRemovedPaths(changes));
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

export function toDroppedHunk(change: FileChange, hunk: HunkSpan, why: DroppedHunk["why"]): DroppedHunk {
  return { path: change.path, patch: formatHunkPatch(change, hunk), why };
}

/** Lays the undecided hunks over a new snapshot, which holds what was accepted and whatever else the user did. */
export async function carryOver(
  objects: Objects,
  state: RunState,
  onto: Version,
  parents?: string[],
): Promise<{ head: Version; dropped: DroppedHunk[] }> {
  const { base, head } = state;
  // Within a run, which gives `parents`, a skeleton and carried hunks count before they are a proposal.
  const isUnproposed = parents && base && head && !currentRevision(state);
  const source = isUnproposed ? { ...state, revisions: [{ number: 1, base, head }] } : state;
  const status = await computeStatus(objects, source, (paths) => readCommit(objects, onto.commit, paths));
  if (!status) return { head: onto, dropped: [] };
  const { version, conflicts } = await applyUndecided(objects, status, onto, parents);
  const conflicting = new Set(conflicts);
  const dropped = status.changes.flatMap((change) =>
    change.hunks.flatMap((hunk) => {
      if (status.rejected.has(hunk.id)) return [toDroppedHunk(change, hunk, "rejected")];
      return conflicting.has(hunk.id) ? [toDroppedHunk(change, hunk, "conflict")] : [];
    }),
  );
  return { head: version, dropped };
}

/** The same for a hunk before and after its patch is masked. */
export function identifyDroppedHunk({ path, patch, digest }: DroppedHunk): string {
  return digest ?? createHash("sha256").update(`${path}\0${patch}`).digest("hex");
}
