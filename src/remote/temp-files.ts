import { mkdir, readdir } from "node:fs/promises";
import { dirname } from "node:path";
import { writeWhole } from "../disk/whole-file";
import { LIMITS } from "../run/limits";
import { readLeftFile } from "../sandbox/browser/driver-command";
import { atEntry } from "../workspace/copies/open-folder";
import type { TempEntry } from "./protocol";

// The files that the engine gives a command, or reads after it. Other commands may be running, so no link is followed.

const MOST_ENTRIES = 2_000;

/** Nothing for what is missing, too large, beyond a link or no ordinary file. */
export async function readPlainFile(root: string, path: string): Promise<Uint8Array | undefined> {
  let content: Uint8Array | undefined;
  await atEntry(root, path, async (address) => {
    content = await readLeftFile(address, LIMITS.snapshotFileBytes);
  }).catch(() => {});
  return content;
}

async function readFolder(temp: string, name: string): Promise<TempEntry[]> {
  const entries: TempEntry[] = [];
  await atEntry(temp, `${name}/entry`, async (address) => {
    const listed = await readdir(dirname(address), { withFileTypes: true });
    entries.push({ path: name });
    for (const entry of listed.slice(0, MOST_ENTRIES)) {
      const path = `${name}/${entry.name}`;
      const content = entry.isFile() ? await readPlainFile(temp, path) : undefined;
      if (content || entry.isDirectory()) entries.push({ path, content });
    }
  }).catch(() => {});
  return entries;
}

/** Each name is a file in `temp`, or a folder. A folder in that comes empty. */
export async function readTempEntries(temp: string, names: readonly string[]): Promise<TempEntry[]> {
  const entries: TempEntry[] = [];
  for (const name of names) {
    const content = await readPlainFile(temp, name);
    entries.push(...(content ? [{ path: name, content }] : await readFolder(temp, name)));
  }
  return entries;
}

/** Passes over whatever `readTempEntries` would not have given for these names. */
export async function writeTempEntries(
  temp: string,
  names: readonly string[],
  entries: readonly TempEntry[],
): Promise<void> {
  for (const { path, content } of entries.slice(0, names.length * (MOST_ENTRIES + 1))) {
    const [name = "", ...rest] = path.split("/");
    if (!names.includes(name) || rest.length > 1 || !rest.every((inner) => /^\w[\w.-]*$/.test(inner))) continue;
    await atEntry(temp, path, async (address) => {
      if (content) await writeWhole(address, content);
      else await mkdir(address, { recursive: true });
    });
  }
}
