import { createHash, randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rename, utimes, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { withLock } from "../../disk/lock";
import { matcher } from "../../run/glob";
import { fromRepositoryPath } from "../../run/package-paths";
import type { CommandResult } from "../../sandbox/shell";
import { copyInstalled } from "../../workspace/copies/dependencies";
import { removeTree, removeWithin } from "../../workspace/copies/remove";
import { entryAt, isBeyondLink } from "../../workspace/paths";
import type { Copy } from "../../workspace/workspace";
import type { Input, Job } from "../protocol";
import type { WorkerProject } from "./projects";

// What a project's setup made is kept, and is copied into later copies that have the same inputs.

export type Setup = NonNullable<Input<"run">["setup"]>;

export interface SetupRun {
  project: WorkerProject;
  copy: Copy;
  job: Job;
  setup: Setup;
  /** Whether nothing but the base and the inputs can shape the result. Only then is it kept. */
  isClean: boolean;
  signal: AbortSignal;
  run(): Promise<CommandResult>;
  /** The files that git sees and that the setup changed. */
  listChanged(): Promise<string[]>;
  /** Does work on the copy's files while none of its processes runs. */
  whilePaused(work: () => Promise<void>): Promise<void>;
}

const RESULTS_KEPT = 4;
const REUSED: CommandResult = { exit: 0, output: "The worker had the result of this setup already.", blockedHosts: [] };
/** In a copy's temporary folder. Installers put programs and caches in the first. */
const TEMP_FOLDERS = ["home", "pnpm-store"];

export const getPnpmStore = (temp: string): string => join(temp, "pnpm-store");

export function createInputRule(prefix: string, { inputs }: Setup): (path: string) => boolean {
  const matches = matcher(inputs);
  return (path) => matches(fromRepositoryPath(prefix, path));
}

/** A base that holds agents' work may change the result through files that are no inputs. That stays with its run. */
async function findNames({ project, copy, job, setup }: SetupRun): Promise<{ shared: string; own: string }> {
  const { prefix } = project.workspace;
  const isInput = createInputRule(prefix, setup);
  const files = await copy.mirror.listFiles();
  const inputs = files.filter(({ path }) => isInput(path));
  const toName = (scope: string): string =>
    createHash("sha256")
      .update(JSON.stringify([scope, prefix, job.command, job.env, job.services, inputs]))
      .digest("hex")
      .slice(0, 24);
  const shared = toName("");
  return { shared, own: setup.isOnSnapshot || inputs.length === files.length ? shared : toName(setup.scope) };
}

async function copyPaths(from: string, to: string, paths: string[], { copy, signal }: SetupRun): Promise<void> {
  for (const path of paths) {
    if (isBeyondLink(from, path) || isBeyondLink(to, path)) continue;
    if (!entryAt(join(from, path))) {
      await removeWithin(to, path);
      continue;
    }
    await mkdir(dirname(join(to, path)), { recursive: true });
    await copyInstalled({ from: [from], to, pnpmStore: getPnpmStore(copy.temp), signal }, path);
  }
}

async function keep(folder: string, parts: SetupRun): Promise<void> {
  const { copy } = parts;
  const paths = [...(await parts.listChanged()), ...(await copy.mirror.listUnmirrored())];
  const result = join(folder, "result");
  await removeTree(result);
  await mkdir(result);
  // Paths in scripts are rewritten to this folder, so it cannot be made elsewhere and moved.
  await copyPaths(copy.root, join(result, "work"), paths, parts);
  await copyPaths(copy.temp, join(result, "tmp"), TEMP_FOLDERS, parts);
  const draft = join(result, randomUUID());
  await writeFile(draft, JSON.stringify(paths));
  await rename(draft, join(result, "paths.json"));
}

async function restore(folder: string, parts: SetupRun): Promise<boolean> {
  const result = join(folder, "result");
  if (!existsSync(join(result, "paths.json"))) return false;
  await utimes(result, new Date(), new Date());
  const paths: string[] = JSON.parse(await readFile(join(result, "paths.json"), "utf8"));
  await parts.whilePaused(async () => {
    await copyPaths(join(result, "work"), parts.copy.root, paths, parts);
    await copyPaths(join(result, "tmp"), parts.copy.temp, TEMP_FOLDERS, parts);
  });
  return true;
}

async function removeOldResults(setups: string): Promise<void> {
  const results = (await readdir(setups)).flatMap((name) => {
    const stats = entryAt(join(setups, name, "result"));
    return stats ? [{ folder: join(setups, name), usedAt: stats.mtimeMs }] : [];
  });
  for (const { folder } of results.sort((a, b) => b.usedAt - a.usedAt).slice(RESULTS_KEPT)) {
    await withLock(folder, async () => {
      await removeTree(join(folder, "result/paths.json"));
      await removeTree(join(folder, "result"));
    });
  }
}

/** Copies that need the same setup at the same time wait for the first. */
export async function setUpOnce(parts: SetupRun): Promise<CommandResult> {
  const { project, signal, isClean } = parts;
  const setups = join(project.dir, "setups");
  const names = await findNames(parts);
  const shared = join(setups, names.shared);
  const own = join(setups, names.own);
  if (await withLock(shared, () => restore(shared, parts), signal)) return REUSED;
  if (!isClean) return (await withLock(own, () => restore(own, parts), signal)) ? REUSED : parts.run();

  async function restoreOrRun(): Promise<CommandResult> {
    if (await restore(own, parts)) return REUSED;
    const result = await parts.run();
    if (result.exit === 0) await parts.whilePaused(() => keep(own, parts));
    return result;
  }
  const result = await withLock(own, restoreOrRun, signal);
  await removeOldResults(setups);
  return result;
}
