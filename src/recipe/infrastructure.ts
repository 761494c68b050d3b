import type { Folder } from "./recipe";
import { WORKFLOW } from "./workflows";

// What a project's compose files, dev container, CI and example settings say that it needs.

const DESCRIBES_SERVICES =
  /^([^/]+\/)?((docker-)?compose(\.\w+)?\.ya?ml|\.env\.(example|sample|template))$|^\.gitlab-ci\.yml$/;
const MOST_FILES = 12;

const SERVICES = [
  { name: "postgres", images: "postgres(ql)?|postgis|pgvector|timescaledb", scheme: "postgres(ql)?" },
  { name: "mysql", images: "mysql|mariadb", scheme: "mysql2?|mariadb" },
  { name: "redis", images: "redis|valkey", scheme: "rediss?" },
];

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
