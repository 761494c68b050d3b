import type { Decision, Revision } from "../../run/schema/revision";
import { currentRevision } from "../../run/state/fold-proposal";
import type { RunState } from "../../run/state/state";
import type { Objects } from "../../workspace/workspace";
import { forEachYielding } from "../../workspace/yielding";
import type { ProposalContext } from "../apply-context";
import { type Contents, type FileReader, sameContent } from "../content";
import { readChanges } from "../diff/changes";
import type { FileChange } from "../diff/hunks";
import { type Fix, findRequiredHunks, listFixes, planFixSteps } from "../fixes";
import { applyStep, indexByPath, type Step } from "../write/steps";
import { readUserFiles } from "../write/user-files";
import { summarizeDecisions } from "./decision-summary";
import { rebaseOnEarlyDecisions } from "./early-decisions";
import { locateHunks } from "./locate";

/**
 * How the proposal stands, by the user's files and the journal together. A hunk is accepted when the files hold it,
 * however it got there, and is offered again when they no longer do. Showing, deciding, undoing, checking and carrying
 * over all start from this.
 */
export interface ProposalStatus {
  revision: Revision;
  changes: FileChange[];
  accepted: Set<string>;
  rejected: Set<string>;
  /** For accepted hunks that were edited since, the lines that are there now. */
  edited: Map<string, string[]>;
  /** By path, the step that makes those edits. */
  edits: Map<string, Step>;
  /** The paths in which a merge by hand is under way. */
  withMarkers: Set<string>;
  /** The reviewer's fixes that fit the head. */
  fixes: Fix[];
  /** The findings whose fixes the files hold. */
  takenFixes: number[];
  /** Decisions on earlier bases. */
  earlier: Decision[];
  /** What was accepted while the team worked, and has been changed by it since. `changes` start after these steps. */
  earlySteps: Step[];
  /** The user's side of each path. */
  files: Contents;
}

export function listChangedPaths(changes: readonly FileChange[]): string[] {
  return [...new Set(changes.flatMap(({ path, before }) => [path, before?.path ?? path]))];
}

export function listHunkIds(changes: readonly FileChange[]): string[] {
  return changes.flatMap(({ hunks }) => hunks.map(({ id }) => id));
}

export function listUndecided({ changes, accepted, rejected }: ProposalStatus): string[] {
  return listHunkIds(changes).filter((id) => !accepted.has(id) && !rejected.has(id));
}

/** Keeps the fixes that are still in the files. The lines under one count as accepted, whatever it made of them. */
function locateFixes(status: ProposalStatus, recorded: number[]): void {
  for (const finding of recorded) {
    const fix = status.fixes.find((candidate) => candidate.finding === finding);
    const [step] = planFixSteps(status.fixes, status.takenFixes, [finding]).steps;
    if (!fix) continue;
    const required = findRequiredHunks(fix, status.changes);
    const now = status.files.get(fix.path);
    const trial: Contents = new Map([[fix.path, now ?? null]]);
    const conflict = step && applyStep(trial, step);
    const isThere = now === undefined || (!conflict && sameContent(now, trial.get(fix.path) ?? null));
    const isEdited = now && conflict && required.every((id) => status.accepted.has(id));
    if (!isThere && !isEdited) continue;
    status.takenFixes.push(finding);
    for (const { text, hunks } of status.changes.filter(({ path }) => path === fix.path))
      for (const { id, start, end } of hunks.filter((hunk) => required.includes(hunk.id))) {
        // Only a fix that puts the old lines back leaves no trace of its hunk.
        if (!status.accepted.has(id) && text) status.edited.set(id, text.base.slice(start, end));
        status.accepted.add(id);
      }
  }
}

/** The journal is believed about a path that `readFiles` leaves out. */
export async function computeStatus(
  objects: Objects,
  state: RunState,
  readFiles: FileReader,
): Promise<ProposalStatus | undefined> {
  const revision = currentRevision(state);
  if (!revision) return undefined;
  const recorded = summarizeDecisions(state, revision);
  const decisions = state.decisions.filter((decision) => !recorded.earlier.includes(decision));
  const [proposed, fixes] = await Promise.all([readChanges(objects, revision), listFixes(objects, state, revision)]);
  const { changes, steps } = await rebaseOnEarlyDecisions(
    { objects, revision, decisions, recorded, readFiles },
    proposed,
  );
  const paths = [...new Set([...listChangedPaths(changes), ...fixes.map(({ path }) => path)])];
  const status: ProposalStatus = {
    revision,
    changes,
    accepted: new Set(),
    rejected: new Set(),
    edited: new Map(),
    edits: new Map(),
    withMarkers: new Set(),
    fixes,
    takenFixes: [],
    earlier: recorded.earlier,
    earlySteps: steps,
    files: await readFiles(paths, indexByPath(changes.flatMap(({ before, after }) => [before, after]))),
  };
  for (const fix of fixes.filter(({ finding }) => recorded.fixes.includes(finding)))
    for (const id of findRequiredHunks(fix, changes)) recorded.resolved.add(id);
  await forEachYielding(changes, (change) => {
    const { present, edited, edits, hasMarkers } = locateHunks(change, status.files, recorded);
    for (const id of present) status.accepted.add(id);
    for (const [id, lines] of edited) status.edited.set(id, lines);
    if (edits) status.edits.set(change.path, edits);
    if (hasMarkers) status.withMarkers.add(change.path);
  });
  locateFixes(status, recorded.fixes);
  status.rejected = new Set(listHunkIds(changes).filter((id) => recorded.rejected.has(id) && !status.accepted.has(id)));
  return status;
}

/** Against the folder as the user sees it now. */
export function readStatus(context: ProposalContext): Promise<ProposalStatus | undefined> {
  return computeStatus(context.objects, context.state, (paths, expected) => readUserFiles(context, paths, expected));
}
