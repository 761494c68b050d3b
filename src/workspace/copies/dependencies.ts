import * as fs from "node:fs";
import { copyFile } from "node:fs/promises";
import { dirname, isAbsolute, join, resolve, sep } from "node:path";
import { hasCode } from "../../disk/error-code";
import { entryAt, inside } from "../paths";
import { forEachYielding } from "../yielding";
import { removeTree } from "./remove";

/** From the user's folder, under each of its spellings with the real one first, to a copy. */
export interface CopyRoute {
  from: readonly [string, ...string[]];
  to: string;
  /** Where pnpm keeps its downloads in place of the user's store, which commands cannot write. */
  pnpmStore: string;
  signal?: AbortSignal;
}

export const PNPM_RECORD = "node_modules/.modules.yaml";
/** Caches are large and remade at will, and a bundler's may hold values from `.env`. */
const CACHE = /(^|\/)node_modules\/\.(cache|vite|vite-temp)$|\/__pycache__\/__editable__[^/]*$/;
/** Where installers write the project's absolute path: launchers, editable installs and pnpm's records. */
const HOLDS_PROJECT_PATH =
  /(^|\/)(\.bin|bin|Scripts)\/[^/]+$|\.(pth|egg-link)$|\/(__editable__[^/]*\.py|direct_url\.json|pyvenv\.cfg|\.modules\.yaml|\.pnpm-workspace-state[^/]*)$/;
/** A larger file is no script, and copying it would hold up the event loop. */
const SMALL_BYTES = 2 ** 20;

function rewriteProjectPath(content: Buffer, path: string, { from, to }: CopyRoute): Buffer | undefined {
  const spellings = from.filter((folder) => content.includes(folder));
  if (spellings.length === 0) return content;
  // A Windows launcher would start the user's own Python, and cannot be edited. `python -m` does its job.
  if (content.includes(0)) return path.endsWith(".exe") ? undefined : content;
  const escaped = spellings.map((folder) => folder.replace(/[^\w/]/g, "\\$&"));
  const text = content.toString().replace(new RegExp(`(?<![\\w.-])(${escaped.join("|")})(?![\\w.-])`, "g"), () => to);
  // A `#!` line cannot hold a space, as in macOS's "Application Support". The environment is first on PATH.
  const hasBrokenStart = to.includes(" ") && text.startsWith(`#!${to}`);
  return Buffer.from(hasBrokenStart ? text.replace(/^#!.*[\\/]/, "#!/usr/bin/env ") : text);
}

/** pnpm installs nothing into a `node_modules` whose record names another store than its own. */
function withOwnStore(record: Buffer, { pnpmStore }: CopyRoute): Buffer {
  const moved = (_: string, key: string, version: string): string => key + JSON.stringify(join(pnpmStore, version));
  return Buffer.from(record.toString().replace(/(\bstoreDir"?: ).*[\\/](v\d+)["']?/, moved));
}

function linkTarget(source: string, { from, to }: CopyRoute): string {
  const written = fs.readlinkSync(source);
  const target = resolve(dirname(source), written);
  const path = from.map((folder) => inside(folder, target)).find((within) => within !== undefined);
  if (path === undefined) return target;
  return isAbsolute(written) ? join(to, path) : written;
}

async function copyLink(source: string, target: string, route: CopyRoute): Promise<void> {
  const text = linkTarget(source, route);
  if (entryAt(target)?.isSymbolicLink() && fs.readlinkSync(target) === text) return;
  await removeTree(target);
  // On Windows a junction needs no privilege.
  const isJunction = sep === "\\" && fs.statSync(source, { throwIfNoEntry: false })?.isDirectory();
  fs.symlinkSync(text, target, isJunction ? "junction" : "file");
}

async function copyChangedFile(route: CopyRoute, path: string, stats: fs.Stats): Promise<void> {
  const source = join(route.from[0], path);
  const target = join(route.to, path);
  const isSmall = stats.size <= SMALL_BYTES;
  const isRewritten = isSmall && HOLDS_PROJECT_PATH.test(path);
  const there = entryAt(target);
  const isCurrent =
    there?.isFile() &&
    there.mode === stats.mode &&
    (isRewritten || there.size === stats.size) &&
    Math.abs(there.mtimeMs - stats.mtimeMs) < 0.01 &&
    there.ctimeMs >= stats.ctimeMs;
  if (isCurrent) return;
  if (there) await removeTree(target);
  if (isRewritten) {
    const content = rewriteProjectPath(fs.readFileSync(source), path, route);
    if (!content) return;
    fs.writeFileSync(target, path.endsWith(PNPM_RECORD) ? withOwnStore(content, route) : content);
    fs.chmodSync(target, stats.mode);
  } else if (isSmall) fs.copyFileSync(source, target, fs.constants.COPYFILE_FICLONE);
  else await copyFile(source, target, fs.constants.COPYFILE_FICLONE);
  fs.utimesSync(target, stats.atimeMs / 1000, stats.mtimeMs / 1000);
}

async function copyFolder(route: CopyRoute, path: string): Promise<void> {
  const target = join(route.to, path);
  const names = new Set(fs.readdirSync(join(route.from[0], path)).filter((name) => !CACHE.test(`${path}/${name}`)));
  const there = entryAt(target);
  if (there?.isDirectory()) {
    for (const name of fs.readdirSync(target)) if (!names.has(name)) await removeTree(join(target, name));
  } else {
    if (there) await removeTree(target);
    fs.mkdirSync(target);
  }
  await forEachYielding(names, (name) => copyInstalled(route, `${path}/${name}`));
}

/**
 * Makes `path` in the copy what it is in the user's folder, and touches only what differs. Files are copied, never
 * linked, since an installer writes through either kind of link.
 */
export async function copyInstalled(
  route: CopyRoute,
  path: string,
  stats = entryAt(join(route.from[0], path)),
): Promise<void> {
  route.signal?.throwIfAborted();
  try {
    if (stats?.isDirectory()) await copyFolder(route, path);
    else if (stats?.isFile()) await copyChangedFile(route, path, stats);
    else if (stats?.isSymbolicLink()) await copyLink(join(route.from[0], path), join(route.to, path), route);
  } catch (error) {
    // The user may be installing just now, or have installed something as root.
    if (!hasCode(error, "ENOENT", "EACCES")) throw error;
  }
}
