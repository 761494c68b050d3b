import { LIMITS } from "./limits";
import { splitPrefix } from "./package-paths";

// Only `*`, `**`, `?` and `{a,b}` are special, so that `app/(shop)/[id]/**` means what it says.
// Case is ignored: two paths that differ only in case are one file on macOS and Windows.

const INNERMOST_CHOICE = /\{([^{}]*,[^{}]*)\}/;

/** The glob's brace-free forms. Gives up early, with more than the limit, on one that has too many. */
function alternatives(glob: string): string[] {
  const plain: string[] = [];
  const open = [glob.normalize().toLowerCase().replace(/^\.\//, "").replace(/\/$/, "/**")];
  for (let next = open.pop(); next !== undefined && plain.length <= LIMITS.globAlternatives; next = open.pop()) {
    const choice = INNERMOST_CHOICE.exec(next);
    if (!choice?.[1]) plain.push(next);
    else for (const part of choice[1].split(",")) open.push(next.replace(INNERMOST_CHOICE, () => part));
  }
  return plain;
}

/** A final `**` stands for at least one name: `a/**` holds what is in `a`, and not a file called `a`. */
function splitSegments(glob: string): string[] {
  const segments = glob.split("/");
  return segments.at(-1) === "**" ? [...segments, "*"] : segments;
}

/** Whether two sequences can spell the same thing, where a wild element stands for any run of elements. */
function canAgree(
  [a, b]: [ArrayLike<string>, ArrayLike<string>],
  wild: { a: string; b?: string },
  agree: (x: string, y: string) => boolean,
): boolean {
  const tried = new Set<number>();
  const from = (i: number, j: number): boolean => {
    const position = i * (b.length + 1) + j;
    if (tried.has(position)) return false;
    tried.add(position);
    const x = a[i];
    const y = b[j];
    if (x === wild.a || (y !== undefined && y === wild.b))
      return (x !== undefined && from(i + 1, j)) || (y !== undefined && from(i, j + 1));
    if (x === undefined || y === undefined) return x === y;
    return agree(x, y) && from(i + 1, j + 1);
  };
  return from(0, 0);
}

function nameMatches(pattern: string, name: string): boolean {
  if (pattern === "*" || pattern === name) return true;
  return /[*?]/.test(pattern) && canAgree([[...pattern], [...name]], { a: "*" }, (x, y) => x === y || x === "?");
}

function namesOverlap(a: string, b: string): boolean {
  return canAgree([[...a], [...b]], { a: "*", b: "*" }, (x, y) => x === y || x === "?" || y === "?");
}

/** No wildcard stands for the way up from a monorepo's package, except `**` alone, which is every file. */
function startsAsHigh(pattern: string[], names: string[]): boolean {
  return pattern.lastIndexOf("..") === names.lastIndexOf("..");
}

/** A test for paths that are relative to the project and use `/`. */
export function matcher(globs: readonly string[]): (path: string) => boolean {
  if (globs.includes("**")) return () => true;
  const patterns = globs.flatMap(alternatives).map(splitSegments);
  return (path) => {
    const names = path.normalize().toLowerCase().split("/");
    return patterns.some(
      (pattern) => startsAsHigh(pattern, names) && canAgree([pattern, names], { a: "**" }, nameMatches),
    );
  };
}

/** The first pair of globs, one from each list, that some path could match both of. */
export function overlap(left: readonly string[], right: readonly string[]): [string, string] | undefined {
  const parsed = right.map((glob) => ({ glob, patterns: alternatives(glob).map(splitSegments) }));
  for (const glob of left) {
    for (const a of alternatives(glob).map(splitSegments)) {
      const other = parsed.find(({ patterns }) =>
        patterns.some((b) => canAgree([a, b], { a: "**", b: "**" }, namesOverlap)),
      );
      if (other) return [glob, other.glob];
    }
  }
  return undefined;
}

/** A glob that is written from the top of `prefix`, as the globs that mean the same from the folder at its end. */
export function rebaseGlob(glob: string, prefix: string): string[] {
  const folders = splitPrefix(prefix.normalize().toLowerCase());
  function rebase(segments: string[], level: number): string[] {
    const [first, ...rest] = segments;
    const folder = folders[level];
    // The glob names a folder on the way, and with it all that lies there.
    if (first === undefined) return ["**/*"];
    const fromHere = "../".repeat(folders.length - level) + segments.join("/");
    if (folder === undefined) return [fromHere === "**" ? "**/*" : fromHere];
    if (first === "**") return [fromHere, ...rebase(segments, level + 1), ...(rest[0] ? rebase(rest, level) : [])];
    return nameMatches(first, folder) ? [fromHere, ...rebase(rest, level + 1)] : [fromHere];
  }
  return [...new Set(alternatives(glob).flatMap((form) => rebase(form.split("/"), 0)))];
}

/** Why this is no glob over a project's files, if it is none. */
export function globFault(glob: string): string | undefined {
  if (glob.length > LIMITS.globCharacters) return `is longer than ${LIMITS.globCharacters} characters`;
  if (glob.includes("\\")) return 'has a backslash; use "/" between folders';
  if (glob.startsWith("!")) return "is a negation, which globs do not have; list what is meant";
  const forms = alternatives(glob);
  if (forms.length > LIMITS.globAlternatives) return `has more than ${LIMITS.globAlternatives} alternatives`;
  const leavesFolder = (form: string): boolean => form.split("/").some((name) => /^(\.{0,2}|[a-z]:)$/.test(name));
  return forms.some(leavesFolder) ? 'must be relative to the project folder, without "." or ".."' : undefined;
}
