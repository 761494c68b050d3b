import { posix } from "node:path";
import { load } from "js-yaml";
import { parse } from "jsonc-parser";
import * as z from "zod";
import { matcher } from "../run/glob";
import type { Folder } from "./recipe";

const Table = z.record(z.string(), z.unknown()).catch({});
const Globs = z.array(z.string());
const Listed = z.object({ packages: Globs }).transform(({ packages }) => packages);
const Manifest = z.object({
  name: z.string().catch(""),
  scripts: Table,
  dependencies: Table,
  devDependencies: Table,
  main: z.unknown().optional(),
  types: z.unknown().optional(),
  exports: z.unknown().optional(),
  workspaces: z.union([Globs, Listed]).catch([]),
  packageManager: z.string().catch(""),
});
export type Manifest = z.infer<typeof Manifest>;

export interface Member {
  /** From the workspace's root. */
  path: string;
  manifest: Manifest;
}

/** The folder in which packages are installed, and the packages of the project's own that it links. */
export interface NodeWorkspace {
  root: Folder;
  manifest?: Manifest;
  members: Member[];
}

/** Reading them stands before the first request. */
const MOST_MEMBERS = 300;

export async function readManifest(folder: Folder, within = "."): Promise<Manifest | undefined> {
  return Manifest.safeParse(parse(await folder.read(posix.join(within, "package.json")))).data;
}

/** A file that cannot be parsed is pnpm's to complain of. */
function listPnpmGlobs(text: string): string[] {
  try {
    return Listed.parse(load(text));
  } catch {
    return [];
  }
}

async function readWorkspace(root: Folder): Promise<NodeWorkspace> {
  const manifest = await readManifest(root);
  const globs = [...(manifest?.workspaces ?? []), ...listPnpmGlobs(await root.read("pnpm-workspace.yaml"))];
  const toManifests = (glob: string): string => posix.join(glob.replace(/^!/, ""), "package.json");
  const isNamed = matcher(globs.filter((glob) => !glob.startsWith("!")).map(toManifests));
  const isLeftOut = matcher(globs.filter((glob) => glob.startsWith("!")).map(toManifests));
  const files = root.files.filter((path) => path.endsWith("/package.json") && isNamed(path) && !isLeftOut(path));
  const members: Member[] = [];
  for (const path of files.slice(0, MOST_MEMBERS).map(posix.dirname)) {
    const found = await readManifest(root, path);
    if (found) members.push({ path, manifest: found });
  }
  return { root, manifest, members };
}

/** The nearest workspace that the folder is a member of, or else the folder's own. */
export async function findWorkspace(folder: Folder): Promise<NodeWorkspace> {
  for (const parent of folder.parents) {
    const workspace = await readWorkspace(parent);
    if (workspace.members.some(({ path }) => `${parent.prefix}${path}/` === folder.prefix)) return workspace;
  }
  return readWorkspace(folder);
}

/** Whether others import it from files that its build makes and git ignores, which no copy has. */
function needsBuild({ path, manifest: { main, types, exports } }: Member, root: Folder): boolean {
  const entries = JSON.stringify([main, types, exports]).matchAll(/"(?:\.\/)?(dist|lib|build|out|esm|cjs)\//g);
  const isMissing = ([, output]: string[]): boolean =>
    !root.files.some((file) => file.startsWith(`${path}/${output}/`));
  return [...entries].some(isMissing);
}

/** The members that must be built before these packages can run, each after those that it uses. */
export function listNeededBuilds({ root, members }: NodeWorkspace, users: Manifest[]): Member[] {
  const seen = new Set<Member>();
  const ordered: Member[] = [];
  function visit({ dependencies, devDependencies }: Manifest): void {
    for (const member of members) {
      const { name } = member.manifest;
      if (seen.has(member) || !(name in dependencies || name in devDependencies)) continue;
      seen.add(member);
      visit(member.manifest);
      ordered.push(member);
    }
  }
  for (const user of users) visit(user);
  return ordered.filter((member) => needsBuild(member, root));
}
