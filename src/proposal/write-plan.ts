import type { EventBody } from "../run/schema/events";
import type { FileWrite } from "../run/schema/revision";
import { listParents } from "../workspace/paths";
import { forEachYielding } from "../workspace/yielding";
import type { ApplyContext } from "./apply-context";
import { type Contents, sameContent, storeContents } from "./content";
import type { Applied } from "./proposal";
import { applySteps, type Conflict, listPaths, type Step } from "./steps";
import { isEmptiedBy, type PathState } from "./user-files";
import { inspectWithUnsaved, makeWrites } from "./writes";

/** What some steps would make of a folder. */
export interface WritePlan {
  steps: readonly Step[];
  found: Map<string, PathState>;
  /** Only the files that would change. */
  files: Contents;
  conflicts: Conflict[];
}

export async function planWrites(
  { folder, buffers }: Pick<ApplyContext, "folder" | "buffers">,
  steps: readonly Step[],
): Promise<WritePlan> {
  const unsaved = await buffers?.unsaved();
  const found = new Map<string, PathState>();
  await forEachYielding(listPaths(steps), async (path) =>
    found.set(path, await inspectWithUnsaved(folder, unsaved, path)),
  );
  const laid = await applySteps(new Map([...found].map(([path, { content }]) => [path, content])), steps);
  const files = new Map([...laid.files].filter(([path, next]) => !sameContent(found.get(path)?.content ?? null, next)));
  const removed = new Set([...files].flatMap(([path, content]) => (content ? [] : [path])));

  const findObstacle = async (path: string): Promise<string | undefined> => {
    const { content, obstacle, fault } = found.get(path) ?? {};
    const next = files.get(path);
    if (fault || next === undefined) return fault;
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
  const conflicts = [...blocked.values(), ...laid.conflicts.filter(({ path }) => !blocked.has(path))];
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
  const before = (path: string): PathState["content"] => found.get(path)?.content ?? null;
  const stored = await storeContents(
    context.objects,
    [...files].flatMap(([path, after]) => [before(path), after]),
  );
  const moves = new Map(
    steps.flatMap(({ from, to }) => (from && to && files.get(from.path) === null ? [[to.path, from.path]] : [])),
  );
  const writes = [...files].map(([path, after]): FileWrite => {
    const folders = after ? (found.get(path)?.missing ?? []) : listParents(path).filter(mayGo);
    return {
      path,
      before: stored(before(path)),
      after: stored(after),
      ...(moves.has(path) && !before(path) && { from: moves.get(path) }),
      ...(folders.length > 0 && { folders }),
    };
  });
  // Once a file is written, the store may hold the only copy of what the user had there.
  await context.objects.flush(writes.flatMap((write) => [write.before?.blob ?? [], write.after?.blob ?? []].flat()));
  context.record(event(writes));
  const failure = await makeWrites(context, writes);
  if (failure) throw failure;
  return { written: [...files.keys()], conflicts: [] };
}
