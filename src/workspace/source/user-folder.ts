import { existsSync } from "node:fs";
import { dirname, join, posix, resolve } from "node:path";
import { isDraft } from "../../disk/whole-file";
import { errorMessage, UserError } from "../../run/errors";
import { asRecords, exactPattern, type Git, gitIn, NO_FETCHING, records, withoutGitVariables } from "../git/git";
import type { Store } from "../git/store";
import type { Area } from "../guard/confine";
import { createSecretFileRule, isSecretLikeFixture } from "../guard/secrets";
import { createEntryLookup, inside, isBeyondLink, isUnder } from "../paths";
import { filterYielding, forEachYielding } from "../yielding";
import { splitEnvironments } from "./installed";

/** A folder with ignore rules of its own: the project, or a submodule or repository inside it. */
export interface IgnoreScope {
  /** Relative to the project, and empty or ending in `/`. */
  prefix: string;
  /** Never writes there. */
  git: Git;
  /** The top of its repository, if it has one. */
  repository: string | undefined;
}

export interface Listing {
  /** What is tracked or not ignored, without secrets and installed dependencies. */
  files: Set<string>;
  /** The secrets and virtual environments that no ignore rule matches. */
  secrets: Set<string>;
  environments: string[];
  scopes: IgnoreScope[];
}

/** The user's folder, which is only ever read. */
export interface UserFolder extends Area {
  /** The folder as the user spells it, which may be by way of a link. */
  folder: string;
  /** The globs of the secret files that commands may have. */
  shareSecrets: readonly string[];
  /** Whether this belongs to Crewboard's own data, where that lies inside the project. */
  isExcluded(path: string): boolean;
  /** Whether git tracks this fixture with a secret file's name. Known once the folder has been listed. */
  isTrackedFixture(path: string): boolean;
  top(): Promise<IgnoreScope>;
  list(): Promise<Listing>;
  /** The latest listing, however old. */
  listed(): Promise<Listing>;
  /** What the ignore rules match. A folder that they match as a whole is one entry, ending in `/`. */
  listIgnored(listing: Listing): Promise<string[]>;
  /** For each of these paths that is ignored, the file that says so, if it is one of the project's. */
  ignoreSources(paths: readonly string[]): Promise<Map<string, string | undefined>>;
}

/** A snapshot and the planner's map start within this time of each other, and share one listing. */
const SHARED_LISTING_MS = 100;

export function findRepository(folder: string): string | undefined {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : findRepository(dirname(folder));
}

/** Gives false where git finds no repository at all. One that it will not open has ignore rules that nothing can read. */
function refuseUnopened(repository: string, error: unknown): false {
  if (error instanceof UserError) throw error;
  const message = errorMessage(error);
  if (/not a git repository|invalid gitfile|must be run in a work tree/i.test(message)) return false;
  const [cause, wayOut] = message.includes("safe.directory")
    ? ["another user owns it", `If you trust it, run: git config --global --add safe.directory "${repository}"`]
    : [/fatal: (.*)/.exec(message)?.[1] ?? message, "Mend it until git status works there."];
  throw new UserError(
    `Git will not open the repository in ${repository} (${cause}), so Crewboard cannot tell which files are ignored. ${wayOut}`,
  );
}

/** A folder that its enclosing repository ignores, or whose `.git` is no repository, counts as a plain one. */
async function openIgnoreScope(
  root: string,
  prefix: string,
  store: Store,
  env: NodeJS.ProcessEnv,
): Promise<IgnoreScope> {
  const folder = resolve(root, prefix);
  const repository = findRepository(folder);
  const plain = { prefix, git: store.gitOn(folder), repository: undefined };
  if (!repository || (prefix && repository !== folder)) return plain;
  const git = gitIn(folder, { ...withoutGitVariables(env), GIT_OPTIONAL_LOCKS: "0", ...NO_FETCHING });
  const probe = repository === folder ? ["rev-parse", "--show-cdup"] : ["check-ignore", "."];
  const isUsable = await git(probe, { answers: [1] }).then(
    (output) => output.toString().trim() === "",
    (error: unknown) => refuseUnopened(repository, error),
  );
  return isUsable ? { prefix, git, repository } : plain;
}

export function openUserFolder(
  options: {
    folder: string;
    root: string;
    env: NodeJS.ProcessEnv;
    shareSecrets: readonly string[];
    exclude: readonly string[];
    isTrackedFixture?(path: string): boolean;
  },
  store: Store,
): UserFolder {
  const { folder, root, env, shareSecrets } = options;
  const excluded = options.exclude.flatMap((path) => inside(root, path) || []);
  const isExcluded = (path: string): boolean => excluded.some((own) => isUnder(own, path));
  const fixturesByScope = new Map<string, Set<string>>();
  const isListedFixture = (path: string): boolean => [...fixturesByScope.values()].some((paths) => paths.has(path));
  const { isTrackedFixture = isListedFixture } = options;
  const isSecret = createSecretFileRule(root, shareSecrets, isTrackedFixture);
  const top = (): Promise<IgnoreScope> => openIgnoreScope(root, "", store, env);

  const listOthers = async ({ git, prefix }: IgnoreScope, ...flags: string[]): Promise<string[]> => {
    const own = excluded.filter((path) => path.startsWith(prefix)).map((path) => path.slice(prefix.length));
    const patterns = ["node_modules", ...own.map(exactPattern)].map((pattern) => `--exclude=${pattern}`);
    const output = await git(["ls-files", "-z", "--others", "--exclude-standard", ...patterns, ...flags]);
    return records(output).map((path) => prefix + path);
  };

  const addScope = async (listing: Listing, scope: IgnoreScope): Promise<void> => {
    const add = (path: string): void => {
      if (isExcluded(path) || isDraft(path)) return;
      if (isSecret(path)) listing.secrets.add(path);
      else listing.files.add(path);
    };
    const repositories = new Set<string>();
    const addTracked = async (): Promise<void> => {
      const lookUp = createEntryLookup(root);
      const tracked = records(await scope.git(["ls-files", "-z"])).map((name) => scope.prefix + name);
      fixturesByScope.set(scope.prefix, new Set(await filterYielding(tracked, isSecretLikeFixture)));
      await forEachYielding(tracked, (path) => {
        const there = lookUp(path);
        if (there && !there.isDirectory()) add(path);
        else if (there && lookUp(`${path}/.git`)) repositories.add(`${path}/`);
      });
    };
    const [untracked] = await Promise.all([listOthers(scope), scope.repository && addTracked()]);
    const { environments, rest } = splitEnvironments(untracked);
    await forEachYielding(rest, (path) => {
      if (path.endsWith("/")) repositories.add(path);
      else add(path);
    });
    listing.environments.push(...environments);
    listing.scopes.push(scope);
    for (const prefix of repositories) await addScope(listing, await openIgnoreScope(root, prefix, store, env));
  };

  let latest: { listing: Promise<Listing>; sharedUntil: number } | undefined;
  const list = (): Promise<Listing> => {
    if (latest && performance.now() < latest.sharedUntil) return latest.listing;
    const listing: Listing = { files: new Set(), secrets: new Set(), environments: [], scopes: [] };
    const started = {
      sharedUntil: performance.now() + SHARED_LISTING_MS,
      listing: top()
        .then((scope) => addScope(listing, scope))
        .then(() => listing)
        .finally(() => {
          started.sharedUntil = 0;
        }),
    };
    latest = started;
    return started.listing;
  };
  const listed = (): Promise<Listing> => latest?.listing.catch(list) ?? list();

  const listIgnored = async ({ scopes }: Listing): Promise<string[]> => {
    const entries: string[][] = [];
    for (const scope of scopes) entries.push(await listOthers(scope, "--ignored", "--directory"));
    return filterYielding(entries.flat(), (path) => !isExcluded(path));
  };

  const ignoreSources = async (paths: readonly string[]): Promise<Map<string, string | undefined>> => {
    const sources = new Map<string, string | undefined>();
    // Git gives up at a path beyond a link, and takes a leading colon for an option unless `./` comes first.
    const asked = await filterYielding(paths, (path) => !isBeyondLink(root, path));
    if (asked.length === 0) return sources;
    const { git, repository = root } = (latest && (await listed()).scopes[0]) ?? (await top());
    const input = asRecords(asked.map((path) => `./${path}`));
    const fields = records(
      await git(["check-ignore", "-z", "--stdin", "--no-index", "--verbose"], { input, answers: [1] }),
    );
    for (let n = 0; n < fields.length; n += 4) {
      const [source = "", , pattern = "", path = ""] = fields.slice(n, n + 4);
      const own = posix.basename(source) === ".gitignore" ? inside(root, resolve(repository, source)) : undefined;
      if (!pattern.startsWith("!")) sources.set(path.slice("./".length), own);
    }
    return sources;
  };

  return {
    folder,
    root,
    shareSecrets,
    isSecret,
    isExcluded,
    isTrackedFixture,
    top,
    list,
    listed,
    listIgnored,
    ignoreSources,
  };
}
