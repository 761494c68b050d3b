import { tryConfine } from "../guard/confine";
import { mayHoldToken } from "../guard/secrets";
import type { Buffers } from "../workspace";
import type { UserFolder } from "./user-folder";

/** The editor's unsaved text by real path, for the files that a snapshot would hold once they were saved. */
export async function unsavedFiles(
  userFolder: UserFolder,
  buffers: Buffers | undefined,
): Promise<Map<string, Uint8Array>> {
  const unsaved = new Map<string, Uint8Array>();
  for (const [opened, content] of (await buffers?.unsaved()) ?? []) {
    const located = tryConfine(userFolder, opened);
    if (located && !located.stats?.isDirectory() && !mayHoldToken(located.path) && !userFolder.isExcluded(located.path))
      unsaved.set(located.path, content);
  }
  if (unsaved.size === 0) return unsaved;
  const { files } = await userFolder.listed();
  const unlisted = [...unsaved.keys()].filter((path) => !files.has(path));
  for (const path of (await userFolder.ignoreSources(unlisted)).keys()) unsaved.delete(path);
  return unsaved;
}
