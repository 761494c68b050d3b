import { type Dirent, existsSync, lstatSync, readdirSync, realpathSync, type Stats } from "node:fs";
import { basename, dirname, isAbsolute, join, posix, relative, resolve, sep } from "node:path";
import { hasCode } from "../disk/error-code";

/** What is at this absolute path, if anything can be reached there. A link is not followed. */
export function entryAt(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (hasCode(error, "ENOTDIR", "ELOOP", "ENAMETOOLONG", "EACCES")) return undefined;
    throw error;
  }
}

/** The real path of something that may not exist yet. */
export function realPath(path: string): string {
  const absolute = resolve(path);
  if (existsSync(absolute)) return realpathSync.native(absolute);
  return dirname(absolute) === absolute ? absolute : join(realPath(dirname(absolute)), basename(absolute));
}

/** An absolute path as one relative to `root`, unless it lies outside. The root itself is the empty path. */
export function inside(root: string, absolute: string): string | undefined {
  const path = relative(root, absolute).replaceAll(sep, "/");
  return path === ".." || path.startsWith("../") || isAbsolute(path) ? undefined : path;
}

/** Whether `path` is `folder` or lies in it. */
export function isUnder(folder: string, path: string): boolean {
  return folder === "" || (path.startsWith(folder) && (path.length === folder.length || path[folder.length] === "/"));
}

/** With the other spellings that Windows and macOS take for the same folder. */
export function isGitFolder(name: string): boolean {
  return /^(\.git|git~1)[. ]*([:\\].*)?$/i.test(name.replace(/\p{Default_Ignorable_Code_Point}/gu, ""));
}

/** Whether Windows keeps the last name of a path for a device, or would change it. */
export function hasReservedName(path: string): boolean {
  return /^(con|prn|aux|nul|com\d|lpt\d)(\.|$)|[. ]$/i.test(posix.basename(path));
}

/** The first name in a path that is reserved, or has a character that Windows cannot store. */
export function findReservedName(path: string): string | undefined {
  return path.split("/").find((name) => hasReservedName(name) || /[\p{Cc}<>:"|?*\\]/u.test(name));
}

/** The folders that lead to a path, outermost first. */
export function listParents(path: string): string[] {
  const parent = posix.dirname(path);
  return parent === "." ? [] : [...listParents(parent), parent];
}

/** Whether every folder on the way to `path` is there, and none is a link. */
export function hasRealParents(root: string, path: string): boolean {
  return listParents(path).every((parent) => entryAt(join(root, parent))?.isDirectory());
}

type Entry = Pick<Dirent, "isFile" | "isDirectory" | "isSymbolicLink">;

function readEntries(folder: string): Map<string, Entry> {
  try {
    return new Map(readdirSync(folder, { withFileTypes: true }).map((entry) => [entry.name, entry]));
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR", "EACCES")) return new Map();
    throw error;
  }
}

/**
 * Tells what is at each of many paths at one moment, and finds nothing beyond a link. It reads each folder once,
 * which is several times faster than one `lstat` for each file.
 */
export function createEntryLookup(root: string): (path: string) => Entry | undefined {
  const folders = new Map<string, Map<string, Entry> | undefined>([["", readEntries(root)]]);
  const lookUp = (path: string): Entry | undefined => {
    const slash = path.lastIndexOf("/");
    const folder = path.slice(0, Math.max(slash, 0));
    if (!folders.has(folder))
      folders.set(folder, lookUp(folder)?.isDirectory() ? readEntries(join(root, folder)) : undefined);
    const entries = folders.get(folder);
    // On macOS and Windows, git's spelling of a name may differ from the disk's.
    return entries && (entries.get(path.slice(slash + 1)) ?? entryAt(join(root, path)));
  };
  return lookUp;
}

export function isBeyondLink(root: string, path: string): boolean {
  return listParents(path).some((parent) => entryAt(join(root, parent))?.isSymbolicLink());
}
