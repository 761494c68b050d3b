import { existsSync } from "node:fs";
import { mkdir, readdir } from "node:fs/promises";
import { join } from "node:path";
import { isDraft } from "../../disk/whole-file";
import { UserError } from "../../run/errors";
import { LIMITS } from "../../run/limits";
import { asRecords, exactPattern, type Git, records } from "../git/git";
import { parseChanges } from "../git/objects";
import { type Store, withIndex } from "../git/store";
import type { Area } from "../guard/confine";
import { createEntryLookup, entryAt, hasReservedName } from "../paths";
import { splitEnvironments } from "../source/installed";
import { classify, listModified, stage } from "../source/stage";
import type { UserFolder } from "../source/user-folder";
import type { Change, DroppedFile } from "../workspace";
import { filterYielding } from "../yielding";
import { GO_CACHE, readSlotState, type Slot } from "./pool";
import { removeTree, removeWithin } from "./remove";

/**
 * The files in a slot. Git works on them through the store and the slot's index, never through the `.git` among
 * them, so nothing that a command does there can mislead it.
 */
export interface Checkout extends Area, Slot {
  store: Store;
  userFolder: UserFolder;
}

function isIntact({ root, index }: Slot): boolean {
  return Boolean(entryAt(root)?.isDirectory() && entryAt(index)?.isFile());
}

export function gitOnCheckout(checkout: Checkout): Git {
  if (!isIntact(checkout)) throw new Error(`The copy in ${checkout.dir} was removed or replaced while in use.`);
  return checkout.store.gitOn(checkout.root, checkout.index);
}

/** False means that the slot is damaged. A `UserError`, such as a full disk, does not mean that, and is thrown. */
async function succeeds(work: () => Promise<unknown>): Promise<boolean> {
  try {
    await work();
    return true;
  } catch (error) {
    if (error instanceof UserError) throw error;
    return false;
  }
}

export function isUsable(checkout: Checkout): Promise<boolean> {
  return succeeds(() => gitOnCheckout(checkout)(["ls-files", "--unmerged"]));
}

export function excludeInstalled(checkout: Checkout): string[] {
  return (readSlotState(checkout).installed ?? []).map((path) => `--exclude=${exactPattern(path)}`);
}

/** Git does not look into a repository that a command made inside the copy, so that becomes an ordinary folder. */
export async function listUntracked(checkout: Checkout): Promise<string[]> {
  const args = ["ls-files", "-z", "--others", "--exclude-standard", ...excludeInstalled(checkout)];
  const listed = records(await gitOnCheckout(checkout)(args));
  const { rest } = splitEnvironments(listed);
  const repositories = rest.filter((path) => path.endsWith("/")).map((path) => join(checkout.root, path, ".git"));
  const removable = repositories.filter(entryAt);
  for (const repository of removable) await removeTree(repository);
  return removable.length > 0 ? listUntracked(checkout) : rest.filter((path) => !path.endsWith("/") && !isDraft(path));
}

/** Those that are ignored by rules that the copy lacks: from above the project, from `.git`, or the user's global ones. */
async function findIgnoredElsewhere({ userFolder, root }: Checkout, paths: readonly string[]): Promise<Set<string>> {
  const sources = [...(await userFolder.ignoreSources(paths))];
  return new Set(sources.filter(([, source]) => !source || !existsSync(join(root, source))).map(([path]) => path));
}

async function listUnignored(checkout: Checkout): Promise<string[]> {
  const paths = await listUntracked(checkout);
  const ignored = await findIgnoredElsewhere(checkout, paths);
  return paths.filter((path) => !ignored.has(path));
}

async function listNewFiles(checkout: Checkout): Promise<string[]> {
  return (await listUnignored(checkout)).filter((path) => !checkout.isSecret(path));
}

/** What a capture would hold, were it taken against nothing. */
export async function listFiles(checkout: Checkout): Promise<string[]> {
  const [tracked, added] = await Promise.all([
    gitOnCheckout(checkout)(["ls-files", "-z"]).then(records),
    listNewFiles(checkout),
  ]);
  const lookUp = createEntryLookup(checkout.root);
  return (await filterYielding(tracked, (path) => lookUp(path)?.isDirectory() === false)).concat(added);
}

/** The changed files that a capture leaves out. Of those that git ignores, only the `written` ones. */
export async function findUncaptured(checkout: Checkout, written: readonly string[]): Promise<DroppedFile[]> {
  const git = gitOnCheckout(checkout);
  const [changed, added] = await Promise.all([listModified(git), listUnignored(checkout)]);
  const { shared = [], envFiles = [] } = readSlotState(checkout);
  const kinds = await classify(
    checkout,
    [...changed, ...added].filter((path) => !shared.includes(path) && !envFiles.includes(path)),
  );

  const lookUp = createEntryLookup(checkout.root);
  const seen = new Set([...changed, ...added]);
  const unseen = written.filter((path) => !seen.has(path) && lookUp(path)?.isDirectory() === false);
  const tracked = new Set(unseen.length > 0 ? records(await git(["ls-files", "-z"])) : []);
  const reasons: [string, string[]][] = [
    ["counts as a secret file", kinds.secret],
    [`larger than ${LIMITS.snapshotFileBytes / 2 ** 20} MiB`, kinds.oversized],
    ["no read permission", kinds.unreadable],
    ["a name that Windows reserves", added.filter(hasReservedName)],
    ["ignored by git", unseen.filter((path) => !tracked.has(path))],
  ];
  return reasons.flatMap(([reason, paths]) => paths.map((path) => ({ path, reason })));
}

export async function diffIndex(git: Git, commit: string): Promise<Change[]> {
  return parseChanges(await git(["diff-index", "--cached", "--raw", "-z", "--no-renames", commit]));
}

export async function capture(checkout: Checkout, base: string): Promise<Change[]> {
  const [changed, added] = await Promise.all([listModified(gitOnCheckout(checkout)), listNewFiles(checkout)]);
  const { storable, gone } = await classify(checkout, [...changed, ...added.filter((path) => !hasReservedName(path))]);
  return withIndex(checkout.store, { ...checkout, save: false }, async (git) => {
    await stage(git, { add: storable, remove: gone });
    return diffIndex(git, base);
  });
}

/** Does what `read-tree --reset -u` does, in half the time where few of many files differ. */
async function restoreTracked(checkout: Checkout, commit: string): Promise<void> {
  const [edited, differing] = await Promise.all([
    listModified(gitOnCheckout(checkout)),
    diffIndex(gitOnCheckout(checkout), commit),
  ]);
  if (edited.length + differing.length === 0) return;
  const stale = new Set([...edited, ...differing.map(({ path }) => path)]);
  const surplus = differing.filter(({ before }) => !before).map(({ path }) => path);
  for (const path of surplus) {
    stale.delete(path);
    await removeWithin(checkout.root, path);
  }
  const entries = [
    ...surplus.map((path) => `0 ${"0".repeat(40)}\t${path}`),
    ...differing.flatMap(({ path, before }) => (before ? [`${before.mode} ${before.blob}\t${path}`] : [])),
  ];
  await withIndex(checkout.store, { ...checkout, save: true }, async (git) => {
    if (entries.length > 0) await git(["update-index", "-z", "--index-info"], { input: asRecords(entries) });
    if (stale.size > 0)
      await git(["checkout-index", "--force", "--index", "-z", "--stdin"], { input: asRecords([...stale]) });
  });
}

/** Makes the files those of `commit`, and leaves what is ignored. It can be run again after an interruption. */
export async function switchTo(checkout: Checkout, commit: string): Promise<void> {
  for (const path of await listNewFiles(checkout)) await removeWithin(checkout.root, path);
  await restoreTracked(checkout, commit);
}

async function clearTemp({ temp }: Slot): Promise<void> {
  // A command may have put a link in its place, or taken away the right to list it.
  const isCleared =
    entryAt(temp)?.isDirectory() &&
    (await succeeds(async () => {
      for (const name of await readdir(temp)) if (name !== GO_CACHE) await removeTree(join(temp, name));
    }));
  if (isCleared) return;
  await removeTree(temp);
  await mkdir(temp);
}

/** Leaves nothing of the last owner but the installed dependencies and Go's cache. Starts afresh if the slot is damaged. */
export async function resetTo(checkout: Checkout, commit: string): Promise<void> {
  const { root, index } = checkout;
  await clearTemp(checkout);
  const isReused = await succeeds(async () => {
    await gitOnCheckout(checkout)(["clean", "-ffdxq", ...excludeInstalled(checkout)]);
    await removeTree(join(root, ".git"));
    await restoreTracked(checkout, commit);
  });
  if (isReused) return;
  await removeTree(index);
  await removeTree(root);
  await mkdir(root);
  await withIndex(checkout.store, { ...checkout, save: true }, (git) => git(["read-tree", "--reset", "-u", commit]));
}
