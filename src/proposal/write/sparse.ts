import { gitIn, NO_FETCHING, records, withoutGitVariables } from "../../workspace/git/git";

/** More paths than this might not fit on a Windows command line. */
const MAX_ARGUMENTS = 100;

/** Those of the paths that the user's git tracks but leaves out of the folder, as a sparse checkout does. */
export async function findSparsePaths(
  folder: string,
  env: NodeJS.ProcessEnv,
  paths: readonly string[],
): Promise<Set<string>> {
  if (paths.length === 0) return new Set();
  const git = gitIn(folder, { ...withoutGitVariables(env), GIT_OPTIONAL_LOCKS: "0", ...NO_FETCHING });
  const only = paths.length > MAX_ARGUMENTS ? [] : paths;
  // 128: the folder is in no repository.
  const entries = records(
    await git(["--literal-pathspecs", "ls-files", "-z", "-t", "--", ...only], { answers: [128] }),
  );
  const skipped = new Set(entries.filter((entry) => entry.startsWith("S ")).map((entry) => entry.slice("S ".length)));
  return new Set(paths.filter((path) => skipped.has(path)));
}
