import { rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { computeStatus, listUndecided } from "../../proposal/status/status";
import { errorMessage, UserError } from "../../run/errors";
import { allTasks } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import type { Objects } from "../../workspace/workspace";
import { openProjectWorkspace, type ProjectContext } from "../setup/project-context";
import { findRun, runIds } from "./list";

// A run is removed once it is not among the newest 20, has been left alone for 30 days, and has no undecided hunk.

const KEPT_RUNS = 20;
const DAY_MS = 86_400_000;
const KEPT_MS = 30 * DAY_MS;

function listNeededObjects(state: RunState): string[] {
  const writes = [...state.decisions, state.writing].flatMap((decision) => decision?.writes ?? []);
  return [
    ...[state, ...state.revisions, ...state.decisions].flatMap(({ base, head }) => [base?.commit, head?.commit]),
    ...state.comments.map(({ head }) => head?.commit),
    state.writing?.base?.commit,
    state.writing?.restored?.head.commit,
    ...allTasks(state).flatMap(({ partial, candidate, lastMerge, draft, taken }) => [
      draft?.commit,
      ...taken.map(({ commit }) => commit),
      partial?.commit,
      candidate?.commit,
      lastMerge?.commit,
    ]),
    ...state.checkRuns.map(({ rewritten }) => rewritten?.commit),
    ...state.probing.runs.map(({ data }) => data),
    ...writes.flatMap(({ before, after }) => [before?.blob, after?.blob]),
  ].filter((id) => id !== undefined);
}

async function isExpired(state: RunState, objects: Objects): Promise<boolean> {
  if (Date.now() - state.updatedAt < KEPT_MS || state.writing) return false;
  // By the journal alone: the files of a month-old run have moved on.
  const status = await computeStatus(objects, state, async () => new Map());
  return !status || listUndecided(status).length === 0;
}

async function prune(project: ProjectContext): Promise<void> {
  const workspace = await openProjectWorkspace(project);
  const keep: string[] = [];
  for (const [rank, id] of runIds(project).entries()) {
    await setImmediate();
    const record = findRun(project, id);
    const { state } = record;
    const expired = rank >= KEPT_RUNS && !record.isHeldElsewhere() && (await isExpired(state, workspace.objects));
    // A window that closed on Try It never gave its copy back.
    const stale = Date.now() - state.updatedAt > KEPT_MS;
    if (stale)
      await workspace.releaseCopies(
        (owner) => owner.startsWith(`try/${id}/`) || (expired && owner.startsWith(`${id}/`)),
      );
    if (expired) rmSync(record.dir, { recursive: true });
    else keep.push(...listNeededObjects(state));
  }
  await workspace.prune({ keep });
}

function claimToday({ dir }: ProjectContext): boolean {
  const marker = join(dir, "pruned");
  const last = statSync(marker, { throwIfNoEntry: false })?.mtimeMs;
  if (last !== undefined && Date.now() - last < DAY_MS) return false;
  writeFileSync(marker, "");
  return last !== undefined;
}

/** Never rejects: it follows a run, whose result must not be lost to a fault in tidying up. */
export async function pruneDaily(project: ProjectContext): Promise<void> {
  try {
    if (claimToday(project)) await prune(project);
  } catch (error) {
    // A run that cannot be read, such as a newer Crewboard's, may need any object. So all of them stay.
    if (!(error instanceof UserError))
      process.emitWarning(`Crewboard could not prune old runs: ${errorMessage(error)}`);
  }
}
