import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { hasCode } from "../../disk/error-code";
import { Refusal } from "../../run/errors";
import { globFault, matcher } from "../../run/glob";
import { LIMITS } from "../../run/limits";
import type { Area, Located } from "../guard/confine";
import { isUnder } from "../paths";
import { filterYielding } from "../yielding";

// What reading the user's folder and reading a copy have in common.

export function notFound(path: string): Refusal {
  return new Refusal(`${path} does not exist. List the files to find the right path.`);
}

export function refuseOversized(path: string, bytes: number): void {
  if (bytes > LIMITS.fileBytes)
    throw new Refusal(
      `${path} is larger than ${LIMITS.fileBytes / 2 ** 20} MiB, the limit of the file tools. Use a command for it.`,
    );
}

export function refuseFolder({ path, stats }: Located): void {
  if (stats?.isDirectory()) throw new Refusal(`${path || "."} is a folder. Name a file in it.`);
}

export async function readLocated(area: Area, located: Located): Promise<Uint8Array> {
  if (!located.stats) throw notFound(located.path);
  refuseFolder(located);
  refuseOversized(located.path, located.stats.size);
  return readFile(join(area.root, located.path)).catch((error) => {
    throw hasCode(error, "EACCES") ? new Refusal(`${located.path} has no read permission. Do without it.`) : error;
  });
}

/** What is under `folder` and matches the glob from there or from the root, sorted. A bare name matches at any depth. */
export async function select(paths: readonly string[], folder: string, glob: string | undefined): Promise<string[]> {
  const within = paths.filter((path) => isUnder(folder, path)).sort();
  if (!glob) return within;
  const fault = globFault(glob);
  if (fault) throw new Refusal(`The glob ${JSON.stringify(glob)} ${fault}.`);
  const matches = matcher([glob.includes("/") ? glob : `**/${glob}`]);
  return filterYielding(within, (path) => matches(path) || (folder !== "" && matches(path.slice(folder.length + 1))));
}
