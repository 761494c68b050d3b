import { withoutGitVariables } from "./git";

/** Git on the user's own repository, under their settings. Gives its output without the last line break. */
export type Repository = (args: string[], input?: string) => Promise<string>;

/** These say who commits and where git is, and aim it at no other repository. */
const USERS_OWN = /^GIT_(AUTHOR_|COMMITTER_|CEILING_|EXEC_PATH$)/i;
const CONFIG = ["core.fsmonitor", "core.quotePath", "core.splitIndex", "core.sparseCheckout"];

/** `own` are variables to add. With `patienceMs`, git is ended once it has been silent for that long. */
export function repositoryAt(
  folder: string,
  userEnv: NodeJS.ProcessEnv,
  { own, patienceMs }: { own?: NodeJS.ProcessEnv; patienceMs?: number } = {},
): Repository {
  const env = { ...withoutGitVariables(userEnv, USERS_OWN), ...own };
  return async (args, input) => {
    const { simpleGit } = await import("simple-git");
    const git = simpleGit({
      baseDir: folder,
      config: CONFIG.map((name) => `${name}=false`),
      allowConfig: CONFIG,
      allowEnvironment: Object.keys(env),
      input: () => (input === undefined ? undefined : Buffer.from(input)),
      ...(patienceMs && { timeout: { block: patienceMs } }),
    });
    return (await git.env(env).raw(args)).replace(/\n$/, "");
  };
}
