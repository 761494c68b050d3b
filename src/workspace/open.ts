import { join, resolve } from "node:path";
import { UserError } from "../run/errors";
import { claimCopy, reclaimCopy } from "./copies/copy";
import { releaseSlots } from "./copies/pool";
import { revParse } from "./git/git";
import { blame, log } from "./git/history";
import { createObjects } from "./git/objects";
import { prune } from "./git/prune";
import { openStore } from "./git/store";
import { diffWorkingChanges, listDirtyFiles, readBranch } from "./git/working-changes";
import { entryAt, realPath } from "./paths";
import { maskPatch } from "./secrets/masked";
import { createMasker } from "./secrets/masker";
import { scanProject } from "./secrets/scan";
import { liveFiles, readIgnoredFile } from "./source/live";
import { takeSnapshot } from "./source/snapshot";
import { openUserFolder } from "./source/user-folder";
import type { Buffers, Workspace } from "./workspace";

export { gitProblem } from "./git/git";

export interface WorkspaceOptions {
  folder: string;
  /** The project's private folder, which runs and processes share. */
  dir: string;
  env: NodeJS.ProcessEnv;
  /** The path of the program. */
  ripgrep: string;
  buffers?: Buffers;
  /** Globs of the secret files that commands may have. */
  shareSecrets: readonly string[];
  /** Folders that are no part of the project even if they lie inside it. */
  exclude: readonly string[];
}

function once<T>(create: () => Promise<T>): () => Promise<T> {
  let created: Promise<T> | undefined;
  return () => {
    created ??= create();
    return created;
  };
}

/** Starts no process and writes nothing: each part is made when it is first used. */
export async function openWorkspace(options: WorkspaceOptions): Promise<Workspace> {
  const { env, ripgrep, buffers, shareSecrets } = options;
  const folder = resolve(options.folder);
  const root = realPath(options.folder);
  const dir = realPath(options.dir);
  if (!entryAt(root)?.isDirectory()) throw new UserError(`${folder} is not a folder; open the project's folder.`);
  const store = openStore(dir, env);
  const exclude = [dir, ...options.exclude.map(realPath)];
  const userFolder = openUserFolder({ folder, root, env, shareSecrets, exclude }, store);
  const live = liveFiles(userFolder, ripgrep, buffers);
  const pool = join(dir, "copies");
  const context = { pool, store, userFolder, live, ripgrep };
  const loadMasker = once(createMasker);
  const scanSecrets = once(async () => {
    const masker = await loadMasker();
    await scanProject({ userFolder, ripgrep: { program: ripgrep, root }, buffers }, masker);
    return masker;
  });
  const objects = createObjects(store);
  return {
    folder,
    objects: {
      ...objects,
      async patch(from, to, form) {
        const patch = await objects.patch(from, to, form);
        return form.exact ? patch : Buffer.from(maskPatch(Buffer.from(patch).toString(), await scanSecrets()));
      },
    },
    live,
    readIgnored: (path) => readIgnoredFile(userFolder, path),
    history: {
      log: (query) => log(userFolder, env, query),
      blame: async (query) => blame(userFolder, env, await scanSecrets(), query),
      diff: async (query) => diffWorkingChanges({ userFolder, store, buffers }, await scanSecrets(), query),
      dirtyFiles: () => listDirtyFiles({ userFolder, store, buffers }),
      branch: () => readBranch(userFolder),
    },
    snapshot: (signal) => takeSnapshot(store, userFolder, buffers, signal),
    prefix: () => revParse(root, env, "--show-prefix"),
    loadMasker,
    scanSecrets,
    claimCopy: (owner, commit) => claimCopy(context, owner, commit),
    reclaimCopy: (owner) => reclaimCopy(context, owner),
    releaseCopies: (pick) => releaseSlots(pool, pick),
    prune: ({ keep }) => prune(store, pool, keep),
  };
}
