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

/** The names of the services that the project runs as images, or has an address for. */
export async function findServices({ files, read }: Folder): Promise<string[]> {
  const paths = files.filter((path) => DESCRIBES_SERVICES.test(path) || WORKFLOW.test(path)).slice(0, MOST_FILES);
  const text = (await Promise.all(paths.map(read))).map(withoutComments).join("\n");
  return SERVICES.filter(({ images, scheme }) =>
    new RegExp(`image:\\s*["']?([\\w.-]+/)*(${images})([:"'\\s]|$)|=\\s*["']?(${scheme})(\\+\\w+)?://`, "im").test(
      text,
    ),
  ).map(({ name }) => name);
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
