import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { isUnder, listParents } from "../paths";

// Installed dependencies are `node_modules` folders and Python virtual environments, whatever those are called.

export function isInNodeModules(path: string): boolean {
  return /(^|\/)node_modules(\/|$)/.test(path);
}

export function isVirtualEnvironment(root: string, folder: string): boolean {
  return existsSync(join(root, folder, "pyvenv.cfg"));
}

export function isInstalled(root: string, path: string): boolean {
  if (path === "") return false;
  return isInNodeModules(path) || [...listParents(path), path].some((folder) => isVirtualEnvironment(root, folder));
}

/** Sets apart the virtual environments among untracked files, where no ignore rule has done so. */
export function splitEnvironments(untracked: readonly string[]): { environments: string[]; rest: string[] } {
  const environments = untracked.filter((path) => path.endsWith("/pyvenv.cfg")).map((path) => posix.dirname(path));
  return { environments, rest: untracked.filter((path) => !environments.some((folder) => isUnder(folder, path))) };
}
