import { splitPrefix } from "../../run/package-paths";
import type { Git } from "./git";

function toPrefixFlags(prefix: string): string[] {
  return [`--src-prefix=a/${prefix}`, `--dst-prefix=b/${prefix}`];
}

/** For `git apply`. `prefix` is put before every path. */
export function makeExactPatch(git: Git, from: string, to: string, prefix: string): Promise<Buffer> {
  return git(["diff-tree", "-r", "-p", "--binary", "--no-renames", ...toPrefixFlags(prefix), from, to]);
}

/** For reading, with paths from the folder at `prefix`. Git writes no `..`, so each folder above is a part of its own. */
export async function makeReadablePatch(git: Git, from: string, to: string, prefix = ""): Promise<string> {
  const folders = splitPrefix(prefix);
  const parts: Buffer[] = [];
  let covered: string[] = [];
  for (let level = folders.length; level >= 0; level--) {
    const folder = folders.slice(0, level).join("/");
    const flags = [
      ...toPrefixFlags("../".repeat(folders.length - level)),
      folder ? `--relative=${folder}/` : "--no-relative",
    ];
    parts.push(await git(["diff-tree", "-r", "-p", "--find-renames", ...flags, from, to, "--", ...covered]));
    covered = [`:(exclude,literal)${folder}`];
  }
  return Buffer.concat(parts).toString();
}
