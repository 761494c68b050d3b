import { readFileSync } from "node:fs";
import { delimiter, dirname, join, relative } from "node:path";
import { realPathOf, type SandboxRuntimeConfig } from "@anthropic-ai/sandbox-runtime";
import type { BrokerSetup, Confinement, Job } from "./protocol";

/** Shared by every program of the user's, and home to their sockets. On Linux a command gets empty ones instead. */
const SHARED_FOLDERS = ["/tmp", "/var/tmp", "/run"];
/** The library lets every command write to these. */
const LIBRARY_FOLDERS = ["/tmp/claude", "/private/tmp/claude"];

/** What one command may read and write. `own` is its part of the broker's folder. */
export function filePolicy(
  setup: BrokerSetup,
  { hidden, settings, assets, home }: Confinement,
  job: Job,
  own: { readable: string[]; writable: string },
): Pick<SandboxRuntimeConfig, "filesystem"> {
  const emptied = [...settings, ...(process.platform === "linux" ? SHARED_FOLDERS : [])];
  const programs = (setup.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => (emptied.includes(dirname(folder)) ? folder : dirname(folder)));
  const stillNeeded = [home, dirname(process.execPath), ...programs, ...Object.values(setup.env)]
    .filter((path) => emptied.some((folder) => isBelow(path, folder)) && !emptied.includes(path))
    .filter((path) => !hidden.some((folder) => folder === path || isBelow(path, folder)));
  const sockets = job.unixSockets && process.platform === "linux" ? hostSockets(setup.scratch) : [];
  return {
    filesystem: {
      denyRead: literally([...hidden, ...emptied, ...sockets, setup.scratch, join(home, ".npm/_logs")]),
      allowRead: literally([...job.readable, ...own.readable, ...stillNeeded, assets]),
      allowWrite: literally([job.cwd, job.temp, own.writable]),
      denyWrite: LIBRARY_FOLDERS,
    },
  };
}

/** Every socket that is bound now, wherever it is, but for the one that leads to the sandbox's proxy. */
function hostSockets(scratch: string): string[] {
  const paths = readFileSync("/proc/net/unix", "utf8").match(/(?<=\d )\/.*/g) ?? [];
  return paths.filter((path) => !isBelow(path, scratch) && !isBelow(path, "/dev"));
}

function isBelow(path: string, folder: string): boolean {
  return path.startsWith("/") && !/^(\.\.(\/|$)|$)/.test(relative(folder, path));
}

/** A folder's name may hold brackets or stars, and the library passes over a path that leads through a link. */
function literally(paths: string[]): { path: string; literal: true }[] {
  return [...new Set(paths.map(resolved))].map((path) => ({ path, literal: true }));
}

function resolved(path: string): string {
  try {
    return realPathOf(path);
  } catch {
    return path;
  }
}
