import type { EventBody } from "../../run/schema/events";
import type { FileWrite } from "../../run/schema/revision";
import { listParents } from "../../workspace/paths";
import { forEachYielding } from "../../workspace/yielding";
import type { ApplyContext, ProposalContext } from "../apply-context";
import { type Contents, sameContent, storeContents } from "../content";
import type { Applied } from "../proposal";
import { findSparsePaths } from "./sparse";
import { applySteps, type Conflict, indexByPath, listPaths, type Step } from "./steps";
import { inspectWithUnsaved, isEmptiedBy, type PathState, type TargetFolder } from "./user-files";
import { makeWrites, type Write } from "./writes";

/** What some steps would make of a folder. */
export interface WritePlan {
  steps: readonly Step[];
  found: Map<string, PathState>;
  /** Only the files that would change. */
  files: Contents;
  conflicts: Conflict[];
}

const OUTSIDE_SPARSE_CHECKOUT = "git tracks a file there that your sparse checkout leaves out; check it out first";

/** Without `env`, the folder is not the user's own, and their git is not asked about it. */
export async function planWrites(
  { folder, prefix, buffers, env }: TargetFolder & Partial<Pick<ProposalContext, "buffers" | "env">>,
  steps: readonly Step[],
): Promise<WritePlan> {
  const unsaved = await buffers?.unsaved();
  const expected = indexByPath(steps.flatMap(({ from, to }) => [from, to]));
  const found = new Map<string, PathState>();
  await forEachYielding(listPaths(steps), (path) =>
    found.set(path, inspectWithUnsaved({ folder, prefix }, unsaved, path, expected.get(path))),
  );
  const applied = await applySteps(new Map([...found].map(([path, { content }]) => [path, content])), steps);
  const files = new Map(
    [...applied.files].filter(([path, next]) => !sameContent(found.get(path)?.content ?? null, next)),
  );
  const removed = new Set([...files.keys()].filter((path) => !files.get(path)));
  const created = [...files.keys()].filter((path) => !found.get(path)?.content);
  const sparse = env && (await findSparsePaths(folder, env, created));

  const findObstacle = async (path: string): Promise<string | undefined> => {
    const { content, obstacle, fault } = found.get(path) ?? {};
    const next = files.get(path);
    if (fault || next === undefined) return fault;
    if (sparse?.has(path)) return OUTSIDE_SPARSE_CHECKOUT;
    if (unsaved?.has(path) && next?.mode !== content?.mode) return "it has unsaved changes; save or revert it first";
    if (!obstacle || (await isEmptiedBy(folder, obstacle, removed))) return undefined;
    return obstacle === path ? "a folder is in its place" : `${obstacle}, a file or link, is in its way`;
  };
  const blocked = new Map<string, Conflict>();
  for (const step of steps)
    for (const path of listPaths([step])) {
      const reason = await findObstacle(path);
      if (reason) blocked.set(step.path, { path, reason, ids: [...(blocked.get(step.path)?.ids ?? []), ...step.ids] });
    }
  const conflicts = [...blocked.values(), ...applied.conflicts.filter(({ path }) => !blocked.has(path))];
  return { steps, found, files, conflicts };
}

export function toFailedResult(conflicts: readonly Conflict[]): Applied {
  const reasons = new Map(conflicts.toReversed().map(({ path, reason }) => [path, reason]));
  return { written: [], conflicts: [...reasons].map(([path, reason]) => ({ path, reason })).reverse() };
}

/**
 * Records the event with the draft's writes, and makes them, all or none.
 * `mayGo` picks the folders that are removed with their last file.
 */
export async function executePlan(
  context: ApplyContext,
  { steps, found, files, conflicts }: WritePlan,
  event: (writes: FileWrite[]) => EventBody,
  mayGo: (folder: string) => boolean,
): Promise<Applied> {
  if (conflicts.length > 0) return toFailedResult(conflicts);
  const writes = [...files].map(([path, after]): Write => {
    const folders = after ? (found.get(path)?.missing ?? []) : listParents(path).filter(mayGo);
    return { path, before: found.get(path)?.content ?? null, after, folders: folders.length > 0 ? folders : undefined };
  });
  const stored = await storeContents(
    context.objects,
    writes.flatMap(({ before, after }) => [before, after]),
  );
  const moves = new Map(
    steps.flatMap(({ from, to }) => (from && to && files.get(from.path) === null ? [[to.path, from.path]] : [])),
  );
  const recorded = writes.map(
    ({ path, before, after, folders }): FileWrite => ({
      path,
      before: stored(before),
      after: stored(after),
      from: before ? undefined : moves.get(path),
      folders,
    }),
  );
  // Once a file is written, the store may hold the only copy of what the user had there.
  await context.objects.flush(recorded.flatMap(({ before, after }) => [before?.blob ?? [], after?.blob ?? []].flat()));
  context.record(event(recorded));
  await makeWrites(context, writes);
  return { written: [...files.keys()], conflicts: [] };
}
