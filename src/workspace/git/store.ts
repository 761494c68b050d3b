import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { appendFile, copyFile, mkdir, rm, utimes } from "node:fs/promises";
import { join } from "node:path";
import { renamePatiently } from "../../disk/rename";
import { writeWhole } from "../../disk/whole-file";
import { entryAt } from "../paths";
import { type Git, gitIn, withoutGitVariables } from "./git";

/** A project's private git folder. It holds files byte for byte, and obeys none of the user's git settings. */
export interface Store {
  path: string;
  /** For files that a crash may leave behind, which pruning clears. */
  scratch: string;
  /** Remembers the user's files as the last snapshot found them, so that the next reads only what changed. */
  snapshotIndex: string;
  /** Creates it, the first time. */
  ready(): Promise<void>;
  git: Git;
  /** Git on the store, working on the files in `root`. Without an index, every file there is new to it. */
  gitOn(root: string, index?: string): Git;
}

const CONFIG = `[core]
  bare = false
  autocrlf = false
  longpaths = true
  quotePath = false
  logAllRefUpdates = false
  looseCompression = 1
[gc]
  auto = 0
[maintenance]
  auto = false
[merge]
  directoryRenames = false
[user]
  name = Crewboard
  email = crewboard@localhost
`;

/** These outrank the project's own .gitattributes. */
const ATTRIBUTES = "* -text -eol -filter -ident !working-tree-encoding !merge !diff\n";

async function create(path: string, scratch: string, env: NodeJS.ProcessEnv): Promise<void> {
  await mkdir(scratch, { recursive: true, mode: 0o700 });
  if (existsSync(join(path, "HEAD"))) return;
  const draft = join(scratch, randomUUID());
  // `git init` also finds out whether this disk has modes, links and case.
  await gitIn(scratch, env)(["init", "--quiet", "--bare", "--template=", "--object-format=sha1", draft]);
  await appendFile(join(draft, "config"), CONFIG);
  await writeWhole(join(draft, "info/attributes"), ATTRIBUTES);
  await writeWhole(join(draft, "info/exclude"), "node_modules\n");
  try {
    await renamePatiently(draft, path);
  } catch (error) {
    await rm(draft, { recursive: true });
    const anotherProcessMadeIt = existsSync(join(path, "HEAD"));
    if (!anotherProcessMadeIt) throw error;
  }
}

export function openStore(dir: string, userEnv: NodeJS.ProcessEnv): Store {
  const path = join(dir, "git");
  const scratch = join(dir, "scratch");
  const env = {
    ...withoutGitVariables(userEnv),
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_DEFAULT_REF_FORMAT: "files",
  };
  let creating: Promise<void> | undefined;
  const ready = (): Promise<void> => {
    creating ??= create(path, scratch, env).catch((error) => {
      creating = undefined;
      throw error;
    });
    return creating;
  };
  const gitOn = (root: string, index = join(scratch, "no-index")): Git => {
    const git = gitIn(root, { ...env, GIT_DIR: path, GIT_WORK_TREE: root, GIT_INDEX_FILE: index });
    return (args, options) => ready().then(() => git(args, options));
  };
  return { path, scratch, snapshotIndex: join(path, "index"), ready, gitOn, git: gitOn(path) };
}

/** Git distrusts what an index says of files no older than the index, so a copy must not look newer than it is. */
export async function copyIndex(from: string, to: string): Promise<void> {
  const stats = entryAt(from);
  if (!stats) return;
  await copyFile(from, to);
  const seconds = Math.floor(stats.mtimeMs / 1000);
  await utimes(to, seconds, seconds);
}

/**
 * Does `work` on a private copy of an index, which replaces the original if `save` is set. So processes never wait
 * for one another, and one that is killed leaves neither a lock nor half a change.
 */
export async function withIndex<T>(
  store: Store,
  { root, index, save }: { root: string; index: string; save: boolean },
  work: (git: Git) => Promise<T>,
): Promise<T> {
  await store.ready();
  const draft = join(store.scratch, randomUUID());
  try {
    await copyIndex(index, draft);
    const result = await work(store.gitOn(root, draft));
    if (save) await renamePatiently(draft, index);
    return result;
  } finally {
    await rm(draft, { force: true });
  }
}
