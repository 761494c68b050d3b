import { existsSync, lstatSync, realpathSync, type Stats } from "node:fs";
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

/** The folders that lead to a path, outermost first. */
export function parentsOf(path: string): string[] {
  const parent = posix.dirname(path);
  return parent === "." ? [] : [...parentsOf(parent), parent];
}

/** Whether every folder on the way to `path` is there, and none is a link. */
export function hasRealParents(root: string, path: string): boolean {
  return parentsOf(path).every((parent) => entryAt(join(root, parent))?.isDirectory());
}

/** `hasRealParents` for many paths at one moment, which looks at each folder once. */
export function realParentsTest(root: string): (path: string) => boolean {
  const known = new Map<string, boolean>();
  return (path) => {
    const folder = posix.dirname(path);
    const isReal = known.get(folder) ?? hasRealParents(root, path);
    known.set(folder, isReal);
    return isReal;
  };
}

export function isBeyondLink(root: string, path: string): boolean {
  return parentsOf(path).some((parent) => entryAt(join(root, parent))?.isSymbolicLink());
}
