import { load } from "js-yaml";
import * as z from "zod";
import type { Folder } from "./recipe";

// What a project's GitHub workflows run.

export const WORKFLOW = /^\.github\/workflows\/[^/]+\.ya?ml$/;
const CHECKING_WORKFLOW = /(ci|test|build|lint|check|main)[^/]*$/i;
const MOST_WORKFLOWS = 12;
const MOST_COMMANDS = 20;
const COMMAND_CHARACTERS = 160;
const RUNS_TESTS = /\b(test|pytest|unittest|jest|vitest)\b(?![-/])/;
/** It lies inside the project, and needs no quotes. */
const PLAIN_PATH = /^(\.\/)?\w[\w-]*(\/\w[\w-]*)*\/?$/;

const InFolder = z.object({ "working-directory": z.string().optional() });
const Defaults = z.object({ run: InFolder }).optional().catch(undefined);
const Step = InFolder.extend({ run: z.string().optional() }).catch({});
const Job = z.object({ defaults: Defaults, steps: z.array(Step).default([]) });
const Workflow = z.object({ defaults: Defaults, jobs: z.record(z.string(), Job) });

interface CiStep {
  command: string;
  /** It runs at the top of the repository. */
  isAtTop: boolean;
}

/** The steps that run a command, in order. */
export type CiJob = CiStep[];

/** A workflow that cannot be parsed has nothing to tell, and is the CI's to complain of. */
function parseWorkflow(text: string): z.infer<typeof Workflow> {
  try {
    return Workflow.parse(load(text));
  } catch {
    return { jobs: {} };
  }
}

function listJobs(text: string): CiJob[] {
  const workflow = parseWorkflow(text);
  return Object.values(workflow.jobs).map(({ defaults, steps }) =>
    steps.flatMap((step) => {
      const command = step.run?.trim();
      if (!command) return [];
      const folders = [step, defaults?.run, workflow.defaults?.run].map((given) => given?.["working-directory"]);
      const folder = folders.find((given) => given !== undefined) ?? ".";
      return { command, isAtTop: /^\.\/?$/.test(folder) && !/\b(cd|pushd) /.test(command) };
    }),
  );
}

export async function readCiJobs({ files, read }: Folder): Promise<CiJob[]> {
  const workflows = files.filter((path) => WORKFLOW.test(path) && CHECKING_WORKFLOW.test(path));
  return (await Promise.all(workflows.slice(0, MOST_WORKFLOWS).map(read))).flatMap(listJobs);
}

export function listCiCommands(jobs: CiJob[]): string[] {
  const commands = jobs.flat().map(({ command }) => command);
  const short = commands.filter((command) => command.length <= COMMAND_CHARACTERS && !command.includes("\n"));
  return [...new Set(short)].slice(0, MOST_COMMANDS);
}

function listFoldersBeforeTests(job: CiJob): string[] {
  const before: string[] = [];
  const pending: string[] = [];
  for (const { command, isAtTop } of job) {
    for (const line of command.replace(/(^|\s)#.*/g, "\n").split(/\n|&&/)) {
      const [program, ...words] = line.trim().split(/\s+/);
      const isPlain = program === "mkdir" && isAtTop && !/[;|<>]| -[^p]/.test(line);
      if (isPlain) pending.push(...words.filter((word) => PLAIN_PATH.test(word)));
      if (program !== "mkdir" && RUNS_TESTS.test(line)) before.push(...pending.splice(0));
    }
  }
  return before;
}

/** The folders that CI makes before its tests, such as one for a database's file. Git keeps none that is empty. */
export function listTestFolders(jobs: CiJob[]): string[] {
  return [...new Set(jobs.flatMap(listFoldersBeforeTests))];
}
