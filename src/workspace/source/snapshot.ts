import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { resolve } from "node:path";
import { UserError } from "../../run/errors";
import { LIMITS } from "../../run/limits";
import type { Version } from "../../run/schema/revision";
import { firstLine, type Git, records } from "../git/git";
import { commitTree, createObjects, pack } from "../git/objects";
import { type Store, withIndex } from "../git/store";
import { mayHoldToken } from "../guard/secrets";
import type { Buffers, Snapshot } from "../workspace";
import { filterYielding, forEachYielding } from "../yielding";
import { findLeftOut } from "./left-out";
import { classify, listModified, stage } from "./stage";
import { unsavedFiles } from "./unsaved";
import type { Listing, UserFolder } from "./user-folder";

/** What one snapshot is taken with. */
interface SnapshotContext {
  store: Store;
  userFolder: UserFolder;
  listing: Listing;
  signal: AbortSignal | undefined;
}

/** With fewer new files than this, importing costs more than it saves. */
const FEWEST_FILES_TO_IMPORT = 500;

/**
 * Copies the blobs that the user's repository already has as one pack, which is several times faster than writing
 * each anew. The files are still hashed from disk, since filters and line endings make a blob differ from its file.
 */
async function importUserBlobs(
  { store, userFolder, listing, signal }: SnapshotContext,
  paths: readonly string[],
): Promise<void> {
  const [top] = listing.scopes;
  if (!top?.repository || paths.length < FEWEST_FILES_TO_IMPORT) return;
  const wanted = new Set(paths);
  const blobs: string[] = [];
  await forEachYielding(records(await top.git(["ls-files", "-z", "--stage"])), (entry) => {
    const path = entry.slice(entry.indexOf("\t") + 1);
    if (wanted.has(path) && !mayHoldToken(path)) blobs.push(entry.split(" ", 2)[1] ?? "");
  });
  const theirs = resolve(userFolder.root, firstLine(await top.git(["rev-parse", "--git-path", "objects"])));
  await pack(store, blobs, { env: { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(theirs) }, signal });
}

async function storeFiles(context: SnapshotContext, git: Git): Promise<Snapshot> {
  const { userFolder, listing } = context;
  const [known, changed] = await Promise.all([git(["ls-files", "-z"]).then(records), listModified(git)]);
  const unchanged = new Set<string>();
  const unlisted: string[] = [];
  await forEachYielding(known, (path) => {
    if (listing.files.has(path)) unchanged.add(path);
    else unlisted.push(path);
  });
  for (const path of changed) unchanged.delete(path);
  const { storable, ...others } = await classify(
    userFolder,
    await filterYielding(listing.files, (path) => !unchanged.has(path)),
  );
  // Only a speed-up, which a partial clone or a SHA-256 repository goes without.
  await importUserBlobs(context, storable).catch(() => {});
  await stage(git, { add: storable, remove: unlisted.concat(...Object.values(others)) });
  const version = await commitTree(git, firstLine(await git(["write-tree"])), [], "Snapshot");
  return { version, withheld: others.secret, oversized: others.oversized };
}

async function snapshotDisk(context: SnapshotContext): Promise<Snapshot> {
  const { store, userFolder, signal } = context;
  const index = store.snapshotIndex;
  const attempt = (): Promise<Snapshot> =>
    withIndex(store, { root: userFolder.root, index, save: true }, (git) =>
      storeFiles(context, (args, options) => git(args, { ...options, signal })),
    );
  try {
    return await attempt();
  } catch (error) {
    if (signal?.aborted || error instanceof UserError || !existsSync(index)) throw error;
    // The index is only a cache, and may be what is damaged.
    await rm(index, { force: true });
    return attempt();
  }
}

async function withUnsaved(store: Store, saved: Version, unsaved: Map<string, Uint8Array>): Promise<Version> {
  if (unsaved.size === 0) return saved;
  const objects = createObjects(store);
  const paths = [...unsaved.keys()];
  const [onDisk, blobs] = await Promise.all([
    objects.find(saved.commit, paths),
    objects.writeBlobs([...unsaved.values()]),
  ]);
  const files = paths.map(
    (path, n) => [path, { blob: blobs[n] ?? "", mode: onDisk.get(path)?.mode ?? "100644" }] as const,
  );
  return objects.commit(saved.commit, new Map(files), []);
}

/** Stores the folder as it is now, as a commit without parents. */
export async function takeSnapshot(
  store: Store,
  userFolder: UserFolder,
  buffers: Buffers | undefined,
  signal?: AbortSignal,
): Promise<Snapshot> {
  const listing = await userFolder.list();
  if (listing.files.size > LIMITS.snapshotFiles)
    throw new UserError(
      `This folder has more than ${LIMITS.snapshotFiles.toLocaleString("en")} files; open a smaller one, or list generated folders in .gitignore.`,
    );
  // Buffers are read first: one that is saved meanwhile is then still seen, in one form or the other.
  const unsaved = await unsavedFiles(userFolder, buffers);
  const [disk, leftOut] = await Promise.all([
    snapshotDisk({ store, userFolder, listing, signal }),
    findLeftOut(userFolder, listing),
  ]);
  for (const path of disk.oversized) unsaved.delete(path);
  return {
    version: await withUnsaved(store, disk.version, unsaved),
    withheld: [...leftOut.secrets, ...disk.withheld].sort(),
    oversized: disk.oversized.sort(),
  };
}
