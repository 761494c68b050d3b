import { constants } from "node:fs";
import { cp, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { withLock } from "../../disk/lock";
import { renamePatiently } from "../../disk/rename";
import { entryAt } from "../paths";
import { GO_CACHE, readSlotState, type Slot } from "./pool";
import { removeTree, removeWithin } from "./remove";

// Go would compile every dependency again in each copy. So a project keeps one cache that only its own checks have
// written, on the user's own code, and a copy that has none starts from that.

const getKeptFolder = (pool: string): string => join(pool, "kept");

export function hasKeptBuildCache(pool: string): boolean {
  return entryAt(join(getKeptFolder(pool), GO_CACHE)) !== undefined;
}

/** Go would repeat a test's last pass, though a script or a program that the test runs has changed since. */
async function expireTestResults(cache: string): Promise<void> {
  // This is all that `go clean -testcache` does.
  await removeWithin(cache, "testexpire.txt");
  await writeFile(join(cache, "testexpire.txt"), `${Date.now()}000000\n`);
}

export async function seedBuildCache(pool: string, { dir, temp }: Slot): Promise<void> {
  const kept = join(getKeptFolder(pool), GO_CACHE);
  const own = join(temp, GO_CACHE);
  if (!hasKeptBuildCache(pool) || entryAt(own)) return;
  // Go trims its cache by the times of the files.
  const options = {
    recursive: true,
    verbatimSymlinks: true,
    preserveTimestamps: true,
    mode: constants.COPYFILE_FICLONE,
  };
  // It is copied where no command can put a link in the way.
  const staged = join(dir, GO_CACHE);
  await withLock(getKeptFolder(pool), async () => {
    await removeTree(staged);
    if (!entryAt(kept)) return;
    await cp(kept, staged, options);
    await expireTestResults(staged);
  });
  if (entryAt(staged) && !entryAt(own)) await renamePatiently(staged, own);
}

/** Replaces whatever earlier owners left. */
export async function resetBuildCache(pool: string, slot: Slot): Promise<void> {
  await removeWithin(slot.temp, GO_CACHE);
  await seedBuildCache(pool, slot);
}

export async function keepBuildCache(pool: string, slot: Slot): Promise<void> {
  const own = join(slot.temp, GO_CACHE);
  // A secret may have been compiled in, or printed by a test.
  const hasSecrets = Boolean(readSlotState(slot).shared?.length);
  if (hasSecrets || !entryAt(own)?.isDirectory()) return;
  const kept = join(getKeptFolder(pool), GO_CACHE);
  await withLock(getKeptFolder(pool), async () => {
    await removeTree(kept);
    await renamePatiently(own, kept);
  });
}
