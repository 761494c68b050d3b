import { createHash, randomUUID } from "node:crypto";
import { mkdir, open, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { renamePatiently } from "./rename";

/** The temporary path at which a file is written. A `key` gives the same name each time, so a leftover can be found. */
export function toDraftPath(path: string, key?: string): string {
  const name = key === undefined ? randomUUID() : createHash("sha256").update(key).digest("hex").slice(0, 36);
  return join(dirname(path), `.crewboard-${name}.tmp`);
}

/** Whether this is a draft that a killed process left behind. */
export function isDraft(path: string): boolean {
  return path.endsWith(".tmp") && /(^|\/)\.crewboard-[0-9a-f-]{36}\.tmp$/.test(path);
}

/** Has `create` write `draft`, then renames it to `path`, so that `path` is never half written. Creates missing folders. */
export async function replaceWhole(path: string, draft: string, create: () => Promise<void>): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  try {
    await create();
    await renamePatiently(draft, path);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
}

/**
 * Writes all of `content` or none of it, and makes the folders. The file is replaced, so a link at `path` is not
 * followed, and the old permissions are kept only if `mode` repeats them.
 */
export function writeWhole(
  path: string,
  content: string | Uint8Array,
  { mode }: { mode?: number } = {},
): Promise<void> {
  const draft = toDraftPath(path);
  return replaceWhole(path, draft, async () => {
    const file = await open(draft, "wx", mode);
    try {
      await file.writeFile(content);
      // The mode given to `open` is narrowed by the umask.
      if (mode !== undefined) await file.chmod(mode);
    } finally {
      await file.close();
    }
  });
}
