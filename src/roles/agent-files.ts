import { existsSync, readdirSync } from "node:fs";
import { join, posix } from "node:path";
import { type Area, confine, placeOf } from "../workspace/confine";
import { eachPaced } from "../workspace/pace";
import { readPlace } from "../workspace/reading";

// People often have git ignore what they write for agents. That keeps it out of listings, snapshots and copies,
// so it is looked for on the disk, under the same rules for links and secrets.

const PLACES = [
  ...[".crewboard/roles", ".claude/agents", ".github/agents"],
  ...[".crewboard/skills", ".claude/skills", ".github/skills", ".agents/skills"],
  ...[".claude/CLAUDE.md", ".claude/rules", ".github/copilot-instructions.md", ".github/instructions", ".clinerules"],
];
const IN_ANY_FOLDER = ["AGENTS.md", "CLAUDE.md", "CLAUDE.local.md"];
/** The outermost folders are searched, and no more, since this stands before the first request. */
const MOST_FOLDERS = 500;
const DEEPEST = 4;

/** A link's files go by its own name. One that leads out of the project is kept, so that reading it says why not. */
function filesAt(area: Area, path: string, depth = 0): string[] {
  const place = placeOf(area, path);
  if (!place?.stats?.isDirectory()) return [path];
  if (depth > DEEPEST) return [];
  return readdirSync(join(area.root, place.path))
    .filter((name) => name !== "node_modules" && name !== ".git")
    .flatMap((name) => filesAt(area, `${path}/${name}`, depth + 1));
}

async function outerFolders(paths: readonly string[]): Promise<string[]> {
  const folders = new Set(["."]);
  await eachPaced(paths, (path) => {
    for (let folder = posix.dirname(path); !folders.has(folder); folder = posix.dirname(folder)) folders.add(folder);
  });
  const ranked = [...folders].map((folder) => ({ folder, depth: folder.split("/").length }));
  return ranked
    .sort((a, b) => a.depth - b.depth)
    .slice(0, MOST_FOLDERS)
    .map(({ folder }) => folder);
}

/** The files for agents that are on the disk and not among the `listed` ones. */
export async function findUnlisted(area: Area, listed: readonly string[]): Promise<string[]> {
  const folders = await outerFolders(listed);
  const places = [...PLACES, ...folders.flatMap((folder) => IN_ANY_FOLDER.map((name) => posix.join(folder, name)))];
  const found = new Set<string>();
  await eachPaced(places, (place) => {
    if (existsSync(join(area.root, place))) for (const path of filesAt(area, place)) found.add(path);
  });
  // Where the disk ignores case, AGENTS.md also finds a listed agents.md.
  const known = new Set(found.size > 0 ? listed.map((path) => path.toLowerCase()) : []);
  return [...found].filter((path) => !known.has(path.toLowerCase()));
}

export async function readFromDisk(area: Area, path: string): Promise<Uint8Array> {
  return readPlace(area, confine(area, path));
}
