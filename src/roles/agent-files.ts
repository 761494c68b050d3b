import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join, posix } from "node:path";
import { listWaysUp } from "../run/package-paths";
import { type Area, confine, tryConfine } from "../workspace/guard/confine";
import { createSecretFileRule } from "../workspace/guard/secrets";
import { isUnder } from "../workspace/paths";
import { readLocated } from "../workspace/search/reading";
import { isInNodeModules } from "../workspace/source/installed";
import type { Files } from "../workspace/workspace";
import { filterYielding, forEachYielding } from "../workspace/yielding";

// People often have git ignore what they write for agents. That keeps it out of listings, snapshots and copies,
// so it is looked for on the disk, under the same rules for links and secrets.

const PLACES = [
  ".crewboard/roles",
  ".claude/agents",
  ".github/agents",
  ".crewboard/skills",
  ".claude/skills",
  ".github/skills",
  ".agents/skills",
  ".claude/CLAUDE.md",
  ".claude/rules",
  ".github/copilot-instructions.md",
  ".github/instructions",
  ".clinerules",
  ".cursorrules",
];
const CURSOR_RULES = ".cursor/rules";
const IN_ANY_FOLDER = ["AGENTS.md", "CLAUDE.md", "CLAUDE.local.md", CURSOR_RULES];
/** The outermost folders are searched, and no more, since this stands before the first request. */
const MOST_FOLDERS = 500;
const MOST_ENTRIES = 2_000;

async function outerFolders(paths: readonly string[]): Promise<string[]> {
  const folders = new Set(["."]);
  await forEachYielding(paths, (path) => {
    for (let folder = posix.dirname(path); !folders.has(folder); folder = posix.dirname(folder)) folders.add(folder);
  });
  const ranked = [...folders].map((folder) => ({ folder, depth: folder.split("/").length }));
  return ranked
    .sort((a, b) => a.depth - b.depth)
    .slice(0, MOST_FOLDERS)
    .map(({ folder }) => folder);
}

/** The files for agents that are on the disk and not among the `listed` ones. Those behind a link go by its name. */
export async function findUnlisted(area: Area, listed: readonly string[]): Promise<string[]> {
  const folders = await outerFolders(listed);
  const places = [...PLACES, ...folders.flatMap((folder) => IN_ANY_FOLDER.map((name) => posix.join(folder, name)))];
  const open = await filterYielding(new Set(places), (place) => existsSync(join(area.root, place)));
  const found: string[] = [];
  // Outermost first, so that a skill's many files cannot crowd out another skill.
  await forEachYielding(open, async (path) => {
    const place = tryConfine(area, path);
    // A link that leads out of the project is kept, so that reading it says why it is not used.
    if (!place?.stats?.isDirectory()) found.push(path);
    else if (open.length < MOST_ENTRIES && !isInNodeModules(path))
      open.push(...(await readdir(join(area.root, place.path)).catch(() => [])).map((name) => `${path}/${name}`));
  });
  // Where the disk ignores case, AGENTS.md also finds a listed agents.md.
  const known = new Set(found.length > 0 ? listed.map((path) => path.toLowerCase()) : []);
  return found.filter((path) => !known.has(path.toLowerCase()));
}

/** A link to any other part of the project is read through `files`, so it opens nothing that they would refuse. */
export async function readUnlisted(area: Area, files: Files, path: string): Promise<Uint8Array> {
  const place = confine(area, path);
  const isForAgents =
    IN_ANY_FOLDER.includes(posix.basename(place.path)) ||
    `/${place.path}`.includes(`/${CURSOR_RULES}/`) ||
    PLACES.some((own) => isUnder(own, place.path));
  return isForAgents ? readLocated(area, place) : files.read(place.path);
}

/** The files for agents at the top of each folder above a monorepo's package, and how each is read. */
export async function findAbove(
  folder: string,
  prefix: string,
  files: Files,
): Promise<Map<string, () => Promise<Uint8Array>>> {
  const found = new Map<string, () => Promise<Uint8Array>>();
  for (const way of listWaysUp(prefix)) {
    const root = join(folder, way);
    const area = { root, isSecret: createSecretFileRule(root, []) };
    const filesThere = { ...files, read: (path: string) => files.read(way + path) };
    for (const path of await findUnlisted(area, [])) found.set(way + path, () => readUnlisted(area, filesThere, path));
  }
  return found;
}
