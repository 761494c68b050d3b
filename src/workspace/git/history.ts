import { errorMessage, Refusal } from "../../run/errors";
import { escapeTags } from "../../text/marks";
import { confine } from "../guard/confine";
import { mayHoldToken } from "../guard/secrets";
import { refuseFolder } from "../search/reading";
import type { Masker } from "../secrets/masker";
import type { UserFolder } from "../source/user-folder";
import type { History } from "../workspace";
import { NO_FETCHING } from "./git";
import { repositoryAt } from "./repository";

const MOST_COMMITS = 200;
const MOST_FILES_A_COMMIT = 20;
const TIMEOUT_MS = 60_000;
const READ_ONLY = { GIT_OPTIONAL_LOCKS: "0", GIT_LITERAL_PATHSPECS: "1", ...NO_FETCHING };

async function readHistory(userFolder: UserFolder, userEnv: NodeJS.ProcessEnv, args: string[]): Promise<string> {
  if (!(await userFolder.top()).repository)
    throw new Refusal("This project is not in a git repository, so it has no history. Read its files instead.");
  const git = repositoryAt(userFolder.root, userEnv, { own: READ_ONLY, timeoutMs: TIMEOUT_MS });
  return git(args).catch((error) => {
    const cause = errorMessage(error).trim().split("\n", 1)[0];
    if (/(bad revision|no such ref:|bad object) '?HEAD/.test(cause ?? ""))
      throw new Refusal("The repository has no commits yet. Read its files instead.");
    throw new Refusal(`Git cannot tell (${cause}). Check the path and the lines; only committed files have a history.`);
  });
}

/** A commit's heading and message, then its files, as `--name-status -z` gives them. */
function describeCommit(userFolder: UserFolder, entry: string): string {
  const [message = "", ...fields] = entry.split("\0");
  const files = fields.flatMap((status, n) => {
    const path = fields[n + 1];
    return n % 2 === 0 && path && !userFolder.isSecret(path) ? [`  ${status.trim()} ${path}`] : [];
  });
  const more = files.length > MOST_FILES_A_COMMIT ? [`  and ${files.length - MOST_FILES_A_COMMIT} more`] : [];
  return [message.trim(), ...files.slice(0, MOST_FILES_A_COMMIT), ...more].join("\n");
}

/** Shows no file's content, since an old version may hold a secret that has since been taken out. */
export async function log(
  userFolder: UserFolder,
  env: NodeJS.ProcessEnv,
  query: Parameters<History["log"]>[0],
): Promise<string> {
  const { path } = confine(userFolder, query.path ?? "");
  const output = await readHistory(userFolder, env, [
    "log",
    `--max-count=${Math.min(query.limit, MOST_COMMITS)}`,
    "--format=%x01%h %as %an%n%w(0,4,4)%B%w(0)",
    "--name-status",
    "-z",
    "--relative",
    "--no-renames",
    "--no-show-signature",
    "--no-color",
    "--encoding=UTF-8",
    "--no-ext-diff",
    "--no-textconv",
    "HEAD",
    "--",
    path || ".",
  ]);
  const commits = output.split("\x01").slice(1);
  return escapeTags(
    commits.map((entry) => describeCommit(userFolder, entry)).join("\n\n") ||
      `No commit has touched ${path || "this folder"}.`,
  );
}

/** Of the last commit, since git would run the user's filters to blame the file on disk. */
export async function blame(
  userFolder: UserFolder,
  env: NodeJS.ProcessEnv,
  masker: Masker,
  query: Parameters<History["blame"]>[0],
): Promise<string> {
  const located = confine(userFolder, query.path);
  refuseFolder(located);
  if (mayHoldToken(located.path))
    throw new Refusal(`${located.path} may once have held a token. Read the file instead.`);
  const lines = query.from || query.to ? [`-L${query.from ?? 1},${query.to ?? ""}`] : [];
  const args = ["blame", "--no-textconv", "--date=short", "--encoding=UTF-8", ...lines, "HEAD", "--", located.path];
  const blamed = await readHistory(userFolder, env, args);
  masker.learn(await readHistory(userFolder, env, ["cat-file", "blob", `HEAD:./${located.path}`]), located.path);
  return escapeTags(masker.mask(`${located.path} as last committed:\n${blamed}`));
}
