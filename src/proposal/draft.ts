import type { EventBody } from "../run/schema/events";
import type { FileWrite } from "../run/schema/revision";
import { listParents } from "../workspace/paths";
import { forEachYielding } from "../workspace/yielding";
import type { ApplyContext } from "./apply-context";
import { type Contents, sameContent, storeContents } from "./content";
import { goesWith, type Sight } from "./folder";
import type { Applied } from "./proposal";
import { layAll, listPaths, type Misfit, type Step } from "./steps";
import { lookAsUser, makeWrites } from "./writes";

/** What some steps would make of a folder. */
export interface Draft {
  steps: readonly Step[];
  sights: Map<string, Sight>;
  /** Only the files that would change. */
  files: Contents;
  misfits: Misfit[];
}

export async function draftFor(
  { folder, buffers }: Pick<ApplyContext, "folder" | "buffers">,
  steps: readonly Step[],
): Promise<Draft> {
  const unsaved = await buffers?.unsaved();
  const sights = new Map<string, Sight>();
  await forEachYielding(listPaths(steps), async (path) => sights.set(path, await lookAsUser(folder, unsaved, path)));
  const laid = await layAll(new Map([...sights].map(([path, { content }]) => [path, content])), steps);
  const files = new Map(
    [...laid.files].filter(([path, next]) => !sameContent(sights.get(path)?.content ?? null, next)),
  );
  const removed = new Set([...files].flatMap(([path, content]) => (content ? [] : [path])));

  const hindrance = async (path: string): Promise<string | undefined> => {
    const { content, obstacle, fault } = sights.get(path) ?? {};
    const next = files.get(path);
    if (fault || next === undefined) return fault;
    if (unsaved?.has(path) && next?.mode !== content?.mode) return "it has unsaved changes; save or revert it first";
    if (!obstacle || (await goesWith(folder, obstacle, removed))) return undefined;
    return obstacle === path ? "a folder is in its place" : `${obstacle}, a file or link, is in its way`;
  };
  const hindered = new Map<string, Misfit>();
  for (const step of steps)
    for (const path of listPaths([step])) {
      const reason = await hindrance(path);
      if (reason)
        hindered.set(step.path, { path, reason, ids: [...(hindered.get(step.path)?.ids ?? []), ...step.ids] });
    }
  const misfits = [...hindered.values(), ...laid.misfits.filter(({ path }) => !hindered.has(path))];
  return { steps, sights, files, misfits };
}

export function conflictsIn(misfits: readonly Misfit[]): Applied {
  const reasons = new Map(misfits.toReversed().map(({ path, reason }) => [path, reason]));
  return { written: [], conflicts: [...reasons].map(([path, reason]) => ({ path, reason })).reverse() };
}

/**
 * Records the event with the draft's writes, and makes them, all or none.
 * `mayGo` picks the folders that are removed with their last file.
 */
export async function carryOut(
  context: ApplyContext,
  { steps, sights, files, misfits }: Draft,
  event: (writes: FileWrite[]) => EventBody,
  mayGo: (folder: string) => boolean,
): Promise<Applied> {
  if (misfits.length > 0) return conflictsIn(misfits);
  const before = (path: string): Sight["content"] => sights.get(path)?.content ?? null;
  const stored = await storeContents(
    context.objects,
    [...files].flatMap(([path, after]) => [before(path), after]),
  );
  const moves = new Map(
    steps.flatMap(({ from, to }) => (from && to && files.get(from.path) === null ? [[to.path, from.path]] : [])),
  );
  const writes = [...files].map(([path, after]): FileWrite => {
    const folders = after ? (sights.get(path)?.missing ?? []) : listParents(path).filter(mayGo);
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
