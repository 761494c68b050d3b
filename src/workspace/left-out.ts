import { readdir } from "node:fs/promises";
import { join, posix } from "node:path";
import { isInNodeModules, isVirtualEnvironment, splitEnvironments } from "./installed";
import { filterPaced } from "./pace";
import { entryAt, inside, parentsOf } from "./paths";
import type { Listing, Project } from "./project";

/** What no snapshot holds, but a command may need. */
export interface LeftOut {
  secrets: string[];
  /** The outermost folders of installed dependencies. */
  installed: string[];
}

function outermost(paths: readonly string[]): string[] {
  const all = new Set(paths);
  return [...all].filter((path) => !parentsOf(path).some((parent) => all.has(parent)));
}

/** Ignored folders can be huge, so one is searched only if it is secret as a whole or the user's globs name it. */
async function filesWorthFinding(project: Project, folder: string): Promise<string[]> {
  const isNamed = project.shareSecrets.some((glob) => posix.normalize(glob).startsWith(`${folder}/`));
  const absolute = join(project.root, folder);
  if (!(isNamed || project.isSecret(`${folder}/`)) || !entryAt(absolute)?.isDirectory()) return [];
  const entries = await readdir(absolute, { recursive: true, withFileTypes: true });
  return entries.flatMap(
    (entry) => (!entry.isDirectory() && inside(project.root, join(entry.parentPath, entry.name))) || [],
  );
}

export async function findLeftOut(project: Project, listing: Listing): Promise<LeftOut> {
  const { environments, rest } = splitEnvironments(await project.listIgnored(listing));
  const installed = [...listing.environments, ...environments];
  const files: string[] = [];
  for (const entry of rest) {
    const path = entry.replace(/\/$/, "");
    if (isInNodeModules(path) || (path !== entry && isVirtualEnvironment(project.root, path))) installed.push(path);
    else for (const file of path === entry ? [path] : await filesWorthFinding(project, path)) files.push(file);
  }
  const secrets = new Set([...listing.secrets, ...(await filterPaced(files, project.isSecret))]);
  return { secrets: [...secrets].sort(), installed: outermost(installed).sort() };
}
