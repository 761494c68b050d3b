import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { toRepositoryPath } from "../../run/package-paths";
import { decode } from "../../text/encoding";
import { listParents } from "../../workspace/paths";
import type { ProposalContext } from "../apply-context";
import { findPackageManager, PACKAGE_MANAGERS } from "../diff/generated";
import type { FileAtPath } from "../diff/renames";
import type { NextStep } from "../proposal";
import { isMigration } from "../risks/migrations";
import { computeStatus } from "../status/status";
import { planEarlierSteps } from "../versions";
import { planSteps, type Step } from "../write/steps";
import { inspectPath, readUserFiles } from "../write/user-files";

const DEPENDENCY_FIELDS = ["dependencies", "devDependencies", "optionalDependencies", "require", "require-dev"];
/** For a project with no lockfile. */
const PLAIN_INSTALLS: Record<string, string> = {
  "package.json": "npm install",
  "composer.json": "composer install",
  Gemfile: "bundle install",
  "pyproject.toml": "pip install -e .",
};
const REQUIREMENTS = /^requirements[\w.-]*\.txt$/;
/** A file that shows which tool runs a project's migrations. */
const MIGRATION_TOOLS: Record<string, string> = {
  "manage.py": "python manage.py migrate",
  "alembic.ini": "alembic upgrade head",
  "bin/rails": "bin/rails db:migrate",
  artisan: "php artisan migrate",
  "mix.exs": "mix ecto.migrate",
  "prisma/schema.prisma": "npx prisma migrate deploy",
  "drizzle.config.ts": "npx drizzle-kit migrate",
  "knexfile.js": "npx knex migrate:latest",
};
const MIGRATION_SCRIPT = /^(db:)?migrate(:(up|latest|deploy))?$/;
const ENV_EXAMPLE = /^\.?env[.-](example|sample|template|dist)$/;

const readText = (file: FileAtPath | null): string => (file && decode(file.content.bytes)) ?? "";

function readUserText(context: ProposalContext, path: string): string {
  const { content } = inspectPath(context, path);
  return readText(content && { path, content });
}

/** A manifest that does not parse has no fields. */
function parseManifest(text: string): Record<string, object | undefined> {
  try {
    return Object(JSON.parse(text));
  } catch {
    return {};
  }
}

/** From the file's own folder out to the project's, or its monorepo's. */
function listFoldersAround({ prefix }: ProposalContext, path: string): string[] {
  const folders = ["", ...listParents(toRepositoryPath(prefix, path))].reverse();
  return folders.map((folder) => posix.relative(`/${prefix}`, `/${folder}`) || ".");
}

function changesDependencies({ path, from, to }: Step): boolean {
  const [before, after] = [readText(from), readText(to)];
  if (path.endsWith(".json")) {
    const [old, next] = [parseManifest(before), parseManifest(after)];
    return DEPENDENCY_FIELDS.some((field) => !isDeepStrictEqual(old[field], next[field]));
  }
  // Elsewhere, a new line that names a package or a version.
  const known = new Set(before.split("\n"));
  return after
    .split("\n")
    .some((line) => !known.has(line) && /^\s*(gem |"|dependencies\b)|[<>~^=]=?\s*"?[\^~]?\d/.test(line));
}

function findInstall(context: ProposalContext, step: Step): NextStep["run"] {
  const name = posix.basename(step.path);
  const folder = posix.dirname(step.path);
  const locked = findPackageManager(step.path);
  if (locked) return { command: locked.install, folder };
  if (REQUIREMENTS.test(name)) return { command: `pip install -r ${name}`, folder };
  const managers = PACKAGE_MANAGERS.filter(({ manifest }) => manifest === name);
  if (managers.length === 0 || !changesDependencies(step)) return undefined;
  for (const around of listFoldersAround(context, step.path)) {
    const manager = managers.find(({ lockfile }) => existsSync(join(context.folder, around, lockfile)));
    if (manager) return { command: manager.install, folder: around };
  }
  const command = PLAIN_INSTALLS[name];
  return command ? { command, folder } : undefined;
}

function findMigrationCommand(context: ProposalContext, path: string): NextStep["run"] {
  for (const folder of listFoldersAround(context, path)) {
    const { scripts = {} } = parseManifest(readUserText(context, posix.join(folder, "package.json")));
    const script = Object.keys(Object(scripts)).find((name) => MIGRATION_SCRIPT.test(name));
    if (script) return { command: `npm run ${script}`, folder };
    const tool = Object.entries(MIGRATION_TOOLS).find(([file]) => existsSync(join(context.folder, folder, file)));
    if (tool) return { command: tool[1], folder };
  }
  return undefined;
}

function listVariables(text: string): string[] {
  return Array.from(text.matchAll(/^[ \t]*(?:export[ \t]+)?([A-Za-z_]\w*)[ \t]*=/gm), ([, name = ""]) => name);
}

function findNextStep(context: ProposalContext, step: Step): NextStep | undefined {
  const { path, from, to } = step;
  if (!to || !mayNeedStep(path)) return undefined;
  const install = findInstall(context, step);
  if (install) return { kind: "install", text: "Install packages", path, run: install };
  if (!from && isMigration(path)) {
    const run = findMigrationCommand(context, path);
    return { kind: "migrate", text: run ? "Migrate your database" : `Migrate your database with ${path}`, path, run };
  }
  if (!ENV_EXAMPLE.test(posix.basename(path))) return undefined;
  const own = [".env", ".env.local"].map((name) => readUserText(context, posix.join(posix.dirname(path), name)));
  const known = new Set([readText(from), ...own].flatMap(listVariables));
  const names = listVariables(readText(to)).filter((name) => !known.has(name) && context.env[name] === undefined);
  return names.length > 0 ? { kind: "set_variable", text: `Set ${names.join(", ")}`, path } : undefined;
}

function mayNeedStep(path: string): boolean {
  const name = posix.basename(path);
  const isPackageFile = PACKAGE_MANAGERS.some(({ lockfile, manifest }) => name === lockfile || name === manifest);
  return isPackageFile || REQUIREMENTS.test(name) || ENV_EXAMPLE.test(name) || isMigration(path);
}

/** What the accepted hunks leave for the user to do, in the order in which to do it. */
export async function listNextSteps(context: ProposalContext): Promise<NextStep[]> {
  const status = await computeStatus(context.objects, context.state, (paths, expected) =>
    readUserFiles(context, paths.filter(mayNeedStep), expected),
  );
  if (!status) return [];
  const accepted = await planSteps(status.changes, new Set(), status.accepted);
  const steps = [...(await planEarlierSteps(context.objects, status)), ...status.earlySteps, ...accepted];
  const found = steps.flatMap((step) => findNextStep(context, step) ?? []);
  const distinct = [...new Map(found.map((step) => [JSON.stringify(step.run ?? step.text), step])).values()];
  return ["install", "set_variable", "migrate"].flatMap((kind) => distinct.filter((step) => step.kind === kind));
}
