import type { CheckSpec } from "../run/schema/config";
import type { Commands } from "../run/schema/plan";

/** How a project is set up, checked and started, as far as its own files say. */
export interface Recipe extends Commands {
  /** Which of its checks are independent, and which files they concern. */
  checkSpecs: CheckSpec[];
  /** Services that the project names, but whose programs are not installed. */
  missingServices: string[];
  /** Commands that start the app. */
  starts: string[];
  /** What its CI runs, for the planner to compare. */
  ciCommands: string[];
  /** The setup and checks of the last run whose checks passed, as JSON. */
  lastWorking?: string;
  /** The toolchains that are on PATH. */
  programs: string[];
}

/** One folder of the project. Paths are relative to it. */
export interface Folder {
  /** The way to it from the top of the project or its monorepo: empty, or ending in `/`. */
  prefix: string;
  /** The folders above it, nearest first. */
  parents: Folder[];
  /** The built-in database that commands will have, if any. */
  database?: string;
  /** Every file below it that git does not ignore. */
  files: readonly string[];
  /** Empty if the file is missing or is not text. */
  read(path: string): Promise<string>;
  /** Whether the user has this ignored file or folder, such as `node_modules`. */
  hasInstalled(path: string): boolean;
  hasProgram(name: string): boolean;
}

/** What one toolchain's files say of one folder. */
export interface Findings {
  checks: string[];
  /** Those of the checks that may write what another reads. The rest can run side by side. */
  writingChecks?: string[];
  /** The files that the checks concern. By default, all. */
  paths?: string[];
  start?: string;
  setup?: { command: string; inputs: string[]; isDone: boolean };
}

/** Each task and each check starts with an empty database and no ignored folders, so a command may need a step first. */
export function afterStep(step: string | undefined, command: string): string {
  return step ? `${step} && ${command}` : command;
}

export type Detector = (folder: Folder) => Promise<Findings | undefined>;
