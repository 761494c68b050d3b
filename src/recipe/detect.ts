import { existsSync } from "node:fs";
import { join } from "node:path";
import which from "which";
import { Refusal } from "../run/errors";
import { type CheckSpec, ServiceSpec } from "../run/schema/config";
import { decode } from "../text/encoding";
import type { Files } from "../workspace/workspace";
import { detectCargo, detectGo, detectGradle, detectMake, detectMaven } from "./compiled";
import { findCiCommands, findServices } from "./infrastructure";
import { detectNode } from "./node";
import { detectPython } from "./python";
import type { Detector, Findings, Folder, Recipe } from "./recipe";

const DETECTORS: Detector[] = [detectNode, detectPython, detectGo, detectCargo, detectMaven, detectGradle];
const PROGRAMS = "node npm pnpm yarn bun corepack python3 python uv poetry go cargo java mvn gradle make".split(" ");
/** A manifest in one of these is not the project's own. */
const NOT_A_PART =
  /^(examples?|samples?|docs?|tests?|fixtures|vendor|third[-_]party|templates?|scripts|tools|bench(marks?)?)$/i;
/** Such a name needs no quoting in a command. */
const PLAIN_NAME = /^\w[\w.-]*$/;
const MANIFEST =
  /^([^/]+)\/(package\.json|pyproject\.toml|requirements\.txt|manage\.py|go\.mod|Cargo\.toml|pom\.xml|build\.gradle(\.kts)?)$/;
const MOST_PARTS = 4;

interface Sources {
  root: string;
  files: Files;
  env: NodeJS.ProcessEnv;
  /** Whether the programs of a built-in service are installed. */
  hasService(name: string): boolean;
}

async function readText(files: Files, path: string): Promise<string> {
  try {
    return decode(await files.read(path)) ?? "";
  } catch (error) {
    if (error instanceof Refusal) return "";
    throw error;
  }
}

function openFolder({ root, files }: Sources, all: readonly string[], programs: string[], prefix: string): Folder {
  const own = all.flatMap((path) => (path.startsWith(prefix) ? [path.slice(prefix.length)] : []));
  return {
    files: own,
    read: async (path) => (own.includes(path) ? readText(files, prefix + path) : ""),
    hasInstalled: (path) => existsSync(join(root, prefix, path)),
    hasProgram: (name) => programs.includes(name),
  };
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
      inputs: setup.inputs.map((glob) => `${part}/${glob}`),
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

function describeChecks({ checks, writingChecks = [], paths }: Findings): CheckSpec[] {
  return checks.map((command) => ({ command, paths, independent: !writingChecks.includes(command) }));
}

async function listPrograms(env: NodeJS.ProcessEnv): Promise<string[]> {
  const paths = await Promise.all(PROGRAMS.map((name) => which(name, { path: env.PATH ?? env.Path, nothrow: true })));
  return PROGRAMS.filter((_, at) => paths[at]);
}

/** Reads the project's files. It runs nothing. */
export async function detectRecipe(sources: Sources): Promise<Recipe> {
  const [all, programs] = await Promise.all([sources.files.list({}), listPrograms(sources.env)]);
  const root = openFolder(sources, all, programs, "");
  const parts = new Map(listParts(all).map((name) => [name, openFolder(sources, all, programs, `${name}/`)]));
  const [byToolchain, byMake, serviceNames, ciCommands] = await Promise.all([
    Promise.all(DETECTORS.map((detect) => detectToolchain(detect, root, parts))),
    detectMake(root),
    findServices(root),
    findCiCommands(root),
  ]);
  const findings = byToolchain.flat();
  const checks = findings.flatMap((found) => found.checks);
  const setups = findings.flatMap((found) => found.setup ?? []);
  const setup = setups.map(({ command }) => command).join(" && ") || undefined;
  const services = serviceNames.filter(sources.hasService).flatMap((name) => ServiceSpec.safeParse(name).data ?? []);
  return {
    setup,
    setup_inputs: setup === undefined ? undefined : setups.flatMap(({ inputs }) => inputs),
    setup_done: setups.every(({ isDone }) => isDone) ? setup : undefined,
    checks: checks.length > 0 ? checks : byMake?.checks,
    checkSpecs: findings.flatMap(describeChecks),
    services: services.length > 0 ? services : undefined,
    missingServices: serviceNames.filter((name) => !services.some((service) => service === name)),
    starts: findings.flatMap(({ start }) => start ?? []),
    ciCommands,
    programs,
  };
}
