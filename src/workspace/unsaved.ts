import { tryConfine } from "./confine";
import type { Project } from "./project";
import { mayHoldToken } from "./secrets";
import type { Buffers } from "./workspace";

/** The editor's unsaved text by real path, for the files that a snapshot would hold once they were saved. */
export async function unsavedFiles(project: Project, buffers: Buffers | undefined): Promise<Map<string, Uint8Array>> {
  const unsaved = new Map<string, Uint8Array>();
  for (const [opened, content] of (await buffers?.unsaved()) ?? []) {
    const place = tryConfine(project, opened);
    if (place && !place.stats?.isDirectory() && !mayHoldToken(place.path) && !project.isExcluded(place.path))
      unsaved.set(place.path, content);
  }
  if (unsaved.size === 0) return unsaved;
  const { files } = await project.listed();
  const unlisted = [...unsaved.keys()].filter((path) => !files.has(path));
  for (const path of (await project.ignoreSources(unlisted)).keys()) unsaved.delete(path);
  return unsaved;
}
