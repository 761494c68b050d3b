import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { UserError } from "../../run/errors";
import { fromRepositoryPath, isInRepository, listWaysUp, toRepositoryPath } from "../../run/package-paths";
import type { Version } from "../../run/schema/revision";
import { asRecords } from "../../workspace/git/git";
import { repositoryAt } from "../../workspace/git/repository";
import { isSecret, isSecretLikeFixture } from "../../workspace/guard/secrets";
import type { Snapshot } from "../../workspace/workspace";
import type { ProposalContext } from "../apply-context";
import { type Contents, storeContents } from "../content";
import { readUserFiles } from "../write/user-files";

const splitRecords = (output: string): string[] => output.split("\0").filter(Boolean);

/** Checks out some files of a commit in a scratch folder, so that the repository's conversions and filters apply. */
async function checkOut(
  { folder, env }: ProposalContext,
  commit: string,
  prefix: string,
  paths: string[],
): Promise<Contents> {
  const gitDir = await repositoryAt(folder, env)(["rev-parse", "--absolute-git-dir"]);
  const scratch = await mkdtemp(join(tmpdir(), "crewboard-"));
  try {
    const tree = join(scratch, "tree");
    await mkdir(join(tree, prefix), { recursive: true });
    const own = { GIT_DIR: gitDir, GIT_WORK_TREE: tree, GIT_INDEX_FILE: join(scratch, "index") };
    const git = repositoryAt(tree, env, { own });
    await git(["read-tree", commit]);
    const committed = new Set(splitRecords(await git(["ls-files", "-z"])));
    const wanted = paths.map((path) => toRepositoryPath(prefix, path)).filter((path) => committed.has(path));
    await git(["checkout-index", "-z", "--stdin"], asRecords(wanted));
    return await readUserFiles({ folder: join(tree, prefix), prefix }, paths);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** The project as a branch of the user's repository has it: a snapshot, with each file that differs there replaced. */
export async function readBranchVersion(
  context: ProposalContext,
  snapshot: Snapshot,
  branch: string,
): Promise<Version> {
  const { folder, env, objects, buffers } = context;
  const [wayToTop = "."] = listWaysUp(context.prefix);
  const git = repositoryAt(join(folder, wayToTop), env, { own: { GIT_OPTIONAL_LOCKS: "0" } });
  const resolve = (ref: string): Promise<string> => git(["rev-parse", "--quiet", "--verify", ref]).catch(() => "");
  const [commit, head] = await Promise.all([resolve(`refs/heads/${branch}`), resolve("HEAD")]);
  if (!commit) throw new UserError(`This repository has no branch ${branch}. Name one that git branch lists.`);
  const [aboveSnapshot, status, committed] = await Promise.all([
    git(["rev-parse", "--show-prefix"]),
    git(["status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=all", "--", "."]),
    git(
      head
        ? ["diff-tree", "-r", "-z", "--name-only", "--relative", "--ignore-submodules", head, commit]
        : ["ls-tree", "-r", "-z", "--name-only", commit],
    ),
  ]);
  const uncommitted = splitRecords(status).map((entry) => entry.slice("XY ".length + aboveSnapshot.length));
  const unsaved = [...((await buffers?.unsaved())?.keys() ?? [])].filter((path) =>
    isInRepository(context.prefix, path),
  );
  const leftOut = new Set([...snapshot.withheld, ...snapshot.oversized]);
  const changed = [...uncommitted, ...splitRecords(committed)].map((path) => fromRepositoryPath(context.prefix, path));
  const differing = new Set([...changed, ...unsaved]);
  const paths = [...differing].filter((path) => !leftOut.has(path) && (!isSecret(path) || isSecretLikeFixture(path)));
  const files = await checkOut(context, commit, aboveSnapshot + context.prefix, paths);
  const stored = await storeContents(objects, [...files.values()]);
  return objects.commit(snapshot.version.commit, new Map([...files].map(([path, content]) => [path, stored(content)])));
}
