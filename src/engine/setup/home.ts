import { existsSync, lstatSync, renameSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import envPaths from "env-paths";

// On macOS, the system's folder for data has a space in its path, which breaks native builds in the copies. It also
// leaves too little of the 104 bytes that a socket's path may have.

function locateOnMacOs({ HOME = homedir() }: NodeJS.ProcessEnv): { home: string; earlier: string } {
  return { home: join(HOME, ".crewboard"), earlier: join(HOME, "Library/Application Support/crewboard") };
}

/** The folder for runs, copies and the user's settings. */
export function resolveHome(env: NodeJS.ProcessEnv, platform = process.platform): string {
  if (env.CREWBOARD_HOME) return resolve(env.CREWBOARD_HOME);
  if (platform !== "darwin") return envPaths("crewboard", { suffix: "" }).data;
  const { home, earlier } = locateOnMacOs(env);
  return lstatSync(earlier, { throwIfNoEntry: false })?.isDirectory() ? earlier : home;
}

/** Moves what version 0.1.0 stored on macOS, in one step. The link keeps the paths in its copies valid. */
export function moveEarlierHome(env: NodeJS.ProcessEnv, platform = process.platform): void {
  const { home, earlier } = locateOnMacOs(env);
  if (env.CREWBOARD_HOME || resolveHome(env, platform) !== earlier || existsSync(home)) return;
  try {
    renameSync(earlier, home);
    symlinkSync(home, earlier);
  } catch {
    // Another process has moved it, or it is on another disk and stays in use where it is.
  }
}
