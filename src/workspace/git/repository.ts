import { GitError, gitIn, withoutGitVariables } from "./git";

/**
 * Git on the user's own repository, under their settings. Gives its output without the last line break.
 * Where git answers "no" by its exit code alone, as with `--quiet`, the output is empty.
 */
export type Repository = (args: string[], input?: string) => Promise<string>;

/** These say who commits and where git is, and aim it at no other repository. */
const USERS_OWN = /^GIT_(AUTHOR_|COMMITTER_|CEILING_|EXEC_PATH$)/i;
const SETTINGS = ["-c", "core.quotePath=false", "-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"];

/** `own` are variables to add. */
export function repositoryAt(
  folder: string,
  userEnv: NodeJS.ProcessEnv,
  { own, timeoutMs }: { own?: NodeJS.ProcessEnv; timeoutMs?: number } = {},
): Repository {
  const git = gitIn(folder, { ...withoutGitVariables(userEnv, USERS_OWN), ...own });
  return async (args, input) => {
    const signal = timeoutMs === undefined ? undefined : AbortSignal.timeout(timeoutMs);
    try {
      const output = await git([...SETTINGS, ...args], { input, signal });
      return output.toString().replace(/\n$/, "");
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      if (error.exit === 1 && error.stderr === "") return "";
      throw new Error(error.stderr, { cause: error });
    }
  };
}
