import { type Dirent, readdirSync, readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

export interface Link {
  path: string;
  target: string;
}

/** Folders that hold all kinds of things: a home, a whole drive, or the usual place for projects. */
const GENERAL_FOLDER =
  /^\/(opt|srv|data|root|tmp|run|workspaces?|(private\/)?var(\/(lib|www|tmp))?|private(\/tmp)?|((var\/)?home|Users|mnt|Volumes)(\/[^/]+)?|(run\/)?media(\/[^/]+){0,2})$/;
const GENERAL_IN_HOME = [".local", ".local/share", ".config", ".cache", "Library", "Desktop", "Documents", "Downloads"];

/** Whether `path` is `folder` or lies in it. Both are absolute and normalised. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder === "/" ? folder : `${folder}/`);
}

export function isWithinAny(path: string, folders: readonly string[]): boolean {
  return folders.some((folder) => isWithin(path, folder));
}

/** Whether opening this folder would open much more than one toolchain or one set of data. */
export function isTooBroad(folder: string, home: string): boolean {
  if (isWithin(home, folder) || GENERAL_FOLDER.test(folder)) return true;
  return GENERAL_IN_HOME.some((name) => folder === join(home, name));
}

/** Gives nothing for a path that leads nowhere. */
export function findRealPath(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}

/** The real paths of those that exist, each once. */
export function findRealPaths(paths: readonly string[]): string[] {
  return [...new Set(paths.flatMap((path) => findRealPath(path) ?? []))];
}

/** Empty for a folder that cannot be listed. */
export function listFolder(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** Every symbolic link that is followed on the way to `path`. */
export function traceLinks(path: string): Link[] {
  const realPath = findRealPath(path);
  if (realPath === undefined || realPath === path) return [];
  const above = traceLinks(dirname(path));
  const entry = join(findRealPath(dirname(path)) ?? dirname(path), basename(path));
  try {
    const target = resolve(dirname(entry), readlinkSync(entry));
    return [...above, { path: entry, target }, ...traceLinks(target)];
  } catch {
    // Only a folder above it is a link.
    return above;
  }
}
