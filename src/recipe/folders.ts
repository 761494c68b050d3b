import { existsSync } from "node:fs";
import { join } from "node:path";
import { Refusal } from "../run/errors";
import { fromRepositoryPath, listWaysUp, splitPrefix, toRepositoryPath } from "../run/package-paths";
import { quote } from "../sandbox/shell";
import { decode } from "../text/encoding";
import type { Files } from "../workspace/workspace";
import type { Folder } from "./recipe";

export interface ProjectFiles {
  /** The opened folder. */
  root: string;
  /** For a monorepo's package, the way to it from the top. */
  prefix?: string;
  files: Files;
}

async function readText(files: Files, path: string): Promise<string> {
  try {
    return decode(await files.read(path)) ?? "";
  } catch (error) {
    if (error instanceof Refusal) return "";
    throw error;
  }
}

/** Lists the project once. Gives the function that opens one of its folders, by the way to it from the top. */
export async function openFolders(
  { root, prefix: opened = "", files }: ProjectFiles,
  programs: string[],
): Promise<(prefix: string, database?: string) => Folder> {
  const all = (await files.list({ path: listWaysUp(opened)[0] })).map((path) => toRepositoryPath(opened, path));
  return function openFolder(prefix, database): Folder {
    const own = all.flatMap((path) => (path.startsWith(prefix) ? [path.slice(prefix.length)] : []));
    const locate = (path: string): string => fromRepositoryPath(opened, prefix + path);
    const parent = prefix === "" ? undefined : openFolder(prefix.replace(/[^/]+\/$/, ""), database);
    return {
      prefix,
      parents: parent ? [parent, ...parent.parents] : [],
      database,
      files: own,
      read: async (path) => (own.includes(path) ? readText(files, locate(path)) : ""),
      hasInstalled: (path) => existsSync(join(root, locate(path))),
      hasProgram: (name) => programs.includes(name),
    };
  };
}

/** The folder itself or the nearest above it that has this file. */
export function findHolder(folder: Folder, file: string): Folder | undefined {
  return [folder, ...folder.parents].find(({ files }) => files.includes(file));
}

export function findWayUp(folder: Folder, parent: Folder): string {
  return "../".repeat(splitPrefix(folder.prefix).length - splitPrefix(parent.prefix).length);
}

/** A path as one word of a command, with quotes only where it needs them. */
export function toWord(path: string): string {
  return /^[\w.][\w./@-]*$/.test(path) ? path : quote(`./${path}`);
}

export function inFolder(path: string, command: string): string {
  return path === "" ? command : `(cd ${toWord(path.replace(/\/$/, ""))} && ${command})`;
}
