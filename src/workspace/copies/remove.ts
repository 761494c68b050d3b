import { chmod, readdir, rm, rmdir } from "node:fs/promises";
import { join } from "node:path";
import { hasCode } from "../../disk/error-code";
import { entryAt, isBeyondLink, listParents } from "../paths";
import { atEntry } from "./open-folder";

async function makeWritable(folder: string): Promise<void> {
  await chmod(folder, 0o700);
  for (const entry of await readdir(folder, { withFileTypes: true }))
    if (entry.isDirectory()) await makeWritable(join(folder, entry.name));
}

/** Removes whatever is there, following no link. Read-only folders go too: Go's module cache is made of them. */
export async function removeTree(path: string): Promise<void> {
  try {
    await rm(path, { recursive: true, force: true });
  } catch {
    if (entryAt(path)?.isDirectory()) await makeWritable(path);
    await rm(path, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Removes an entry of a copy, and the folders that this leaves empty. Does nothing beyond a link. */
export async function removeWithin(root: string, path: string): Promise<void> {
  if (isBeyondLink(root, path)) return;
  if (entryAt(join(root, path))) await removeTree(join(root, path));
  await removeEmptyParents(root, path);
}

export async function removeEmptyParents(root: string, path: string): Promise<void> {
  for (const parent of listParents(path).reverse()) {
    try {
      await atEntry(root, parent, (address) => rmdir(address));
    } catch (error) {
      const stillHoldsSomething = !hasCode(error, "ENOENT");
      if (stillHoldsSomething) return;
    }
  }
}
