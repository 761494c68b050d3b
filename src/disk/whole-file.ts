import { randomUUID } from "node:crypto";
import { mkdir, open, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";

/**
 * Writes all of `content` or none of it, and makes the folders. The file is replaced, so a link at `path` is not
 * followed, and the old permissions are kept only if `mode` repeats them.
 */
export async function writeWhole(
  path: string,
  content: string | Uint8Array,
  { mode }: { mode?: number } = {},
): Promise<void> {
  const draft = join(dirname(path), `.crewboard-${randomUUID()}.tmp`);
  await mkdir(dirname(path), { recursive: true });
  try {
    const file = await open(draft, "wx", mode);
    try {
      await file.writeFile(content);
      // The mode given to `open` is narrowed by the umask.
      if (mode !== undefined) await file.chmod(mode);
    } finally {
      await file.close();
    }
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
}

/** Whether this is what a killed `writeWhole` left behind. */
export function isDraft(path: string): boolean {
  return path.endsWith(".tmp") && /(^|\/)\.crewboard-[0-9a-f-]{36}\.tmp$/.test(path);
}
