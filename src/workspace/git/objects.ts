import { createHash } from "node:crypto";
import { rm, utimes } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { deflate } from "node:zlib";
import { hasCode } from "../../disk/error-code";
import { writeWhole } from "../../disk/whole-file";
import type { StoredFile, Version } from "../../run/schema/revision";
import { entryAt } from "../paths";
import type { Change, Objects } from "../workspace";
import { firstLine, type Git, type GitOptions, records } from "./git";
import type { Store } from "./store";

/** More paths than this might not fit on a Windows command line. */
const MOST_ARGUMENTS = 100;

/** Reads the output of a `diff-*` command that was given `--raw -z --no-renames`. */
export function parseChanges(output: Buffer): Change[] {
  const fields = records(output);
  const file = (mode = "", blob = ""): StoredFile | null => (mode === "000000" ? null : { blob, mode });
  return Array.from({ length: fields.length / 2 }, (_, n) => {
    const [oldMode, newMode, oldBlob, newBlob] = (fields[2 * n] ?? "").slice(1).split(" ");
    return { path: fields[2 * n + 1] ?? "", before: file(oldMode, oldBlob), after: file(newMode, newBlob) };
  });
}

export async function commitTree(
  git: Git,
  tree: string,
  parents: readonly string[],
  message: string,
): Promise<Version> {
  const commit = await git(["commit-tree", "-m", message, ...parents.flatMap((parent) => ["-p", parent]), tree]);
  return { commit: firstLine(commit), tree };
}

async function readTreeId(git: Git, commit: string): Promise<string> {
  return firstLine(await git(["rev-parse", "--verify", `${commit}^{tree}`]));
}

export async function readBlobs(git: Git, blobs: readonly string[]): Promise<Uint8Array[]> {
  if (blobs.length === 0) return [];
  const output = await git(["cat-file", "--batch", "--buffer"], { input: `${blobs.join("\n")}\n` });
  let next = 0;
  return blobs.map((blob) => {
    const start = output.indexOf("\n", next) + 1;
    const [, type, size] = output.toString("latin1", next, start).split(" ");
    if (type !== "blob") throw new Error(`Git has no blob ${blob}.`);
    next = start + Number(size) + 1;
    return output.subarray(start, next - 1);
  });
}

/** Written without git, which takes one blob for each process. */
async function writeBlob(store: Store, content: Uint8Array): Promise<string> {
  const object = Buffer.concat([Buffer.from(`blob ${content.length}\0`), content]);
  const id = createHash("sha1").update(object).digest("hex");
  const file = join(store.path, "objects", id.slice(0, 2), id.slice(2));
  async function write(): Promise<void> {
    const there = entryAt(file);
    // Git's own objects are read-only, and Windows replaces no such file. A new time restarts the wait for pruning.
    if (there?.size) return utimes(file, new Date(), new Date());
    // A power cut can leave an empty one.
    if (there) await rm(file, { force: true });
    await writeWhole(file, await promisify(deflate)(object, { level: 1 }));
  }
  // Pruning may take the object, or its folder, at this very moment.
  await write().catch((error) => (hasCode(error, "ENOENT") ? write() : Promise.reject(error)));
  return id;
}

/** Git syncs a pack, and that is one wait for the disk however many blobs it holds. */
export async function pack(
  store: Store,
  blobs: readonly string[],
  options: Omit<GitOptions, "input"> = {},
): Promise<void> {
  if (blobs.length === 0) return;
  const args = ["pack-objects", "--quiet", "--window=0", "--compression=1", join(store.path, "objects/pack/pack")];
  await store.git(args, { ...options, input: `${blobs.join("\n")}\n` });
}

async function find(git: Git, commit: string, paths: readonly string[]): Promise<Map<string, StoredFile>> {
  const found = new Map<string, StoredFile>();
  if (paths.length === 0) return found;
  const wanted = new Set(paths);
  const only = paths.length > MOST_ARGUMENTS ? [] : paths;
  for (const entry of records(await git(["--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--", ...only]))) {
    const path = entry.slice(entry.indexOf("\t") + 1);
    if (!wanted.has(path)) continue;
    const [mode = "", , blob = ""] = entry.split(/[ \t]/, 3);
    found.set(path, { blob, mode });
  }
  return found;
}

/** `fast-import` reads only the folders that change, where an index would take time for every file of the project. */
async function commit(
  git: Git,
  from: string,
  files: ReadonlyMap<string, StoredFile | null>,
  parents: readonly string[],
): Promise<Version> {
  const quoted = (path: string): string => `"${path.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const entries = [...files];
  const script = [
    "commit refs/draft",
    "mark :1",
    "committer Crewboard <crewboard@localhost> now",
    "data <<END\nWork in progress\nEND",
    ...[...new Set(parents)].map((parent, n) => `${n === 0 ? "from" : "merge"} ${parent}`),
    ...(parents[0] === from ? [] : [`M 040000 ${await readTreeId(git, from)} ""`]),
    // Removals go first, since a file may take the place of a folder.
    ...entries.flatMap(([path, file]) => (file ? [] : [`D ${quoted(path)}`])),
    ...entries.flatMap(([path, file]) => (file ? [`M ${file.mode} ${file.blob} ${quoted(path)}`] : [])),
    "",
    "get-mark :1",
    'ls :1 ""',
    // An emptied branch is never written, so there is no ref for processes to contend for.
    "reset refs/draft",
    "done\n",
  ];
  const output = await git(["-c", "core.ignoreCase=false", "fast-import", "--quiet", "--done", "--date-format=now"], {
    input: script.join("\n"),
  });
  const [id = "", tree] = output.toString().match(/[0-9a-f]{40}/g) ?? [];
  return { commit: id, tree: tree ?? (await readTreeId(git, id)) };
}

async function merge(git: Git, ours: string, theirs: string): Promise<{ version: Version; conflicts: string[] }> {
  const base = ours === theirs ? ours : firstLine(await git(["merge-base", ours, theirs]));
  if (base === ours || base === theirs) {
    const later = base === ours ? theirs : ours;
    return { version: { commit: later, tree: await readTreeId(git, later) }, conflicts: [] };
  }
  const args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs];
  const [tree, ...conflicts] = records(await git(args, { answers: [1] }));
  if (!tree) throw new Error(`git could not merge ${ours} and ${theirs}.`);
  return { version: await commitTree(git, tree, [ours, theirs], "Merge"), conflicts };
}

export function createObjects(store: Store): Omit<Objects, "patch"> {
  const { git } = store;
  return {
    readBlobs: (blobs) => readBlobs(git, blobs),
    async writeBlobs(contents) {
      await store.ready();
      const blobs: string[] = [];
      for (const content of contents) blobs.push(await writeBlob(store, content));
      return blobs;
    },
    flush: (blobs) => pack(store, blobs),
    find: (at, paths) => find(git, at, paths),
    changes: async (from, to) => parseChanges(await git(["diff-tree", "-r", "--raw", "-z", "--no-renames", from, to])),
    commit: (from, files, parents = [from]) => commit(git, from, files, parents),
    merge: (ours, theirs) => merge(git, ours, theirs),
  };
}
