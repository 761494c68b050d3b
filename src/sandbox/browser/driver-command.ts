import { constants, open } from "node:fs/promises";
import { join } from "node:path";
import { ASSETS } from "../assets";
import { quote } from "../shell";

// A driver is a program of ours that runs beside the app, inside the sandbox.

export interface AppFiles {
  appOutput: string;
  /** It appears if the app's command fails. */
  appFailed: string;
}

export const DRIVERS = ["page-driver.js", "probe-driver.js"] as const;
type Driver = (typeof DRIVERS)[number];

/** The words that start a driver on this machine. */
export function formatDriver(bundle: Driver): string {
  return [process.execPath, "--no-warnings", join(ASSETS, bundle)].map(quote).join(" ");
}

/** Starts the app, if it is given, and then the driver, whose one argument is `job` as JSON. */
export function formatDriverCommand(bundle: Driver, job: { files: AppFiles }, start: string | undefined): string {
  const { appFailed, appOutput } = job.files;
  const app = start ? `{ (eval ${quote(start)}) || touch ${quote(appFailed)}; } &> ${quote(appOutput)} &\n` : "";
  return `${app}ELECTRON_RUN_AS_NODE=1 ${formatDriver(bundle)} ${quote(JSON.stringify(job))}`;
}

/** A file that a driver left. The app can write to its folder too, so it may be missing, a link, a pipe or endless. */
export async function readLeftFile(path: string, mostBytes: number): Promise<Buffer | undefined> {
  const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
  const file = await open(path, flags).catch(() => undefined);
  if (!file) return undefined;
  try {
    const stats = await file.stat();
    return stats.isFile() && stats.size <= mostBytes ? await file.readFile() : undefined;
  } finally {
    await file.close();
  }
}
