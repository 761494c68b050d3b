import { rebaseGlob } from "../run/glob";
import { findWayUp, inFolder } from "./folders";
import {
  findWorkspace,
  listNeededBuilds,
  type Manifest,
  type Member,
  type NodeWorkspace,
  readManifest,
} from "./node-workspace";
import { afterStep, type Detector, type Findings, type Folder } from "./recipe";

const LOCKFILES: [file: string, manager: string][] = [
  ["pnpm-lock.yaml", "pnpm"],
  ["yarn.lock", "yarn"],
  ["bun.lock", "bun"],
  ["bun.lockb", "bun"],
  ["package-lock.json", "npm"],
  ["pnpm-workspace.yaml", "pnpm"],
];
/** The first script of each row that the project has is a check. */
const CHECK_SCRIPTS = [
  ["typecheck", "type-check", "check-types", "check:types"],
  ["lint"],
  ["test", "test:unit", "test-unit", "test:ci"],
];
/** npm's placeholder, a script that never ends, and tests that download a browser and need the whole app running. */
const NO_CHECK = /no test specified|--watch(All)?(\s|$)|\bplaywright test\b|\bcypress (run|open)\b/;
/** A script that runs the one of the same name in the workspace's members. */
const DELEGATES = /\b(turbo|lerna|nx)\b|\s(--filter|-F|-r|--recursive|--workspaces?|-ws?)\b|\bworkspaces? /;
/** One call of a tool that leaves the files as they are. */
const ONLY_READS =
  /^((vue-)?tsc (?=.*--noEmit)|eslint|oxlint|biome (check|lint|ci)|prettier (?=.*--check))(?!.*--(fix|write|apply))[^&|;]*$/;
/** These build what a package uses before they run its script. */
const TASK_RUNNERS = ["turbo.json", "nx.json"];

function chooseManager({ root, manifest }: NodeWorkspace): string {
  const [name] = /^(npm|pnpm|yarn|bun)(?=@)/.exec(manifest?.packageManager ?? "") ?? [];
  const manager = name ?? LOCKFILES.find(([file]) => root.files.includes(file))?.[1] ?? "npm";
  return root.hasProgram(manager) || !root.hasProgram("corepack") ? manager : `corepack ${manager}`;
}

function isCheck({ scripts }: Manifest, name: string, members: Manifest[]): boolean {
  const script = scripts[name];
  if (typeof script !== "string" || NO_CHECK.test(script)) return false;
  const delegates = DELEGATES.test(script) ? members.filter((member) => name in member.scripts) : [];
  return delegates.length === 0 || delegates.some((member) => isCheck(member, name, []));
}

function listPrismaSchemas({ files }: Folder, { dependencies, devDependencies }: Manifest): string[] {
  return "prisma" in dependencies || "prisma" in devDependencies
    ? files.filter((path) => path.endsWith(".prisma"))
    : [];
}

async function findMigration(folder: Folder, manifest: Manifest): Promise<string | undefined> {
  const schemas = await Promise.all(listPrismaSchemas(folder, manifest).map(folder.read));
  const usesFile = schemas.some((text) => /provider\s*=\s*"sqlite"/.test(text));
  if (schemas.length > 0 && (folder.database || usesFile))
    return `npx prisma ${folder.files.some((path) => path.endsWith("/migration.sql")) ? "migrate deploy" : "db push"}`;
  if (!folder.database || !folder.files.some((path) => /^drizzle\.config\.[cm]?[jt]s$/.test(path))) return undefined;
  return `npx drizzle-kit ${folder.files.some((path) => path.endsWith("meta/_journal.json")) ? "migrate" : "push --force"}`;
}

/** With TypeScript's project references, the root compiles the members, whose own scripts count on that. */
function listBuildCommands(workspace: NodeWorkspace, builds: Member[], wayUp: string, manager: string): string[] {
  const compilesAtRoot = /\btsc (-b|--build)\b/.test(String(workspace.manifest?.scripts.build));
  if (compilesAtRoot && builds.length > 0) return [inFolder(wayUp, `${manager} run build`)];
  const buildable = builds.filter(({ manifest }) => "build" in manifest.scripts);
  return buildable.map(({ path }) => inFolder(wayUp + path, `${manager} run build`));
}

function findSetup(folder: Folder, manifest: Manifest, workspace: NodeWorkspace, manager: string): Findings["setup"] {
  const { root, members } = workspace;
  const hasPackages = Object.keys({ ...manifest.dependencies, ...manifest.devDependencies }).length > 0;
  if (!hasPackages && members.length === 0) return undefined;

  const isRoot = root === folder;
  const isBuiltByScripts = isRoot && TASK_RUNNERS.some((file) => root.files.includes(file));
  const users = isRoot ? [manifest, ...members.map((member) => member.manifest)] : [manifest];
  const builds = isBuiltByScripts ? [] : listNeededBuilds(workspace, users);
  const schemas = listPrismaSchemas(folder, manifest);
  const wayUp = findWayUp(folder, root);
  const steps = [
    inFolder(wayUp, `${manager} install`),
    // Prisma's client may be generated into an ignored folder, which no copy has.
    ...(schemas.length > 0 ? ["npx prisma generate"] : []),
    ...listBuildCommands(workspace, builds, wayUp, manager),
  ];
  const inputs = ["**/package.json", ...LOCKFILES.map(([file]) => file), ...builds.map(({ path }) => `${path}/**`)];
  return {
    command: steps.join(" && "),
    inputs: [
      ...inputs.flatMap((glob) => (isRoot ? glob : rebaseGlob(glob, folder.prefix.slice(root.prefix.length)))),
      ...schemas,
    ],
    isDone: root.hasInstalled("node_modules") && steps.length === 1,
  };
}

export const detectNode: Detector = async (folder) => {
  const manifest = await readManifest(folder);
  if (!manifest) return undefined;
  const { scripts } = manifest;
  const workspace = await findWorkspace(folder);
  const manager = chooseManager(workspace);
  const migration = await findMigration(folder, manifest);
  const run = (script: string): string =>
    script === "test" && manager !== "bun" ? `${manager} test` : `${manager} run ${script}`;
  const toCheck = (name: string): string => (name.startsWith("test") ? afterStep(migration, run(name)) : run(name));
  const members = workspace.root === folder ? workspace.members.map((member) => member.manifest) : [];
  const checks = CHECK_SCRIPTS.flatMap((names) => names.find((name) => isCheck(manifest, name, members)) ?? []);
  // The tests come last, so no check needs what they write.
  const mayWrite = (name: string): boolean =>
    !name.startsWith("test") && (!ONLY_READS.test(String(scripts[name])) || `pre${name}` in scripts);
  const start = ["dev", "start"].find((name) => name in scripts);
  return {
    checks: checks.map(toCheck),
    writingChecks: checks.filter(mayWrite).map(run),
    start: start && afterStep(migration, run(start)),
    setup: findSetup(folder, manifest, workspace, manager),
  };
};
