import { accessSync, constants, readlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { LIMITS } from "../../run/limits";
import { asRecords, type Git, records } from "../git/git";
import type { Area } from "../guard/confine";
import { createEntryLookup, entryAt, inside, realPath } from "../paths";
import { forEachYielding } from "../yielding";

type Kind = "storable" | "gone" | "secret" | "oversized" | "unreadable";

function readKind(area: Area, path: string): Kind {
  const file = join(area.root, path);
  const stats = entryAt(file);
  if (!stats?.isFile() && !stats?.isSymbolicLink()) return "gone";
  if (area.isSecret(path)) return "secret";
  if (stats.isSymbolicLink()) {
    const target = realPath(resolve(dirname(file), readlinkSync(file)));
    return area.isSecret(inside(area.root, target) ?? target) ? "secret" : "storable";
  }
  if (stats.size > LIMITS.snapshotFileBytes) return "oversized";
  try {
    accessSync(file, constants.R_OK);
    return "storable";
  } catch {
    return "unreadable";
  }
}

/** Sorts paths by whether the store can take what is there now. */
export async function classify(area: Area, paths: Iterable<string>): Promise<Record<Kind, string[]>> {
  const kinds: Record<Kind, string[]> = { storable: [], gone: [], secret: [], oversized: [], unreadable: [] };
  const lookUp = createEntryLookup(area.root);
  await forEachYielding(paths, (path) => {
    const kind = lookUp(path) ? readKind(area, path) : "gone";
    kinds[kind].push(path);
  });
  return kinds;
}

/** The files that may no longer be what the index says. */
export async function listModified(git: Git): Promise<string[]> {
  return records(await git(["diff-files", "-z", "--name-only"]));
}

export async function stage(git: Git, { add, remove }: { add: string[]; remove: string[] }): Promise<void> {
  if (remove.length > 0) await git(["update-index", "--force-remove", "-z", "--stdin"], { input: asRecords(remove) });
  if (add.length > 0)
    await git(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], { input: asRecords(add) });
}
