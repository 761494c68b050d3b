import { posix } from "node:path";
import type { ServerFolders } from "./analyzer";

/** Servers run only in the sandbox, which exists only where paths use `/`. */
export function toProjectPath({ top, root }: ServerFolders, file: string): string {
  return file.startsWith(`${top}/`) ? posix.relative(root, file) : file;
}
