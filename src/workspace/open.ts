import { join, resolve } from "node:path";
import { UserError } from "../run/errors";
import { listWaysUp, toRepositoryPath } from "../run/package-paths";
import { hasKeptBuildCache } from "./copies/build-cache";
import { claimCopy, reclaimCopy } from "./copies/copy";
import { releaseSlots } from "./copies/pool";
import { revParse } from "./git/git";
import { blame, log } from "./git/history";
import { createObjects } from "./git/objects";
import { createPacks } from "./git/packs";
import { makeExactPatch, makeReadablePatch } from "./git/patches";
import { prune } from "./git/prune";
import { openStore } from "./git/store";
import { diffWorkingChanges, listDirtyFiles, readBranch } from "./git/working-changes";
import { toRepositoryBuffers, viewFromPackage } from "./monorepo/package-view";
import { entryAt, realPath } from "./paths";
import { maskPatch } from "./secrets/masked";
import { createMasker } from "./secrets/masker";
import { scanProject } from "./secrets/scan";
import { readCommittedEnvFiles } from "./source/committed-env";
import { liveFiles, readIgnoredFile } from "./source/live";
import { takeSnapshot } from "./source/snapshot";
import { openUserFolder } from "./source/user-folder";
import type { Buffers, Workspace } from "./workspace";

export { gitProblem } from "./git/git";

export interface WorkspaceOptions {
  folder: string;
  /** For a monorepo's package, the way to it from the top of the repository. */
  prefix?: string;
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
  /** Which fixtures with a secret file's name are ordinary files. By default, those that the folder's git tracks. */
  isTrackedFixture?(path: string): boolean;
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
  const { env, ripgrep, prefix = "", isTrackedFixture } = options;
  const folder = resolve(options.folder);
  const [wayToTop = "."] = listWaysUp(prefix);
  const root = resolve(realPath(folder), wayToTop);
  const buffers = options.buffers && toRepositoryBuffers(options.buffers, prefix);
  const dir = realPath(options.dir);
  if (!entryAt(realPath(folder))?.isDirectory())
    throw new UserError(`${folder} is not a folder; open the project's folder.`);
  const store = openStore(dir, env);
  const exclude = [dir, ...options.exclude.map(realPath)];
  const openedFolder = openUserFolder({ ...options, folder, root: realPath(folder), exclude }, store);
  const shareSecrets = options.shareSecrets.map((glob) => toRepositoryPath(prefix, glob));
  const userFolder = prefix
    ? openUserFolder({ folder: root, root, env, shareSecrets, exclude, isTrackedFixture }, store)
    : openedFolder;
  const changesContext = { userFolder: openedFolder, store, buffers: options.buffers };
  const live = liveFiles(userFolder, ripgrep, buffers);
  const pool = join(dir, "copies");
  const loadEnvFiles = once(() => readCommittedEnvFiles(userFolder));
  const context = { pool, store, userFolder, live, ripgrep, prefix, loadEnvFiles };
  const loadMasker = once(createMasker);
  const scanSecrets = once(async () => {
    const masker = await loadMasker();
    await scanProject({ userFolder, ripgrep: { program: ripgrep, root }, buffers }, masker);
    for (const content of (await loadEnvFiles()).values()) masker.learn(content.toString(), ".env");
    return masker;
  });
  const workspace: Workspace = {
    folder,
    prefix,
    objects: {
      ...createObjects(store),
      async patch(from, to, { exact }) {
        // `git apply` reads paths from the top of the repository, and silently skips those outside the folder it runs in.
        if (exact) return makeExactPatch(store.git, from, to, await revParse(root, env, "--show-prefix"));
        return Buffer.from(maskPatch(await makeReadablePatch(store.git, from, to, prefix), await scanSecrets()));
      },
    },
    packs: createPacks(store),
    live,
    readIgnored: (path) => readIgnoredFile(userFolder, path),
    history: {
      log: (query) => log(openedFolder, env, query),
      blame: async (query) => blame(openedFolder, env, await scanSecrets(), query),
      diff: async (query) => diffWorkingChanges(changesContext, await scanSecrets(), query),
      dirtyFiles: () => listDirtyFiles(changesContext),
      branch: () => readBranch(openedFolder),
    },
    listCommittedEnvFiles: async () => [...(await loadEnvFiles()).keys()],
    snapshot: (signal) => takeSnapshot(store, userFolder, buffers, signal),
    loadMasker,
    scanSecrets,
    claimCopy: (owner, commit) => claimCopy(context, owner, commit),
    reclaimCopy: (owner) => reclaimCopy(context, owner),
    hasKeptCaches: () => hasKeptBuildCache(pool),
    releaseCopies: (pick) => releaseSlots(pool, pick),
    prune: ({ keep }) => prune(store, pool, keep),
  };
  return prefix ? viewFromPackage(workspace, prefix) : workspace;
}
