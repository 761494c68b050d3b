import { load } from "js-yaml";
import * as z from "zod";
import type { Folder } from "./recipe";

// What a project's compose files, dev container, CI and example settings say that it needs and runs.

const WORKFLOW = /^\.github\/workflows\/[^/]+\.ya?ml$/;
const DESCRIBES_SERVICES =
  /^([^/]+\/)?((docker-)?compose(\.\w+)?\.ya?ml|\.env\.(example|sample|template))$|^\.gitlab-ci\.yml$/;
const MOST_FILES = 12;
const MOST_CI_COMMANDS = 20;
const CI_COMMAND_CHARACTERS = 160;

const SERVICES = [
  { name: "postgres", images: "postgres(ql)?|postgis|pgvector|timescaledb", scheme: "postgres(ql)?" },
  { name: "mysql", images: "mysql|mariadb", scheme: "mysql2?|mariadb" },
  { name: "redis", images: "redis|valkey", scheme: "rediss?" },
];

const Workflow = z.object({
  jobs: z.record(
    z.string(),
    z.object({ steps: z.array(z.object({ run: z.string().optional() }).catch({})).default([]) }),
  ),
});

function withoutComments(text: string): string {
  return text.replace(/^\s*#.*$/gm, "");
}

async function readDescriptions(folder: Folder): Promise<string> {
  const isDescription = (path: string): boolean => DESCRIBES_SERVICES.test(path) || WORKFLOW.test(path);
  // A project may have dozens of workflows, which must not crowd out the rest.
  const choose = (paths: string[]): string[] =>
    paths.sort((a, b) => Number(WORKFLOW.test(a)) - Number(WORKFLOW.test(b))).slice(0, MOST_FILES);
  const own = choose(folder.files.filter(isDescription)).map(folder.read);
  // Above a package, what lies in a plain folder is another package's.
  const isShared = (path: string): boolean => isDescription(path) && /^[^/]+$|^(\.|docker\/|infra\/)/.test(path);
  const above = folder.parents.flatMap(({ files, read }) => choose(files.filter(isShared)).map(read));
  return (await Promise.all([...own, ...above])).map(withoutComments).join("\n");
}

/** The names that the project gives PostgreSQL's image, which its code may have written out too. */
function findPostgresNames(text: string): Record<string, string> | undefined {
  const entries = ["POSTGRES_USER", "POSTGRES_DB"].flatMap((name) => {
    const setting = new RegExp(String.raw`\b${name}\s*[:=] *["']?(?:\$\{\w+:?-)?(\w[\w-]*)\}?["']?\s*$`, "m");
    const [, value = "postgres"] = setting.exec(text) ?? [];
    return value === "postgres" ? [] : [[name, value]];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** The services that the project runs as images, or has an address for, and the variables that set them up. */
export async function findServices(folder: Folder): Promise<{ names: string[]; env?: Record<string, string> }> {
  const text = await readDescriptions(folder);
  const schemas = await Promise.all(folder.files.filter((path) => path.endsWith("schema.prisma")).map(folder.read));
  const isNamed = ({ images, scheme }: (typeof SERVICES)[number]): boolean => {
    const asImage = String.raw`image:\s*["']?([\w.-]+/)*(${images})([:"'\s]|$)`;
    const asAddress = String.raw`=\s*["']?(${scheme})(\+\w+)?://`;
    const asProvider = new RegExp(String.raw`^\s*provider\s*=\s*"(${scheme})"`, "m");
    return new RegExp(`${asImage}|${asAddress}`, "im").test(text) || schemas.some((schema) => asProvider.test(schema));
  };
  return { names: SERVICES.filter(isNamed).map(({ name }) => name), env: findPostgresNames(text) };
}

/** A workflow that cannot be parsed has nothing to tell, and is the CI's to complain of. */
function listSteps(text: string): string[] {
  try {
    const jobs = Object.values(Workflow.parse(load(text)).jobs);
    return jobs.flatMap(({ steps }) => steps.flatMap(({ run }) => run?.trim() ?? []));
  } catch {
    return [];
  }
}

export async function findCiCommands({ files, read }: Folder): Promise<string[]> {
  const workflows = files.filter(
    (path) => WORKFLOW.test(path) && /ci|test|build|lint|check|main/i.test(path.split("/").at(-1) ?? ""),
  );
  const steps = (await Promise.all(workflows.slice(0, MOST_FILES).map(read))).flatMap(listSteps);
  const short = steps.filter((step) => step.length <= CI_COMMAND_CHARACTERS && !step.includes("\n"));
  return [...new Set(short)].slice(0, MOST_CI_COMMANDS);
}
