import { readdirSync } from "node:fs";
import { join } from "node:path";
import { firstLine, GitError } from "../git/git";
import { parseChanges } from "../git/objects";
import { readSmallFile } from "../guard/secrets";
import { entryAt, inside } from "../paths";
import type { Change, DroppedFile } from "../workspace";
import type { Checkout } from "./checkout";

// Commands control the copy's `.git`, settings included, so git is never run on it. Its refs are read as plain files,
// and its objects through the store.

const COMMIT_ID = /^[0-9a-f]{40}$/;
const MOST_REFS = 50;
const TIMEOUT_MS = 10_000;

/** The commit of each ref, by its full name. */
function readRefs(gitFolder: string): Map<string, string> {
  const refs = new Map<string, string>();
  for (const [, id = "", name = ""] of readSmallFile(join(gitFolder, "packed-refs")).matchAll(/^(\w{40}) (.+)/gm))
    refs.set(name, id);
  for (const entry of readdirSync(join(gitFolder, "refs"), { recursive: true, withFileTypes: true })) {
    const file = join(entry.parentPath, entry.name);
    if (entry.isFile()) refs.set(inside(gitFolder, file) ?? "", readSmallFile(file).trim());
  }
  return refs;
}

function describeRef(name: string): string {
  if (name === "refs/stash") return "only in the stash";
  return `only in a commit on ${name.replace(/^refs\/(heads|tags)\//, "")}`;
}

/** Each commit that may hold work which HEAD lacks, with the words for where it is. */
function listSideCommits(gitFolder: string): { head: string; commits: [id: string, where: string][] } {
  const refs = readRefs(gitFolder);
  const pointer = readSmallFile(join(gitFolder, "HEAD")).trim();
  const head = refs.get(pointer.replace(/^ref: /, "")) ?? pointer;
  const commits = new Map<string, string>();
  for (const [, id = ""] of readSmallFile(join(gitFolder, "logs/HEAD")).matchAll(/checkout: moving from (\w{40}) /g))
    commits.set(id, `only in the commit ${id.slice(0, 7)}, on no branch`);
  for (const [name, id] of refs) commits.set(id, describeRef(name));
  return { head, commits: [...commits].filter(([id]) => id !== head && COMMIT_ID.test(id)).slice(0, MOST_REFS) };
}

async function readChanges({ store }: Checkout, gitFolder: string, head: string, commit: string): Promise<Change[]> {
  const env = { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(gitFolder, "objects")) };
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const fork = firstLine(await store.git(["merge-base", head, commit], { env, signal }));
    return parseChanges(
      await store.git(["diff-tree", "-r", "--raw", "-z", "--no-renames", fork, commit], { env, signal }),
    );
  } catch (error) {
    // A history that does not start from the copy's files, or a damaged one, holds no change to them.
    if (error instanceof GitError || signal.aborted) return [];
    throw error;
  }
}

/** The changes that a command committed or stashed, and that the copy's files do not hold. */
export async function findSideCommitChanges(
  checkout: Checkout,
  base: string,
  captured: readonly Change[],
): Promise<DroppedFile[]> {
  const gitFolder = join(checkout.root, ".git");
  if (!["", "refs", "objects"].every((name) => entryAt(join(gitFolder, name))?.isDirectory())) return [];
  const { head, commits } = listSideCommits(gitFolder);
  const capturedBlobs = new Map(captured.map(({ path, after }) => [path, after?.blob]));
  const dropped: DroppedFile[] = [];
  for (const [commit, reason] of commits) {
    for (const { path, after } of await readChanges(checkout, gitFolder, COMMIT_ID.test(head) ? head : base, commit)) {
      const isKept = capturedBlobs.has(path) && capturedBlobs.get(path) === after?.blob;
      if (!isKept) dropped.push({ path, reason });
    }
  }
  return dropped;
}
