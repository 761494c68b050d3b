import { records } from "../git/git";
import type { UserFolder } from "./user-folder";

// Some projects commit a `.env` with values for development, and cannot start without it.

const FOR_DEVELOPMENT = /(^|\/)\.env(\.(test|testing|development|dev|ci|defaults))?$/;
const STAGED_FILE = /^100\d+ (\w+) 0\t(.*)$/s;
const MOST_FILES = 8;

/** Those that git tracks, with the content that git has. What the user has since written in one is theirs alone. */
export async function readCommittedEnvFiles(userFolder: UserFolder): Promise<Map<string, Buffer>> {
  const { secrets, scopes } = await userFolder.listed();
  const named = [...secrets].filter((path) => FOR_DEVELOPMENT.test(path));
  const files = new Map<string, Buffer>();
  const [top] = scopes;
  if (named.length === 0 || !top?.repository) return files;
  const staged = records(await top.git(["ls-files", "-z", "--stage", "--", "*.env*"]));
  for (const [, blob = "", path = ""] of staged.map((record) => STAGED_FILE.exec(record) ?? [])) {
    if (named.includes(path) && files.size < MOST_FILES) files.set(path, await top.git(["cat-file", "blob", blob]));
  }
  return files;
}
