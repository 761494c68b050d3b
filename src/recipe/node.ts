import { parse } from "jsonc-parser";
import * as z from "zod";
import type { Detector, Folder } from "./recipe";

const Table = z.record(z.string(), z.unknown()).catch({});
const Manifest = z.object({
  scripts: Table,
  dependencies: Table,
  devDependencies: Table,
  workspaces: z.unknown().optional(),
  packageManager: z.string().catch(""),
});

const LOCKFILES: [file: string, manager: string][] = [
  ["pnpm-lock.yaml", "pnpm"],
  ["yarn.lock", "yarn"],
  ["bun.lock", "bun"],
  ["bun.lockb", "bun"],
  ["package-lock.json", "npm"],
];
/** The first script of each row that the project has is a check. */
const CHECK_SCRIPTS = [["typecheck", "type-check", "check-types", "check:types"], ["lint"], ["test", "test:unit"]];
/** npm's placeholder, a script that never ends, and tests that download a browser and need the whole app running. */
const NO_CHECK = /no test specified|--watch(All)?(\s|$)|\bplaywright test\b|\bcypress (run|open)\b/;
/** One call of a tool that leaves the files as they are. */
const ONLY_READS =
  /^((vue-)?tsc (?=.*--noEmit)|eslint|oxlint|biome (check|lint|ci)|prettier (?=.*--check))(?!.*--(fix|write|apply))[^&|;]*$/;

function chooseManager(folder: Folder, declared: string): string {
  const [name] = /^(npm|pnpm|yarn|bun)(?=@)/.exec(declared) ?? [];
  const manager = name ?? LOCKFILES.find(([file]) => folder.files.includes(file))?.[1] ?? "npm";
  return folder.hasProgram(manager) || !folder.hasProgram("corepack") ? manager : `corepack ${manager}`;
}

export const detectNode: Detector = async (folder) => {
  const manifest = Manifest.safeParse(parse(await folder.read("package.json"))).data;
  if (!manifest) return undefined;
  const { scripts, dependencies, devDependencies, workspaces } = manifest;
  const manager = chooseManager(folder, manifest.packageManager);
  const run = (script: string): string =>
    script === "test" && manager !== "bun" ? `${manager} test` : `${manager} run ${script}`;
  const isCheck = (name: string): boolean => typeof scripts[name] === "string" && !NO_CHECK.test(scripts[name]);
  const checks = CHECK_SCRIPTS.flatMap((names) => names.find(isCheck) ?? []);
  // The tests come last, so no check needs what they write.
  const mayWrite = (name: string): boolean =>
    !name.startsWith("test") && (!ONLY_READS.test(String(scripts[name])) || `pre${name}` in scripts);
  const start = ["dev", "start"].find((name) => name in scripts);

  const packages = { ...dependencies, ...devDependencies };
  const needsInstall =
    Object.keys(packages).length > 0 || workspaces !== undefined || folder.files.includes("pnpm-workspace.yaml");
  const schemas = "prisma" in packages ? folder.files.filter((path) => path.endsWith(".prisma")) : [];
  const generate = schemas.length > 0 ? " && npx prisma generate" : "";
  const setup = {
    command: `${manager} install${generate}`,
    inputs: ["**/package.json", "pnpm-workspace.yaml", ...LOCKFILES.map(([file]) => file), ...schemas],
    // Prisma's client may be generated into an ignored folder, which no copy has.
    isDone: folder.hasInstalled("node_modules") && !generate,
  };
  return {
    checks: checks.map(run),
    writingChecks: checks.filter(mayWrite).map(run),
    start: start && run(start),
    setup: needsInstall ? setup : undefined,
  };
};
