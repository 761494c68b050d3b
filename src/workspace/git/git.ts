import { spawn } from "node:child_process";
import { hasCode } from "../../disk/error-code";
import { errorMessage, saysDiskIsFull, UserError } from "../../run/errors";

export interface GitOptions {
  input?: string | Uint8Array;
  env?: NodeJS.ProcessEnv;
  /** Exit codes besides 0 that are answers and not failures. */
  answers?: readonly number[];
  /** Ends git, which clears up after itself, and rejects once it has gone. */
  signal?: AbortSignal;
}

/** Git, bound to a folder and an environment. Gives its standard output. */
export type Git = (args: readonly string[], options?: GitOptions) => Promise<Buffer>;

/** `merge-tree --write-tree` came with this version. */
const OLDEST = { major: 2, minor: 38 };
const INSTALL = `install git ${OLDEST.major}.${OLDEST.minor} or later from https://git-scm.com/downloads`;

/** Keeps a partial clone from fetching what it lacks. Git 2.38 knows only the second variable. */
export const NO_FETCHING = { GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "none" };

/** Leaves out git's own variables, which inside a hook or an alias would aim every command at the user's index. */
export function withoutGitVariables(env: NodeJS.ProcessEnv, except?: RegExp): NodeJS.ProcessEnv {
  const kept = Object.entries(env).filter(
    ([name, value]) =>
      value !== undefined && (!/^GIT_(?!CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)$)/i.test(name) || except?.test(name)),
  );
  return { ...Object.fromEntries(kept), LC_ALL: "C" };
}

export class GitError extends Error {
  constructor(
    args: readonly string[],
    readonly exit: number | null,
    readonly stderr: string,
  ) {
    super(`git ${args.join(" ").slice(0, 200)} failed: ${stderr}`);
  }
}

function toError(args: readonly string[], exit: number | null, stderr: string): Error {
  if (saysDiskIsFull(stderr))
    return new UserError(
      "The disk that holds Crewboard's data is full (no space left on device); free some space and resume.",
    );
  return new GitError(args, exit, stderr.trim());
}

export function gitIn(folder: string, env: NodeJS.ProcessEnv): Git {
  return (args, options = {}) =>
    new Promise((resolve, reject) => {
      const { signal } = options;
      signal?.throwIfAborted();
      const child = spawn("git", ["-C", folder, "-c", "core.fsmonitor=false", ...args], {
        env: { ...env, ...options.env },
        windowsHide: true,
      });
      const end = (): boolean => child.kill();
      signal?.addEventListener("abort", end);
      const chunks: Buffer[] = [];
      let stderr = "";
      child.on("error", (error) =>
        reject(hasCode(error, "ENOENT") ? new UserError(`Git was not found on PATH; ${INSTALL}.`) : error),
      );
      child.stdout.on("data", (chunk: Buffer) => chunks.push(chunk));
      child.stderr.on("data", (chunk: Buffer) => {
        stderr = (stderr + chunk).slice(-2000);
      });
      child.on("close", (exit) => {
        signal?.removeEventListener("abort", end);
        if (signal?.aborted) reject(signal.reason);
        else if (exit === 0 || (exit !== null && options.answers?.includes(exit))) resolve(Buffer.concat(chunks));
        else reject(toError(args, exit, stderr));
      });
      // If git stops reading, its exit code says why.
      child.stdin.on("error", () => {}).end(options.input);
    });
}

/** The records of output that was asked for with `-z`. */
export function records(output: Buffer): string[] {
  return output.toString().split("\0").slice(0, -1);
}

/** Input for `-z --stdin`. */
export function asRecords(paths: readonly string[]): string {
  return paths.map((path) => `${path}\0`).join("");
}

export function firstLine(output: Buffer): string {
  return output.toString().split("\n", 1)[0] ?? "";
}

/** What git says of the user's repository around a folder. Empty where there is none that it will open. */
export function revParse(folder: string, env: NodeJS.ProcessEnv, ...flags: string[]): Promise<string> {
  return gitIn(folder, withoutGitVariables(env))(["rev-parse", ...flags]).then(firstLine, () => "");
}

/** An ignore pattern that matches this one path. */
export function exactPattern(path: string): string {
  return `/${path.replace(/[\\*?[ ]/g, "\\$&")}`;
}

/** Says in one sentence that git is missing or too old, if it is. */
export async function gitProblem(env: NodeJS.ProcessEnv): Promise<string | undefined> {
  try {
    const version = firstLine(await gitIn(".", withoutGitVariables(env))(["version"]));
    const [major = 0, minor = 0] = version.match(/\d+/g)?.map(Number) ?? [];
    const isRecent = major > OLDEST.major || (major === OLDEST.major && minor >= OLDEST.minor);
    return isRecent ? undefined : `Git ${major}.${minor} is too old; ${INSTALL}.`;
  } catch (error) {
    if (error instanceof UserError) return error.message;
    return `Git does not run (${errorMessage(error).split("\n", 1)[0]}); ${INSTALL}.`;
  }
}
