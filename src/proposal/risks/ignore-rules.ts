import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, posix } from "node:path";
import { writeWhole } from "../../disk/whole-file";
import { fromRepositoryPath, listWaysUp, toRepositoryPath } from "../../run/package-paths";
import type { Flag } from "../../run/schema/verdicts";
import { listSome } from "../../run/views/choice-text";
import { decode } from "../../text/encoding";
import { asRecords, type Git, gitIn, records } from "../../workspace/git/git";
import { isSecret, readSmallFile } from "../../workspace/guard/secrets";
import { entryAt, inside, isUnder, listParents } from "../../workspace/paths";
import { findSecrets } from "../../workspace/secrets/detect";
import { isPlaceholder } from "../../workspace/secrets/values";
import { loadVendorTokenFinder } from "../../workspace/secrets/vendor-tokens";
import { isInNodeModules, splitEnvironments } from "../../workspace/source/installed";
import type { Objects } from "../../workspace/workspace";
import { filterYielding } from "../../workspace/yielding";
import { type Contents, readCommit } from "../content";

/** The user's folder, and the secret files that its snapshot left out. */
export interface SecretFiles {
  folder: string;
  prefix?: string;
  secrets: readonly string[];
}

const RULES = ".gitignore";

export function isIgnoreFile(path: string): boolean {
  return posix.basename(path) === RULES;
}

function listRules(files: Contents, path: string): string[] {
  const text = decode(files.get(path)?.bytes ?? new Uint8Array()) ?? "";
  return text.split("\n").map((line) => line.trim());
}

/** The secret file that a rule names, which the user may not have made yet. */
function listSecretNamedBy(root: string, file: string, rule: string): string[] {
  const name = rule
    .replace(/^!|\*\*\/|\/\*+$|\/$/g, "")
    .replace(/^\*/, "any")
    .replaceAll("*", "");
  const path = posix.join(posix.dirname(file), name).replace(/^\//, "");
  return !rule.startsWith("#") && inside(root, join(root, path)) && isSecret(path) ? [path] : [];
}

/** In an empty repository, git knows no rules but those that it is given. */
async function withEmptyRepository<T>(use: (git: Git, folder: string) => Promise<T>): Promise<T> {
  const scratch = await mkdtemp(join(tmpdir(), "crewboard-"));
  try {
    const git = gitIn(scratch, { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" });
    await git(["init", "--quiet", "--template="]);
    return await use(git, scratch);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** The user's files that some rules of an ignore file are about, without installed dependencies. */
async function listFilesMatching(root: string, file: string, rules: readonly string[]): Promise<string[]> {
  const folder = posix.dirname(file);
  if (rules.length === 0 || !entryAt(join(root, folder))?.isDirectory()) return [];
  return withEmptyRepository(async (git, scratch) => {
    const patterns = join(scratch, RULES);
    await writeFile(patterns, rules.map((rule) => rule.replace(/^!/, "")).join("\n"));
    const list = ["ls-files", "-z", "--others", "--ignored", `--exclude-from=${patterns}`];
    const names = records(await git([`--work-tree=${join(root, folder)}`, ...list]));
    const { rest } = splitEnvironments(names.map((name) => posix.join(folder, name)));
    return rest.filter((path) => !isInNodeModules(path));
  });
}

function findIgnored(rules: Contents, paths: readonly string[], prefix: string): Promise<Set<string>> {
  return withEmptyRepository(async (git, scratch) => {
    for (const [path, content] of rules)
      if (content) await writeWhole(join(scratch, toRepositoryPath(prefix, path)), content.bytes);
    const input = asRecords(paths.map((path) => `./${toRepositoryPath(prefix, path)}`));
    const ignored = records(await git(["check-ignore", "-z", "--stdin", "--no-index"], { input, answers: [1] }));
    return new Set(ignored.map((path) => fromRepositoryPath(prefix, path.slice("./".length))));
  });
}

/** Those of the files that are secret by their name, or hold something that a model would not be shown. */
async function selectSecrets({ folder, secrets }: SecretFiles, paths: readonly string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const findVendorTokens = await loadVendorTokenFinder();
  return filterYielding(paths, (path) => {
    if (isSecret(path) || secrets.includes(path)) return true;
    const text = readSmallFile(join(folder, path));
    return findSecrets(text, path).length > 0 || findVendorTokens(text).some((token) => !isPlaceholder(token));
  });
}

/** Flags each of the changed ignore files under which git would start to pick up a secret. */
export async function findExposedSecrets(
  objects: Objects,
  commits: { base: string; head: string },
  changed: readonly string[],
  { folder, prefix = "", secrets }: SecretFiles,
): Promise<Flag[]> {
  if (changed.length === 0) return [];
  const readBoth = (paths: readonly string[]): Promise<[Contents, Contents]> =>
    Promise.all([readCommit(objects, commits.base, paths), readCommit(objects, commits.head, paths)]);
  const [old, next] = await readBoth(changed);
  const candidates = new Set(secrets);
  for (const file of changed) {
    const [before, after] = [listRules(old, file), listRules(next, file)];
    const removed = before.filter((rule) => !after.includes(rule));
    const exceptions = after.filter((rule) => rule.startsWith("!") && !before.includes(rule));
    const rules = [...removed, ...exceptions].filter((rule) => rule !== "");
    for (const path of rules.flatMap((rule) => listSecretNamedBy(folder, file, rule))) candidates.add(path);
    for (const path of await listFilesMatching(folder, file, rules)) candidates.add(path);
  }
  const paths = [...candidates];
  if (paths.length === 0) return [];
  const ruleFiles = new Set([
    RULES,
    ...listWaysUp(prefix).map((way) => way + RULES),
    ...paths.flatMap(listParents).map((parent) => `${parent}/${RULES}`),
  ]);
  const [before, after] = await readBoth([...ruleFiles]);
  const [wasIgnored, isIgnored] = await Promise.all([
    findIgnored(before, paths, prefix),
    findIgnored(after, paths, prefix),
  ]);
  const unignored = paths.filter((path) => wasIgnored.has(path) && !isIgnored.has(path));
  const exposed = await selectSecrets({ folder, secrets }, unignored);
  return changed.flatMap((path): Flag[] => {
    const ruled = listParents(toRepositoryPath(prefix, path)).at(-1) ?? "";
    const own = exposed.filter((secret) => isUnder(ruled, toRepositoryPath(prefix, secret)));
    const message = `Git stops ignoring ${listSome(own)}, so a secret could be committed.`;
    return own.length > 0 ? [{ path, kind: "exposes_secret", message }] : [];
  });
}
