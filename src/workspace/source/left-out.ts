import { readdir } from "node:fs/promises";
import { join, posix } from "node:path";
import { entryAt, inside, listParents } from "../paths";
import { filterYielding } from "../yielding";
import { isInNodeModules, isVirtualEnvironment, splitEnvironments } from "./installed";
import type { Listing, UserFolder } from "./user-folder";

/** What no snapshot holds, but a command may need. */
export interface LeftOut {
  secrets: string[];
  /** The outermost folders of installed dependencies. */
  installed: string[];
}

function outermost(paths: readonly string[]): string[] {
  const all = new Set(paths);
  return [...all].filter((path) => !listParents(path).some((parent) => all.has(parent)));
}

/** Ignored folders can be huge, so one is searched only if it is secret as a whole or the user's globs name it. */
async function listPossibleSecrets(userFolder: UserFolder, folder: string): Promise<string[]> {
  const isNamed = userFolder.shareSecrets.some((glob) => posix.normalize(glob).startsWith(`${folder}/`));
  const absolute = join(userFolder.root, folder);
  if (!(isNamed || userFolder.isSecret(`${folder}/`)) || !entryAt(absolute)?.isDirectory()) return [];
  const entries = await readdir(absolute, { recursive: true, withFileTypes: true });
  return entries.flatMap(
    (entry) => (!entry.isDirectory() && inside(userFolder.root, join(entry.parentPath, entry.name))) || [],
  );
}

export async function findLeftOut(userFolder: UserFolder, listing: Listing): Promise<LeftOut> {
  const { environments, rest } = splitEnvironments(await userFolder.listIgnored(listing));
  const installed = [...listing.environments, ...environments];
  let files: string[] = [];
  for (const entry of rest) {
    const path = entry.replace(/\/$/, "");
    const isFolder = path !== entry;
    if (isInNodeModules(path) || (isFolder && isVirtualEnvironment(userFolder.root, path))) installed.push(path);
    else if (isFolder) files = files.concat(await listPossibleSecrets(userFolder, path));
    else files.push(path);
  }
  const secrets = new Set([...listing.secrets, ...(await filterYielding(files, userFolder.isSecret))]);
  return { secrets: [...secrets].sort(), installed: outermost(installed).sort() };
}
