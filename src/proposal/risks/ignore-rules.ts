import { mkdtemp, readdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, posix } from "node:path";
import { hasCode } from "../../disk/error-code";
import { writeWhole } from "../../disk/whole-file";
import type { Flag } from "../../run/schema/verdicts";
import { listSome } from "../../run/views/choice-text";
import { decode } from "../../text/encoding";
import { asRecords, gitIn, records } from "../../workspace/git/git";
import { isSecret } from "../../workspace/guard/secrets";
import { entryAt, inside, isUnder, listParents } from "../../workspace/paths";
import type { Objects } from "../../workspace/workspace";
import { type Contents, readCommit } from "../content";

/** The user's folder, and the secret files that its snapshot left out. */
export interface SecretFiles {
  folder: string;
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

/** The secrets that one rule could be about: a file of its own name, or those in a folder of that name. */
async function listSecretsNamedBy(root: string, file: string, rule: string): Promise<string[]> {
  const name = rule
    .replace(/^!|\*\*\/|\/\*+$|\/$/g, "")
    .replace(/^\*/, "any")
    .replaceAll("*", "");
  const path = posix.join(posix.dirname(file), name).replace(/^\//, "");
  if (rule.startsWith("#") || !inside(root, join(root, path))) return [];
  if (!entryAt(join(root, path))?.isDirectory() || path.includes("node_modules")) return isSecret(path) ? [path] : [];
  const entries = await readdir(join(root, path), { recursive: true }).catch((error: unknown) => {
    if (hasCode(error, "EACCES", "EPERM")) return [];
    throw error;
  });
  return entries.map((entry) => posix.join(path, entry.replaceAll("\\", "/"))).filter(isSecret);
}

/** Asks git, in an empty repository that has only these rules. */
async function findIgnored(rules: Contents, paths: readonly string[]): Promise<Set<string>> {
  const scratch = await mkdtemp(join(tmpdir(), "crewboard-"));
  try {
    for (const [path, content] of rules) if (content) await writeWhole(join(scratch, path), content.bytes);
    const git = gitIn(scratch, { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" });
    await git(["init", "--quiet", "--template="]);
    const input = asRecords(paths.map((path) => `./${path}`));
    const ignored = records(await git(["check-ignore", "-z", "--stdin", "--no-index"], { input, answers: [1] }));
    return new Set(ignored.map((path) => path.slice("./".length)));
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** Flags each of the changed ignore files under which git would start to pick up a secret. */
export async function findExposedSecrets(
  objects: Objects,
  commits: { base: string; head: string },
  changed: readonly string[],
  { folder, secrets }: SecretFiles,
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
    for (const rule of [...removed, ...exceptions])
      for (const path of await listSecretsNamedBy(folder, file, rule)) candidates.add(path);
  }
  const paths = [...candidates];
  if (paths.length === 0) return [];
  const ruleFiles = new Set([RULES, ...paths.flatMap(listParents).map((parent) => `${parent}/${RULES}`)]);
  const [before, after] = await readBoth([...ruleFiles]);
  const [wasIgnored, isIgnored] = await Promise.all([findIgnored(before, paths), findIgnored(after, paths)]);
  const exposed = paths.filter((path) => wasIgnored.has(path) && !isIgnored.has(path));
  return changed.flatMap((path): Flag[] => {
    const own = exposed.filter((secret) => isUnder(listParents(path).at(-1) ?? "", secret));
    const message = `Git stops ignoring ${listSome(own)}, so a secret could be committed.`;
    return own.length > 0 ? [{ path, kind: "exposes_secret", message }] : [];
  });
}
