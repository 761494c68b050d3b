import {
  closeSync,
  lstatSync,
  openSync,
  readFileSync,
  readlinkSync,
  readSync,
  realpathSync,
  type Stats,
  statSync,
} from "node:fs";
import { open, readdir, rm, rmdir, symlink } from "node:fs/promises";
import { basename, dirname, join, posix } from "node:path";
import { replaceWhole, toDraftPath } from "../../disk/whole-file";
import { errorMessage } from "../../run/errors";
import { LIMITS } from "../../run/limits";
import { toRepositoryPath } from "../../run/package-paths";
import { entryAt, findReservedName, isGitFolder, listParents } from "../../workspace/paths";
import type { Buffers } from "../../workspace/workspace";
import { forEachYielding } from "../../workspace/yielding";
import { type Content, type Contents, isLink, MODES } from "../content";

/** What the user's folder has at a path. No link is ever followed to find out. */
export interface PathState {
  content: Content | null;
  /** The folders that a file there needs, and that are not there. */
  missing: string[];
  /** What has to go before a file can be there: a file or link further up, or a folder at the path itself. */
  obstacle?: string;
  /** Why the path cannot be touched at all. */
  fault?: string;
}

/** A folder to work in. With a prefix, paths may lead up from it as far as the top of its repository. */
export interface TargetFolder {
  folder: string;
  prefix?: string;
}

/** What a file is likely to hold. */
export type Expected = readonly (Content | null | undefined)[];

const COMPARING = Buffer.alloc(64 * 1024);

function isForbidden(path: string): boolean {
  return path.split(/[\\/]/).some((name) => /^\.{0,2}$/.test(name) || isGitFolder(name));
}

/** Unlike `entryAt`, this throws where it may not look, which must not pass for a file that is gone. */
function statIfExists(path: string): Stats | undefined {
  return lstatSync(path, { throwIfNoEntry: false });
}

function holdsBytes(file: string, bytes: Uint8Array): boolean {
  const descriptor = openSync(file, "r");
  try {
    for (let at = 0; ; ) {
      const piece = COMPARING.subarray(0, readSync(descriptor, COMPARING));
      if (piece.length === 0) return at === bytes.length;
      if (!piece.equals(bytes.subarray(at, at + piece.length))) return false;
      at += piece.length;
    }
  } finally {
    closeSync(descriptor);
  }
}

/** Most files are as expected. Sharing the expected bytes spares holding them twice, and storing them again. */
function readBytes(file: string, size: number, expected: Expected): Uint8Array {
  const twin = expected.find((content) => content?.bytes.length === size && holdsBytes(file, content.bytes));
  return twin?.bytes ?? readFileSync(file);
}

function readPathState(root: string, path: string, expected: Expected): PathState {
  const folders = listParents(path);
  for (const [index, folder] of folders.entries()) {
    const stats = statIfExists(join(root, folder));
    if (!stats?.isDirectory()) return { content: null, missing: folders.slice(index), obstacle: stats && folder };
  }
  const file = join(root, path);
  const stats = statIfExists(file);
  if (!stats) return { content: null, missing: [] };
  if (stats.isSymbolicLink())
    return { content: { bytes: readlinkSync(file, "buffer"), mode: MODES.link }, missing: [] };
  if (stats.isDirectory()) return { content: null, missing: [], obstacle: path };
  if (!stats.isFile() || stats.size > LIMITS.snapshotFileBytes)
    return { content: null, missing: [], fault: "a special or very large file is there" };
  // Where the file system ignores case, this may be a file of another name.
  const name = basename(realpathSync.native(file));
  if (name.normalize() !== posix.basename(path).normalize())
    return { content: null, missing: [], obstacle: posix.join(posix.dirname(path), name) };
  const mode = stats.mode & 0o100 ? MODES.executable : MODES.plain;
  return {
    content: { bytes: readBytes(file, stats.size, expected), mode, permissions: stats.mode & 0o7777, group: stats.gid },
    missing: [],
  };
}

export function inspectPath({ folder, prefix = "" }: TargetFolder, path: string, expected: Expected = []): PathState {
  if (isForbidden(toRepositoryPath(prefix, path)))
    return { content: null, missing: [], fault: "it is in .git or outside the folder" };
  if (process.platform === "win32" && findReservedName(toRepositoryPath(prefix, path)))
    return { content: null, missing: [], fault: "Windows cannot have a file of that name" };
  try {
    return readPathState(folder, path, expected);
  } catch (error) {
    return { content: null, missing: [], fault: `it cannot be read (${errorMessage(error)})` };
  }
}

export type Unsaved = ReadonlyMap<string, Uint8Array> | undefined;

/** What the user sees at a path: its unsaved text if it has any, else what is on disk. */
export function inspectWithUnsaved(
  target: TargetFolder,
  unsaved: Unsaved,
  path: string,
  expected?: Expected,
): PathState {
  const entry = inspectPath(target, path, expected);
  const bytes = unsaved?.get(path);
  if (!bytes || entry.obstacle || entry.fault || entry.content?.mode === MODES.link) return entry;
  return { ...entry, content: { mode: MODES.plain, ...entry.content, bytes } };
}

/** The files as the user sees them. One that cannot be read is left out. */
export async function readUserFiles(
  target: TargetFolder & { buffers?: Buffers },
  paths: readonly string[],
  expected?: ReadonlyMap<string, Expected>,
): Promise<Contents> {
  const unsaved = await target.buffers?.unsaved();
  const files: Contents = new Map();
  await forEachYielding(paths, (path) => {
    const { content, fault } = inspectWithUnsaved(target, unsaved, path, expected?.get(path));
    if (!fault) files.set(path, content);
  });
  return files;
}

/** Whether nothing is left at a path once these files and the folders that they leave empty have gone. */
export async function isEmptiedBy(root: string, path: string, removed: ReadonlySet<string>): Promise<boolean> {
  if (removed.has(path)) return true;
  if (!entryAt(join(root, path))?.isDirectory()) return false;
  const names = await readdir(join(root, path));
  for (const name of names) if (!(await isEmptiedBy(root, `${path}/${name}`, removed))) return false;
  return names.length > 0;
}

/** Removes what a killed `writeUserFile` left behind. */
export async function removeTempFile(root: string, path: string): Promise<void> {
  const draft = toDraftPath(join(root, path), path);
  if (entryAt(draft)) await rm(draft);
}

async function createFile(file: string, { bytes, mode, permissions, group }: Content, owner: Stats): Promise<void> {
  const handle = await open(file, "wx", permissions ?? (mode === MODES.executable ? 0o777 : 0o666));
  try {
    await handle.writeFile(bytes);
    // Root, as in a container, would otherwise take the user's files from them.
    if (process.getuid?.() === 0) await handle.chown(owner.uid, group ?? owner.gid);
    else if (group !== undefined && process.getgroups?.().includes(group)) await handle.chown(-1, group);
    if (permissions !== undefined) await handle.chmod(permissions);
    await handle.datasync();
  } finally {
    await handle.close();
  }
}

/** Whole or not at all. `inspectPath` must have found the way clear. */
export async function writeUserFile(root: string, path: string, content: Content | null): Promise<void> {
  const file = join(root, path);
  if (!content) return rm(file);
  const draft = toDraftPath(file, path);
  await replaceWhole(file, draft, () =>
    isLink(content)
      ? symlink(Buffer.from(content.bytes), draft)
      : createFile(draft, content, entryAt(file) ?? statSync(dirname(file))),
  );
}

/** Removes those of the folders that are empty, innermost first. */
export async function removeEmptyFolders(target: TargetFolder, folders: Iterable<string>): Promise<void> {
  for (const folder of [...new Set(folders)].sort().reverse())
    if (inspectPath(target, folder).obstacle === folder)
      await rmdir(join(target.folder, folder)).catch(() => undefined);
}
