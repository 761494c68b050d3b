import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { LIMITS } from "../../run/limits";
import { listWaysUp } from "../../run/package-paths";
import { GitError, gitIn, NO_FETCHING, records, withoutGitVariables } from "../git/git";
import { inside, realPath } from "../paths";
import { findRepository } from "../source/user-folder";

const MANIFESTS = [
  ..."package.json pnpm-workspace.yaml deno.json pyproject.toml setup.py requirements.txt go.mod go.work".split(" "),
  ..."Cargo.toml pom.xml build.gradle build.gradle.kts settings.gradle settings.gradle.kts".split(" "),
  ..."Gemfile composer.json mix.exs pubspec.yaml CMakeLists.txt MODULE.bazel Directory.Build.props".split(" "),
];

function hasManifest(folder: string): boolean {
  return MANIFESTS.some((name) => existsSync(join(folder, name)));
}

/** The prefix of a folder that is a package of the repository around it. Empty for a folder that stands alone. */
export async function findPackagePrefix(folder: string, env: NodeJS.ProcessEnv): Promise<string> {
  const top = findRepository(folder);
  if (top === undefined || top === folder) return "";
  // A repository of dotfiles holds all that the user has.
  if (inside(top, realPath(env.HOME ?? homedir())) !== undefined) return "";
  const prefix = `${inside(top, folder)}/`;
  if (![...listWaysUp(prefix), "."].some((way) => hasManifest(join(folder, way)))) return "";

  const git = gitIn(top, { ...withoutGitVariables(env), GIT_OPTIONAL_LOCKS: "0", ...NO_FETCHING });
  try {
    const [ignored, tracked] = await Promise.all([
      git(["check-ignore", `./${prefix}`], { answers: [1] }),
      git(["ls-files", "-z"]),
    ]);
    return ignored.length === 0 && records(tracked).length <= LIMITS.monorepoFiles ? prefix : "";
  } catch (error) {
    // Listing the folder tells the user what is wrong with a repository that git will not open.
    if (error instanceof GitError) return "";
    throw error;
  }
}
