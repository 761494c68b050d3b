import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { errorMessage, UserError } from "../../run/errors";
import { toRepositoryPath } from "../../run/package-paths";
import type { StoredFile } from "../../run/schema/revision";
import { listSome } from "../../run/views/choice-text";
import { asRecords } from "../../workspace/git/git";
import { type Repository, repositoryAt } from "../../workspace/git/repository";
import { listParents } from "../../workspace/paths";
import type { ProposalContext } from "../apply-context";
import { readStatus } from "../status/status";
import { planChosenSteps, planEarlierSteps } from "../versions";
import { findSparsePaths } from "../write/sparse";
import { listPaths, type Step } from "../write/steps";
import { writeUserFile } from "../write/user-files";
import { planWrites } from "../write/write-plan";
import { detectCommitStyle } from "./commit-style";
import { planCommits } from "./commits";

const SUBMODULE = "160000";

/** Words git's failures for the user. */
function withUserErrors(git: Repository): Repository {
  return (args, input) =>
    git(args, input).catch((error: unknown) => {
      throw new UserError(`No branch was made, because git ${args[0]} failed: ${errorMessage(error).trim()}`);
    });
}

async function readIndex(git: Repository): Promise<Map<string, StoredFile>> {
  const entries = (await git(["ls-files", "--stage", "-z"])).matchAll(/(\d+) (\w+) \d\t([^\0]+)/g);
  return new Map(Array.from(entries, ([, mode = "", blob = "", path = ""]) => [path, { mode, blob }]));
}

function refuse(message: string): () => never {
  return () => {
    throw new UserError(message);
  };
}

async function validateNewBranch(git: Repository, name: string): Promise<void> {
  const invalid = refuse(`"${name}" is not a valid name for a branch. Choose one such as add-tags.`);
  // Git expands names such as @{-1}, and would take a leading dash for an option.
  if (name.startsWith("-") || (await git(["check-ref-format", "--branch", name]).catch(invalid)) !== name) invalid();
  const ref = `refs/heads/${name}`;
  const [existing, current] = await Promise.all([
    git(["rev-parse", "--quiet", "--verify", ref]),
    git(["symbolic-ref", "--quiet", "HEAD"]),
  ]);
  if (existing || current === ref) throw new UserError(`The branch ${name} exists already. Choose another name.`);
  await git(["var", "GIT_AUTHOR_IDENT"]).catch(
    refuse("Git does not know who you are. Set user.name and user.email with git config, then try again."),
  );
}

/** The agents never saw such a file, so what they wrote in its place would replace it whole. */
async function refuseSparsePaths({ folder, env }: ProposalContext, steps: Step[]): Promise<void> {
  const created = listPaths(steps.filter(({ from }) => !from?.content));
  const sparse = await findSparsePaths(folder, env, created);
  if (sparse.size > 0)
    throw new UserError(
      `The proposal adds ${listSome([...sparse])}, which git tracks already but your sparse checkout leaves out. ` +
        "Add the folder with git sparse-checkout add and ask for a revision, or reject that change.",
    );
}

/**
 * Checks out the files that the steps concern, lays the steps over them and has git read them back, so that the
 * repository's own conversions and filters apply. Gives the new index entries, by the path in the project folder.
 */
async function stage(
  git: Repository,
  tree: string,
  prefix: string,
  steps: Step[],
): Promise<Map<string, StoredFile | null>> {
  const committed = await readIndex(git);
  const paths = new Set(listPaths(steps).map((path) => toRepositoryPath(prefix, path)));
  const folders = new Set([...paths].flatMap(listParents));
  const submodule = [...folders].find((folder) => committed.get(folder)?.mode === SUBMODULE);
  if (submodule)
    throw new UserError(
      `The proposal changes the submodule ${submodule}, which a branch here cannot hold. Apply it instead.`,
    );
  const concerned = [...committed.keys()].filter(
    (path) => paths.has(path) || folders.has(path) || listParents(path).some((folder) => paths.has(folder)),
  );
  await git(["checkout-index", "-z", "--stdin"], asRecords(concerned));

  const folder = join(tree, prefix);
  await mkdir(folder, { recursive: true });
  const { files, found, conflicts } = await planWrites({ folder, prefix }, steps);
  if (conflicts.length > 0)
    throw new UserError(
      `The changes to ${[...new Set(conflicts.map(({ path }) => path))].join(", ")} cannot be separated from work that is ` +
        "not in your last commit, or no longer fit it. Commit that work first, or apply the proposal instead.",
    );
  const staging = [...files].flatMap(([path, content]) => (content ? [path] : []));
  for (const [path, content] of files) if (!content) await rm(join(folder, path));
  for (const path of staging) {
    await rm(join(folder, path), { recursive: true, force: true });
    await writeUserFile(folder, path, files.get(path) ?? null);
  }
  await git(
    ["update-index", "--add", "--replace", "-z", "--stdin"],
    asRecords(staging.map((path) => toRepositoryPath(prefix, path))),
  );
  const staged = await readIndex(git);
  const entries = new Map<string, StoredFile | null>();
  for (const [path, content] of files) {
    const old = committed.get(toRepositoryPath(prefix, path));
    const blob = staged.get(toRepositoryPath(prefix, path))?.blob;
    // A file system may not keep the mode that was checked out.
    const mode = old && content?.mode === found.get(path)?.content?.mode ? old.mode : content?.mode;
    if (!content || !blob || !mode) entries.set(path, null);
    else if (old?.blob !== blob || old.mode !== mode) entries.set(path, { blob, mode });
  }
  return entries;
}

/** Commits the chosen state to a new branch off HEAD. The work tree, the index and the other refs stay as they are. */
export async function commitToBranch(context: ProposalContext, name: string): Promise<{ commits: number }> {
  const { folder, env, objects, state } = context;
  const status = await readStatus(context);
  if (!status) throw new UserError("This run has proposed no changes, so there is nothing to commit.");
  const repository = withUserErrors(repositoryAt(folder, env));
  const [gitDir, prefix] = await Promise.all([
    repository(["rev-parse", "--absolute-git-dir"]),
    repository(["rev-parse", "--show-prefix"]),
  ]).catch(
    refuse("This folder is not in a git repository that git will open. Run git init, or apply the proposal instead."),
  );
  await validateNewBranch(repository, name);
  let parent = await repository(["rev-parse", "--quiet", "--verify", "HEAD"]);
  const steps = [...(await planEarlierSteps(objects, status)), ...(await planChosenSteps(status))];
  await refuseSparsePaths(context, steps);
  const subjects =
    parent && (await repository(["log", "--no-merges", "--no-show-signature", "--max-count=30", "--format=%s"]));
  const style = detectCommitStyle(subjects.split("\n").filter(Boolean));
  // Unlike `git commit`, `commit-tree` signs only when it is told to.
  const signs = await repository(["config", "--type=bool", "--default=false", "commit.gpgSign"]);

  const scratch = await mkdtemp(join(tmpdir(), "crewboard-"));
  try {
    const tree = join(scratch, "tree");
    await mkdir(tree);
    const own = { GIT_DIR: gitDir, GIT_WORK_TREE: tree, GIT_INDEX_FILE: join(scratch, "index") };
    const git = withUserErrors(repositoryAt(tree, env, { own }));
    const reset = ["read-tree", parent || "--empty"];
    await git(reset);
    const entries = await stage(git, tree, prefix, steps);
    if (entries.size === 0)
      throw new UserError("There is nothing to commit: every change is rejected, or is in your last commit already.");
    await git(reset);
    const commits = planCommits(state, steps, [...entries.keys()], style);
    for (const { message, paths } of commits) {
      const gone = paths.filter((path) => !entries.get(path));
      const kept = paths.filter((path) => entries.get(path));
      await git(
        ["update-index", "--force-remove", "-z", "--stdin"],
        asRecords(gone.map((path) => toRepositoryPath(prefix, path))),
      );
      const lines = kept.map(
        (path) => `${entries.get(path)?.mode} ${entries.get(path)?.blob}\t${toRepositoryPath(prefix, path)}`,
      );
      await git(["update-index", "-z", "--index-info"], asRecords(lines));
      const options = [...(parent ? ["-p", parent] : []), ...(signs === "true" ? ["-S"] : [])];
      parent = await repository(["commit-tree", ...options, await git(["write-tree"])], message);
    }
    await repository(["branch", "--no-track", name, parent]);
    return { commits: commits.length };
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
