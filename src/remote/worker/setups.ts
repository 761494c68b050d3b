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
import { entryAt, isBeyondLink, listParents } from "../../workspace/paths";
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

interface KeptResult {
  /** The files that git sees and that the setup changed. */
  changed: string[];
  /** The other files and whole folders that it made. */
  made: string[];
  /** Set if the setup changed source files. These would replace newer ones in a copy that has another source. */
  onlyForSource?: string;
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

const toDigest = (value: unknown): string =>
  createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 24);

/**
 * A base that holds agents' work may change the result through files that are no inputs. That stays with its run.
 * `source` stands for all the copy's files.
 */
async function findNames(parts: SetupRun): Promise<{ shared: string; own: string; source: string }> {
  const { project, copy, job, setup } = parts;
  const { prefix } = project.workspace;
  const isInput = createInputRule(prefix, setup);
  const files = await copy.mirror.listFiles();
  const inputs = files.filter(({ path }) => isInput(path));
  const toName = (scope: string): string => toDigest([scope, prefix, job.command, job.env, job.services, inputs]);
  const shared = toName("");
  const own = setup.isOnSnapshot || inputs.length === files.length ? shared : toName(setup.scope);
  return { shared, own, source: toDigest(files) };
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

async function keep(folder: string, source: string, parts: SetupRun): Promise<void> {
  const { project, copy, setup } = parts;
  const changed = await parts.listChanged();
  const made = await copy.mirror.listUnmirrored();
  const onlyForSource = changed.every(createInputRule(project.workspace.prefix, setup)) ? undefined : source;
  const result = join(folder, "result");
  await removeTree(result);
  await mkdir(result);
  // Paths in scripts are rewritten to this folder, so it cannot be made elsewhere and moved.
  await copyPaths(copy.root, join(result, "work"), [...changed, ...made], parts);
  await copyPaths(copy.temp, join(result, "tmp"), TEMP_FOLDERS, parts);
  const draft = join(result, randomUUID());
  await writeFile(draft, JSON.stringify({ changed, made, onlyForSource } satisfies KeptResult));
  await rename(draft, join(result, "paths.json"));
}

async function wouldReplaceSource({ made, onlyForSource }: KeptResult, source: string, copy: Copy): Promise<boolean> {
  if (onlyForSource !== undefined) return onlyForSource !== source;
  const held = new Set((await copy.mirror.listFiles()).flatMap(({ path }) => [...listParents(path), path]));
  return made.some((path) => held.has(path));
}

async function restore(folder: string, source: string, parts: SetupRun): Promise<boolean> {
  const result = join(folder, "result");
  if (!existsSync(join(result, "paths.json"))) return false;
  const kept: KeptResult = JSON.parse(await readFile(join(result, "paths.json"), "utf8"));
  if (await wouldReplaceSource(kept, source, parts.copy)) return false;
  await utimes(result, new Date(), new Date());
  await parts.whilePaused(async () => {
    await copyPaths(join(result, "work"), parts.copy.root, [...kept.changed, ...kept.made], parts);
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
  const { source } = names;
  const shared = join(setups, names.shared);
  const own = join(setups, names.own);
  if (await withLock(shared, () => restore(shared, source, parts), signal)) return REUSED;
  if (!isClean) return (await withLock(own, () => restore(own, source, parts), signal)) ? REUSED : parts.run();

  async function restoreOrRun(): Promise<CommandResult> {
    if (await restore(own, source, parts)) return REUSED;
    const result = await parts.run();
    if (result.exit === 0) await parts.whilePaused(() => keep(own, source, parts));
    return result;
  }
  const result = await withLock(own, restoreOrRun, signal);
  await removeOldResults(setups);
  return result;
}
