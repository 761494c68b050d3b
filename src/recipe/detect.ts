import which from "which";
import { type CheckSpec, ServiceSpec } from "../run/schema/config";
import { detectCargo, detectGo, detectGradle, detectMake, detectMaven } from "./compiled";
import { openFolders, type ProjectFiles } from "./folders";
import { findServices } from "./infrastructure";
import { detectNode } from "./node";
import { detectPython } from "./python";
import { afterStep, type Detector, type Findings, type Folder, type Recipe } from "./recipe";
import { listCiCommands, listTestFolders, readCiJobs } from "./workflows";

const DETECTORS: Detector[] = [detectNode, detectPython, detectGo, detectCargo, detectMaven, detectGradle];
const PROGRAMS = "node npm pnpm yarn bun corepack python3 python uv poetry go cargo java mvn gradle make".split(" ");
/** A manifest in one of these is not the project's own. */
const NOT_A_PART =
  /^(examples?|samples?|docs?|tests?|fixtures|vendor|third[-_]party|templates?|scripts|tools|bench(marks?)?)$/i;
/** Such a name needs no quoting in a command. */
const PLAIN_NAME = /^\w[\w.-]*$/;
const MANIFEST =
  /^([^/]+)\/(package\.json|pyproject\.toml|setup\.py|requirements\.txt|manage\.py|go\.mod|Cargo\.toml|pom\.xml|build\.gradle(\.kts)?)$/;
const MOST_PARTS = 4;

interface Sources extends ProjectFiles {
  env: NodeJS.ProcessEnv;
  /** Whether the programs of a built-in service are installed. */
  hasService(name: string): boolean;
}

/** Folders such as `backend` and `frontend`, which have a manifest of their own. */
function listParts(all: readonly string[]): string[] {
  const names = all.flatMap((path) => MANIFEST.exec(path)?.[1] ?? []);
  const parts = [...new Set(names)].filter((name) => PLAIN_NAME.test(name) && !NOT_A_PART.test(name));
  // Many are a collection of projects, and no run should check them all.
  return parts.length <= MOST_PARTS ? parts : [];
}

function fromRoot(part: string, { checks, writingChecks, start, setup }: Findings): Findings {
  const inPart = (command: string): string => `cd ${part} && ${command}`;
  return {
    checks: checks.map(inPart),
    writingChecks: writingChecks?.map(inPart),
    paths: [`${part}/**`],
    start: start && inPart(start),
    setup: setup && {
      ...setup,
      command: `(${inPart(setup.command)})`,
      inputs: setup.inputs.map((glob) => (glob.startsWith("../") ? glob.slice("../".length) : `${part}/${glob}`)),
    },
  };
}

/** A toolchain's checks at the root are taken to cover its parts. Its setup there does too. */
async function detectToolchain(detect: Detector, root: Folder, parts: Map<string, Folder>): Promise<Findings[]> {
  const atRoot = await detect(root);
  if (atRoot?.checks.length) return [atRoot];
  const found = atRoot ? [atRoot] : [];
  for (const [name, folder] of parts) {
    const inPart = await detect(folder);
    if (inPart) found.push({ ...fromRoot(name, inPart), ...(atRoot?.setup && { setup: undefined }) });
  }
  return found;
}

/** No copy has the user's ignored folders, so the tests and the app get empty ones. */
function withFolders(folders: string[], findings: Findings): Findings {
  if (folders.length === 0) return findings;
  const making = `mkdir -p ${folders.join(" ")}`;
  const toCheck = (command: string): string => (/test\b/.test(command) ? afterStep(making, command) : command);
  const { checks, writingChecks, start } = findings;
  return {
    ...findings,
    checks: checks.map(toCheck),
    writingChecks: writingChecks?.map(toCheck),
    start: start && afterStep(making, start),
  };
}

function describeChecks({ checks, writingChecks = [], paths }: Findings): CheckSpec[] {
  return checks.map((command) => ({ command, paths, independent: !writingChecks.includes(command) }));
}

async function listPrograms(env: NodeJS.ProcessEnv): Promise<string[]> {
  const paths = await Promise.all(PROGRAMS.map((name) => which(name, { path: env.PATH ?? env.Path, nothrow: true })));
  return PROGRAMS.filter((_, at) => paths[at]);
}

/** Reads the project's files. It runs nothing. */
export async function detectRecipe(sources: Sources): Promise<Recipe> {
  const { prefix = "" } = sources;
  const programs = await listPrograms(sources.env);
  const openFolder = await openFolders(sources, programs);
  const { names: serviceNames, env } = await findServices(openFolder(prefix));
  const services = serviceNames.filter(sources.hasService).flatMap((name) => ServiceSpec.safeParse(name).data ?? []);
  const database = serviceNames.filter(sources.hasService).findLast((name) => name !== "redis");
  const root = openFolder(prefix, database);
  const parts = new Map(listParts(root.files).map((name) => [name, openFolder(`${prefix}${name}/`, database)]));
  const [byToolchain, byMake, ciJobs] = await Promise.all([
    Promise.all(DETECTORS.map((detect) => detectToolchain(detect, root, parts))),
    detectMake(root),
    readCiJobs(root.parents.at(-1) ?? root),
  ]);
  const testFolders = root.parents.length === 0 ? listTestFolders(ciJobs) : [];
  const findings = byToolchain.flat().map((found) => withFolders(testFolders, found));
  const checks = findings.flatMap((found) => found.checks);
  const setups = findings.flatMap((found) => found.setup ?? []);
  const setup = setups.map(({ command }) => command).join(" && ") || undefined;
  return {
    setup,
    setup_inputs: setup === undefined ? undefined : setups.flatMap(({ inputs }) => inputs),
    setup_done: setups.every(({ isDone }) => isDone) ? setup : undefined,
    checks: checks.length > 0 ? checks : byMake && withFolders(testFolders, byMake).checks,
    checkSpecs: findings.flatMap(describeChecks),
    services: services.length > 0 ? services : undefined,
    env: services.includes("postgres") ? env : undefined,
    missingServices: serviceNames.filter((name) => !services.some((service) => service === name)),
    starts: findings.flatMap(({ start }) => start ?? []),
    ciCommands: listCiCommands(ciJobs),
    programs,
  };
}
