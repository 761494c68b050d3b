import { dirname, isAbsolute, join, resolve } from "node:path";
import type { SandboxRuntimeConfig } from "@anthropic-ai/sandbox-runtime";
import { UserError } from "../../run/errors";
import { listCredentialsIn } from "../host/credentials";
import { findRealPaths, isWithin, isWithinAny, type Link, listFolder, traceLinks } from "../host/paths";
import { listHostSockets } from "../host/sockets";
import { quote } from "../shell";
import type { BrokerSetup, Confinement, Job } from "./protocol";

/** The library lets every command write to these. */
const LIBRARY_FOLDERS = ["/tmp/claude", "/private/tmp/claude"];

/** What one command may read and write. Of two paths that hold a file, the longer decides. */
export interface FilePolicy {
  denied: string[];
  readable: string[];
  writable: string[];
  links: Link[];
}

/** `own` is the command's part of the broker's folder. */
export function buildFilePolicy(
  { scratch }: Pick<BrokerSetup, "scratch">,
  { reads, assets, home }: Pick<Confinement, "reads" | "assets" | "home">,
  job: Job,
  own: { readable: string[]; writable: string[] },
): FilePolicy {
  const allowedSpellings = (job.allowedPaths ?? []).map((path) => expandAllowedPath(path, home));
  const allowed = findRealPaths(allowedSpellings).filter((path) => !isWithinAny(path, reads.forbidden));
  // The library would make the last one writable.
  const forCommand = findRealPaths([...allowed.flatMap(listCredentialsIn), scratch, join(home, ".npm/_logs")]);
  const policy = {
    denied: [...reads.hidden.filter((path) => !allowed.includes(path)), ...reads.forbidden, ...forCommand],
    readable: [
      ...reads.readable,
      ...allowed,
      ...findRealPaths([...(job.readOnly ? [job.cwd] : []), ...job.readable, ...own.readable, assets]),
    ],
    writable: findRealPaths([...(job.readOnly ? [] : [job.cwd]), job.temp, ...own.writable]),
    links: [...reads.links, ...[...allowedSpellings, assets].flatMap(traceLinks)],
  };
  if (process.platform !== "linux") return policy;
  // The broker's own socket leads to the proxy, and the sandbox has a /dev of its own.
  const sockets = listHostSockets(allowed).filter(
    (path) => !isHidden(path, policy) && !isWithinAny(path, [scratch, "/dev"]),
  );
  return {
    ...policy,
    denied: [...policy.denied, ...sockets],
    readable: policy.readable.filter((path) => !sockets.includes(path)),
  };
}

export function isHidden(path: string, { denied, readable, writable }: FilePolicy): boolean {
  const findLongest = (folders: string[]): number =>
    Math.max(0, ...folders.filter((folder) => isWithin(path, folder)).map((folder) => folder.length));
  return findLongest(denied) > findLongest([...readable, ...writable]);
}

export function toLibraryConfig(
  policy: FilePolicy,
  platform: NodeJS.Platform = process.platform,
): Pick<SandboxRuntimeConfig, "filesystem"> {
  const { denied, readable, writable } = policy;
  // A path that is visible anyway needs no rule. Seatbelt does not let a command read what it may only write.
  const needed = readable.filter((path) => isHidden(dirname(path), policy) || denied.includes(path));
  const allowRead = platform === "darwin" ? splitAroundDenied([...needed, ...writable], policy) : needed;
  return {
    filesystem: {
      denyRead: toLiterals(denied),
      allowRead: toLiterals(allowRead),
      allowWrite: toLiterals(writable),
      denyWrite: LIBRARY_FOLDERS,
    },
  };
}

/** Lines of shell that put back the links which Linux's sandbox hid along with their folders. */
export function restoreLinks(policy: FilePolicy): string[] {
  const lines = policy.links
    .filter(({ path }) => isHidden(path, policy))
    .map(
      ({ path, target }) => `{ mkdir -p ${quote(dirname(path))}; ln -sT ${quote(target)} ${quote(path)}; } 2>/dev/null`,
    );
  return [...new Set(lines)];
}

/**
 * On macOS, a denied folder inside a readable one stays denied throughout, even for the copy in it. So such a readable
 * folder is replaced by its other entries.
 */
function splitAroundDenied(paths: string[], policy: FilePolicy): string[] {
  const opened = [...policy.readable, ...policy.writable];
  const reopened = policy.denied.filter((folder) => opened.some((path) => isWithin(path, folder)));
  const split = (path: string): string[] => {
    if (!reopened.some((folder) => folder !== path && isWithin(folder, path))) return [path];
    return listFolder(path)
      .filter((entry) => !entry.isSymbolicLink())
      .map(({ name }) => join(path, name))
      .filter((child) => !policy.denied.includes(child))
      .flatMap(split);
  };
  return paths.flatMap(split);
}

function expandAllowedPath(path: string, home: string): string {
  const expanded = path.replace(/^~(?=\/|$)/, () => home);
  if (isAbsolute(expanded)) return resolve(expanded);
  throw new UserError(`"${path}" cannot be a path that commands may read. Write it in full, as /data/sets or ~/sets.`);
}

/** A folder's name may hold brackets or stars. */
function toLiterals(paths: string[]): { path: string; literal: true }[] {
  return [...new Set(paths)].map((path) => ({ path, literal: true }));
}
