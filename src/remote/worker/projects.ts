import { existsSync, readFileSync, renameSync } from "node:fs";
import { mkdir, readdir, utimes } from "node:fs/promises";
import { join } from "node:path";
import { writeWhole } from "../../disk/whole-file";
import { listSlots } from "../../workspace/copies/pool";
import { removeTree } from "../../workspace/copies/remove";
import { isSecretLikeFixture } from "../../workspace/guard/secrets";
import { openWorkspace } from "../../workspace/open";
import { entryAt } from "../../workspace/paths";
import type { Workspace } from "../../workspace/workspace";

/** One project's folder on a worker: its objects, copies and setups. Commands see none of it but their own copy. */
export interface WorkerProject {
  dir: string;
  workspace: Workspace;
  /** The latest commits of which the store has every object. */
  listCommits(): string[];
  noteCommit(commit: string): Promise<void>;
}

export interface WorkerMachine {
  /** The folder that holds the projects. */
  dir: string;
  env: NodeJS.ProcessEnv;
  ripgrep: string;
}

const COMMITS_KEPT = 50;
const DAY_MS = 24 * 60 * 60 * 1000;

export async function openWorkerProject(machine: WorkerMachine, id: string, prefix: string): Promise<WorkerProject> {
  const dir = join(machine.dir, id);
  // It stands in for the user's folder, so that copies get nothing from one.
  const folder = join(dir, "empty", prefix);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await utimes(dir, new Date(), new Date());
  const { env, ripgrep } = machine;
  // Keeps git from taking a repository around the worker's home for the user's.
  await writeWhole(join(dir, "empty/.git"), "");
  // Only the client knows which fixtures the user's git tracks. It refuses the others.
  const rules = { shareSecrets: [], exclude: [], isTrackedFixture: isSecretLikeFixture };
  const workspace = await openWorkspace({ folder, prefix, dir, env, ripgrep, ...rules });
  const file = join(dir, "commits");
  const listCommits = (): string[] => (existsSync(file) && readFileSync(file, "utf8").match(/^\w{40}$/gm)) || [];
  return {
    dir,
    workspace,
    listCommits,
    noteCommit: (commit) =>
      writeWhole(file, [...new Set([commit, ...listCommits()])].slice(0, COMMITS_KEPT).join("\n")),
  };
}

async function listProjects({ dir }: WorkerMachine): Promise<string[]> {
  return (await readdir(dir)).filter((name) => /^[0-9a-f]{32}$/.test(name));
}

/** For a worker that starts. Any copy is then left from a crash. */
export async function removeCopies(machine: WorkerMachine): Promise<void> {
  for (const id of await listProjects(machine)) {
    const pool = join(machine.dir, id, "copies");
    for (const slot of listSlots(pool)) await removeTree(slot.dir);
  }
}

/** A store only grows, so an old one goes too, at a quiet time. Its project's next run fills it again. */
function isDue(dir: string): boolean {
  const unusedMs = Date.now() - (entryAt(dir)?.mtimeMs ?? Date.now());
  const ageMs = Date.now() - (entryAt(join(dir, "git/HEAD"))?.mtimeMs ?? Date.now());
  return unusedMs > 7 * DAY_MS || (ageMs > 30 * DAY_MS && unusedMs > DAY_MS / 24);
}

export async function removeUnusedProjects(machine: WorkerMachine, isInUse: (id: string) => boolean): Promise<void> {
  const removed = join(machine.dir, "removed");
  await removeTree(removed);
  for (const id of await listProjects(machine)) {
    if (isInUse(id) || !isDue(join(machine.dir, id))) continue;
    // In one step, so that a lease which begins meanwhile does not find half a store.
    renameSync(join(machine.dir, id), removed);
    await removeTree(removed);
  }
}
