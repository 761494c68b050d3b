import { createHash } from "node:crypto";
import { mkdirSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { errorMessage, UserError } from "../../run/errors";
import { openWorkspace } from "../../workspace/open";
import type { Workspace } from "../../workspace/workspace";
import type { Host } from "../api";
import { moveEarlierHome, resolveHome } from "./home";

/** A host with its defaults filled in, and the places where Crewboard keeps what belongs to its folder. */
export interface ProjectContext extends Host {
  env: NodeJS.ProcessEnv;
  ripgrep: string;
  home: string;
  /** This project's own folder in `home`. */
  dir: string;
}

export async function createProjectContext(host: Host): Promise<ProjectContext> {
  if (!statSync(host.folder, { throwIfNoEntry: false })?.isDirectory())
    throw new UserError(`${host.folder} is not a folder. Open the project's folder.`);
  const { env = process.env } = host;
  const folder = realpathSync.native(host.folder);
  moveEarlierHome(env);
  try {
    mkdirSync(resolveHome(env), { recursive: true, mode: 0o700 });
  } catch (cause) {
    throw new UserError(`Set CREWBOARD_HOME to a folder that Crewboard may write: ${errorMessage(cause)}.`, { cause });
  }
  const home = realpathSync.native(resolveHome(env));
  // A short name, since copies lie below it and Windows limits the length of a path.
  const dir = join(home, createHash("sha256").update(folder).digest("hex").slice(0, 12));
  return { ...host, env, folder, home, dir, ripgrep: host.ripgrep ?? (await import("@vscode/ripgrep")).rgPath };
}

export const runsDir = ({ dir }: ProjectContext): string => join(dir, "runs");
export const memoryFile = ({ dir }: ProjectContext): string => join(dir, "memory.md");

export function openProjectWorkspace(
  { folder, dir, env, ripgrep, buffers, home }: ProjectContext,
  prefix = "",
  shareSecrets: string[] = [],
): Promise<Workspace> {
  return openWorkspace({ folder, prefix, dir, env, ripgrep, buffers, shareSecrets, exclude: [home] });
}
