import { readFile, readlink } from "node:fs/promises";
import { join } from "node:path";
import { Refusal } from "../../run/errors";
import { LIMITS } from "../../run/limits";
import type { StoredFile } from "../../run/schema/revision";
import { decode } from "../../text/encoding";
import { confine } from "../guard/confine";
import { holdsToken } from "../guard/secrets";
import { entryAt, isUnder } from "../paths";
import { maskPatch } from "../secrets/masked";
import type { Masker } from "../secrets/masker";
import { unsavedFiles } from "../source/unsaved";
import type { IgnoreScope, Listing, UserFolder } from "../source/user-folder";
import type { Buffers, History, WorkingDiff } from "../workspace";
import { firstLine, type Git, records } from "./git";
import { commitTree, createObjects, readBlobs } from "./objects";
import { makeReadablePatch } from "./patches";
import type { Store } from "./store";

// The user's repository only names the changed files and gives their old bytes. The patch is made in the store, since
// `git diff` would run the user's diff drivers and may rewrite their index.

export interface WorkingChangesContext {
  userFolder: UserFolder;
  store: Store;
  buffers: Buffers | undefined;
}

interface FileVersion {
  mode: string;
  bytes: Buffer;
}

const SUBMODULE_MODE = "160000";
const LINK_MODE = "120000";

/** `git status` would pass a changed file through its clean filter, which is a program of the user's. */
async function disableFilters(git: Git): Promise<NodeJS.ProcessEnv> {
  const keys = records(await git(["config", "-z", "--name-only", "--get-regexp", "^filter\\."], { answers: [1] }));
  const env: NodeJS.ProcessEnv = { GIT_CONFIG_COUNT: String(keys.length) };
  for (const [n, key] of keys.entries()) {
    env[`GIT_CONFIG_KEY_${n}`] = key;
    env[`GIT_CONFIG_VALUE_${n}`] = "";
  }
  return env;
}

async function listUncommitted({ git, prefix }: IgnoreScope): Promise<string[]> {
  const [env, fromTop] = await Promise.all([disableFilters(git), git(["rev-parse", "--show-prefix"]).then(firstLine)]);
  const flags = ["--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=all"];
  const entries = records(await git(["status", ...flags, "--", "."], { env }));
  return entries.map((entry) => prefix + entry.slice("XY ".length + fromTop.length));
}

/** Whether a snapshot would hold this file, or would have before it was deleted. */
function isVisible(userFolder: UserFolder, listing: Listing, path: string): boolean {
  if (listing.files.has(path)) return true;
  const isGone = !path.endsWith("/") && !entryAt(join(userFolder.root, path));
  return isGone && !userFolder.isSecret(path) && !userFolder.isExcluded(path);
}

export async function listDirtyFiles({ userFolder, buffers }: WorkingChangesContext): Promise<string[]> {
  const listing = await userFolder.list();
  if (!listing.scopes[0]?.repository) return [];
  const repositories = listing.scopes.filter((scope) => scope.repository);
  const uncommitted = await Promise.all(repositories.map(listUncommitted));
  const saved = uncommitted.flat().filter((path) => isVisible(userFolder, listing, path));
  const unsaved = await unsavedFiles(userFolder, buffers);
  return [...new Set([...saved, ...unsaved.keys()])].sort();
}

export async function readBranch(userFolder: UserFolder): Promise<string | undefined> {
  const { git, repository } = await userFolder.top();
  if (!repository) return undefined;
  return firstLine(await git(["branch", "--show-current"])) || undefined;
}

/** Empty if there is no such commit. */
async function resolveCommit(git: Git, ref: string): Promise<string> {
  const args = ["rev-parse", "--quiet", "--verify", "--end-of-options", `${ref}^{commit}`];
  return firstLine(await git(args, { answers: [1, 128] }));
}

/** Where HEAD's history left that of `ref`. For a commit in HEAD's own history, that is the commit itself. */
async function findBase(git: Git, ref: string, head: string): Promise<string> {
  const commit = ref.includes("\0") ? "" : await resolveCommit(git, ref);
  if (!commit) throw new Refusal(`There is no branch, tag or commit "${ref}". Name one, such as main or HEAD~3.`);
  if (!head) return commit;
  return firstLine(await git(["merge-base", commit, head], { answers: [1] })) || commit;
}

/** The files that the commits since `ref` changed, and the commit to compare with. */
async function listCommittedSince(git: Git, ref: string): Promise<{ base: string; paths: string[] }> {
  const head = await resolveCommit(git, "HEAD");
  const base = await findBase(git, ref, head);
  const args = head ? ["diff-tree", "--relative", "--no-renames", base, head] : ["ls-tree", base];
  return { base, paths: records(await git([...args, "-r", "-z", "--name-only"])) };
}

async function readCommitted(
  { git, prefix }: IgnoreScope,
  commit: string,
  paths: ReadonlySet<string>,
): Promise<[string, FileVersion][]> {
  if (!commit) return [];
  const entries = records(await git(["ls-tree", "-r", "-z", commit])).flatMap((entry) => {
    const path = prefix + entry.slice(entry.indexOf("\t") + 1);
    if (!paths.has(path)) return [];
    const [mode = "", , blob = ""] = entry.split(/[ \t]/, 3);
    return mode === SUBMODULE_MODE ? [] : [{ path, mode, blob }];
  });
  const blobs = entries.map(({ blob }) => blob);
  const contents = await readBlobs(git, blobs);
  return entries.map(({ path, mode }, n) => [path, { mode, bytes: Buffer.from(contents[n] ?? []) }]);
}

async function readSaved(file: string, committedMode = "100644"): Promise<FileVersion | undefined> {
  const stats = entryAt(file);
  if (stats?.isSymbolicLink()) return { mode: LINK_MODE, bytes: await readlink(file, "buffer") };
  if (!stats?.isFile()) return undefined;
  const modeOnDisk = stats.mode & 0o100 ? "100755" : "100644";
  const mode = process.platform === "win32" ? committedMode : modeOnDisk;
  // Git takes a NUL for a sign of a binary file, and says only that it differs.
  if (stats.size > LIMITS.fileBytes) return { mode, bytes: Buffer.from(`\0${stats.size}`) };
  return { mode, bytes: await readFile(file) };
}

/** Git may check a file out with CRLF and store it with LF, which would make every line look changed. */
function matchLineEndings(current: FileVersion, committed: FileVersion | undefined): FileVersion {
  if (!committed || committed.bytes.includes("\r\n")) return current;
  const bytes = Buffer.from(current.bytes.toString("latin1").replaceAll("\r\n", "\n"), "latin1");
  return bytes.equals(committed.bytes) ? current : { mode: current.mode, bytes };
}

async function storeVersions(store: Store, files: ReadonlyMap<string, FileVersion>): Promise<string> {
  const objects = createObjects(store);
  const stored = new Map<string, StoredFile>();
  for (const [path, { mode, bytes }] of files) {
    const [blob = ""] = await objects.writeBlobs([bytes]);
    stored.set(path, { mode, blob });
  }
  const empty = await commitTree(store.git, firstLine(await store.git(["mktree"])), [], "Empty");
  return (await objects.commit(empty.commit, stored)).commit;
}

export async function diffWorkingChanges(
  context: WorkingChangesContext,
  masker: Masker,
  { ref, path: asked = "" }: Parameters<History["diff"]>[0],
): Promise<WorkingDiff> {
  const { userFolder, store, buffers } = context;
  const folder = confine(userFolder, asked).path;
  const [listing, dirty] = await Promise.all([userFolder.list(), listDirtyFiles(context)]);
  const [top] = listing.scopes;
  if (!top?.repository)
    throw new Refusal("This project is not in a git repository, so it has no changes to show. Read its files instead.");
  const since = ref ? await listCommittedSince(top.git, ref) : undefined;
  const committed = since?.paths.filter((path) => isVisible(userFolder, listing, path)) ?? [];
  const paths = new Set([...dirty, ...committed].filter((path) => isUnder(folder, path)));

  const before = new Map<string, FileVersion>();
  for (const scope of listing.scopes.filter(({ repository }) => repository)) {
    const base = (scope === top && since?.base) || (await resolveCommit(scope.git, "HEAD"));
    for (const [path, version] of await readCommitted(scope, base, paths)) before.set(path, version);
  }
  const unsaved = await unsavedFiles(userFolder, buffers);
  const after = new Map<string, FileVersion>();
  for (const path of paths) {
    const old = before.get(path);
    if (holdsToken(path, () => old?.bytes.toString() ?? "")) {
      before.delete(path);
      continue;
    }
    const saved = await readSaved(join(userFolder.root, path), old?.mode);
    const typed = unsaved.get(path);
    const current = typed ? { mode: saved?.mode ?? "100644", bytes: Buffer.from(typed) } : saved;
    if (current) after.set(path, matchLineEndings(current, old));
  }

  // An old version may hold a secret that the project no longer does.
  for (const [path, { bytes }] of before) masker.learn(decode(bytes) ?? "", path);
  const objects = createObjects(store);
  const [from, to] = await Promise.all([storeVersions(store, before), storeVersions(store, after)]);
  const [patch, changes] = await Promise.all([makeReadablePatch(store.git, from, to), objects.changes(from, to)]);
  return { patch: maskPatch(patch, masker), files: changes.map(({ path }) => path) };
}
