import { records } from "../git/git";
import type { UserFolder } from "./user-folder";

// Some projects commit a `.env` with values for development, and cannot start without it.

const FOR_DEVELOPMENT = /(^|\/)\.env(\.(test|testing|development|dev|ci|defaults))?$/;
const COMMITTED_FILE = /^100\d+ blob (\w+)\t(.*)$/s;
const MOST_FILES = 8;

/** Those of the last commit, as they are there. What the user has since written or staged in one is theirs alone. */
export async function readCommittedEnvFiles(userFolder: UserFolder): Promise<Map<string, Buffer>> {
  const { secrets, scopes } = await userFolder.listed();
  const named = [...secrets].filter((path) => FOR_DEVELOPMENT.test(path));
  const files = new Map<string, Buffer>();
  const [top] = scopes;
  if (named.length === 0 || !top?.repository) return files;
  // Git exits with 128 in a repository that has no commit yet.
  const committed = records(await top.git(["ls-tree", "-z", "HEAD", "--", ...named], { answers: [128] }));
  for (const [, blob = "", path = ""] of committed.map((record) => COMMITTED_FILE.exec(record) ?? [])) {
    if (named.includes(path) && files.size < MOST_FILES) files.set(path, await top.git(["cat-file", "blob", blob]));
  }
  return files;
}
