import type { Revision } from "../../run/schema/revision";
import type { Change, Objects } from "../../workspace/workspace";
import { forEachYielding } from "../../workspace/yielding";
import { loadContents } from "../content";
import { cutIntoHunks, type FileChange } from "./hunks";
import { type FileAtPath, findRenames } from "./renames";

type Sides = Pick<Revision, "base" | "head">;

/** The present revision, the one before it, and two that earlier decisions were made on. */
const KEPT = 4;
const recent = new WeakMap<Objects, Map<string, Promise<FileChange[]>>>();

async function compare(objects: Objects, { base, head }: Sides): Promise<FileChange[]> {
  const changes = await objects.changes(base.commit, head.commit);
  const getContent = await loadContents(
    objects,
    changes.flatMap(({ before, after }) => [before, after]),
  );
  const side = (change: Change, which: "before" | "after"): (FileAtPath & { blob: string })[] => {
    const file = change[which];
    const content = getContent(change[which]);
    return file && content ? [{ path: change.path, blob: file.blob, content }] : [];
  };
  const removed = changes.flatMap((change) => (change.after ? [] : side(change, "before")));
  const added = changes.flatMap((change) => (change.before ? [] : side(change, "after")));
  const renames = await findRenames(removed, added);
  const moved = new Set(renames.values());
  const removedAt = new Map<string | undefined, FileAtPath>(removed.map((file) => [file.path, file]));
  const files: FileChange[] = [];
  await forEachYielding(changes, (change) => {
    if (moved.has(change.path)) return;
    const before = side(change, "before")[0] ?? removedAt.get(renames.get(change.path)) ?? null;
    files.push(cutIntoHunks(change.path, before, side(change, "after")[0] ?? null));
  });
  return files;
}

/** What a revision changes, file by file. It is worked out once, and the result is shared, so leave it as it is. */
export function readChanges(objects: Objects, revision: Sides): Promise<FileChange[]> {
  const cache = recent.get(objects) ?? new Map<string, Promise<FileChange[]>>();
  recent.set(objects, cache);
  const key = `${revision.base.tree} ${revision.head.tree}`;
  const changes =
    cache.get(key) ??
    compare(objects, revision).catch((error: unknown) => {
      cache.delete(key);
      throw error;
    });
  cache.delete(key);
  cache.set(key, changes);
  for (const old of [...cache.keys()].slice(0, -KEPT)) cache.delete(old);
  return changes;
}
