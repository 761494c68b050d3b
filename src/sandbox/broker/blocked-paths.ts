import { dirname, resolve } from "node:path";
import { isInCredentialStore } from "../host/credentials";
import { findRealPath, isTooBroad, isWithinAny } from "../host/paths";
import type { BlockedPath } from "../shell";
import { type FilePolicy, isHidden } from "./file-policy";
import type { Confinement } from "./protocol";

// To a command on Linux a hidden file is simply missing, and nothing records that it looked. So the paths are taken
// from its error messages.

const ERROR_LINE =
  /no such|not found|not exist|ENOENT|denied|not permitted|cannot|can't|could ?n[o']t|unable|failed|missing/i;
const PATH_START = /(?<=^|[\s"'`‘“(<[=]|file:\/\/)\/(?=[^\s/])/g;
/** A path may hold any of these, so each is only a possible end. */
const PATH_END = /[\s"'`’”)>\]:,;]|\.(?=\s|$)|$/g;
const MAX_LINES = 40;
const MAX_LINE_CHARACTERS = 600;

/** The paths that a failed command complained of, that exist, and that the user could allow. */
export function findBlockedPaths(
  output: string,
  policy: FilePolicy,
  { reads, home }: Pick<Confinement, "reads" | "home">,
): BlockedPath[] {
  const mayOffer = (path: string): boolean =>
    !isWithinAny(path, reads.forbidden) && !isInCredentialStore(path) && !isTooBroad(path, home);
  const lines = output.split("\n").filter((line) => line.includes("/") && ERROR_LINE.test(line));
  const named = [...new Set(lines)].slice(0, MAX_LINES).flatMap(findExistingPaths);
  return [...new Set(named)]
    .filter((path) => isHidden(path, policy) && mayOffer(path))
    .map((path) => ({ path, folder: mayOffer(dirname(path)) ? dirname(path) : undefined }));
}

function findExistingPaths(line: string): string[] {
  const text = line.slice(0, MAX_LINE_CHARACTERS);
  return [...text.matchAll(PATH_START)].flatMap(({ index: start }) => {
    const rest = text.slice(start);
    const longestFirst = [...rest.matchAll(PATH_END)].map(({ index: end }) => rest.slice(0, end)).reverse();
    return longestFirst.map((path) => findRealPath(resolve(path))).find(Boolean) ?? [];
  });
}
