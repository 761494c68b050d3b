import { readdirSync, readlinkSync, realpathSync, type Stats } from "node:fs";
import { isAbsolute, join, posix, sep } from "node:path";
import { Refusal } from "../../run/errors";
import { entryAt, hasReservedName, inside, isGitFolder } from "../paths";

/** A folder whose files agents may reach: the project or a copy. */
export interface Area {
  /** A real path. */
  root: string;
  /** The folder that this is a copy of, in each of its spellings. A link into it leads to the same place here. */
  original?: readonly string[];
  isSecret(path: string): boolean;
}

/** Where a path leads, and what is there. */
export interface Located {
  path: string;
  stats: Stats | undefined;
}

const MOST_LINKS = 40;
const LONGEST = { path: 1024, name: 255 };
const FORBIDDEN = process.platform === "win32" ? /[\p{Cc}<>:"|?*]/u : /[\p{Cc}\\]/u;

function splitPath(path: string): string[] {
  return path.split(sep === "/" ? "/" : /[\\/]/).filter((name) => name !== "" && name !== ".");
}

function outside(asked: string): Refusal {
  return new Refusal(`${asked} leads outside the project. Use a path relative to the project folder, without "..".`);
}

function refuseProtected(area: Area, asked: string, names: readonly string[]): void {
  if (names.some(isGitFolder))
    throw new Refusal(`${asked} is part of .git, which is protected. Work on the project's own files.`);
  if (area.isSecret(names.join("/")))
    throw new Refusal(
      `${asked} is a secret file, which agents can neither read nor change. Use an example file such as .env.example, and tell the user which settings are needed.`,
    );
}

/** `realpath` cannot do this: it fails for a dangling link, and for a file that does not exist yet. */
function followLinks(
  { root, original = [] }: Area,
  asked: string,
  names: string[],
  followLastLink: boolean,
): [found: string[], missing: string[]] {
  const found: string[] = [];
  const ahead = [...names];
  let links = 0;
  for (let name = ahead.shift(); name !== undefined; name = ahead.shift()) {
    if (name === "..") {
      if (found.length === 0) throw outside(asked);
      found.pop();
      continue;
    }
    const here = join(root, ...found, name);
    const stats = entryAt(here);
    if (!stats) {
      if (ahead.includes("..")) throw new Refusal(`${asked} is a broken link. Use another path.`);
      return [found, [name, ...ahead]];
    }
    if (stats.isSymbolicLink() && (followLastLink || ahead.length > 0)) {
      links += 1;
      if (links > MOST_LINKS) throw new Refusal(`${asked} is a loop of links. Use another path.`);
      const target = readlinkSync(here);
      const [next] = isAbsolute(target) ? [root, ...original].flatMap((top) => inside(top, target) ?? []) : [target];
      if (next === undefined) throw outside(asked);
      if (isAbsolute(target)) found.length = 0;
      ahead.unshift(...splitPath(next));
    } else {
      found.push(name);
      if (ahead.length > 0 && !stats.isDirectory())
        throw new Refusal(`${found.join("/")} is a file, so nothing can be inside it. Use another path.`);
    }
  }
  return [found, []];
}

function caseClash(asked: string, existing: string): Refusal {
  return new Refusal(
    `${asked} clashes with ${existing}: names that differ only in case are one file on macOS and Windows. Use the existing spelling, or another name.`,
  );
}

function lookalike(asked: string, existing: string): Refusal {
  const escaped = existing.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return new Refusal(
    `${asked} differs from an existing name only in its Unicode form or its kind of space. Use that name, which as JSON is "${escaped}".`,
  );
}

/** Where the disk ignores case, a name can be found under a spelling that git and scopes would take for another. */
function refuseOtherCase(root: string, asked: string, found: readonly string[]): void {
  const real = inside(root, realpathSync.native(join(root, ...found)));
  if (real === undefined) throw outside(asked);
  if (real.normalize() !== found.join("/").normalize()) throw caseClash(asked, real);
}

function refuseNewNames(root: string, asked: string, found: readonly string[], missing: readonly string[]): void {
  const [first = ""] = missing;
  const simplify = (name: string): string => name.normalize().replace(/\s/g, " ");
  const twin = readdirSync(join(root, ...found)).find(
    (name) => simplify(name).toLowerCase() === simplify(first).toLowerCase(),
  );
  if (twin) throw (simplify(twin) === simplify(first) ? lookalike : caseClash)(asked, posix.join(...found, twin));
  for (const name of missing) {
    if (hasReservedName(name)) throw new Refusal(`Windows cannot have a file named "${name}". Use another name.`);
    if (FORBIDDEN.test(name) || Buffer.byteLength(name) > LONGEST.name)
      throw new Refusal(
        `${JSON.stringify(name)} is no usable file name. Use a short, plain one, with "/" between folders.`,
      );
  }
}

/** Finds where a model's path really leads, and refuses it unless that is an ordinary file or folder in the area. */
export function confine(area: Area, asked: string, followLastLink = true): Located {
  if (asked.includes("\0") || asked.length > LONGEST.path)
    throw new Refusal(`A path has no NUL character and at most ${LONGEST.path} others. Give the file's own path.`);
  const relative = isAbsolute(asked) ? inside(area.root, asked) : asked;
  if (relative === undefined || splitPath(asked).includes("..")) throw outside(asked);
  const names = splitPath(relative);
  refuseProtected(area, asked, names);

  const [found, missing] = followLinks(area, asked, names, followLastLink);
  refuseProtected(area, asked, [...found, ...missing]);
  const path = [...found, ...missing].join("/");
  const stats = missing.length === 0 ? entryAt(join(area.root, path)) : undefined;
  refuseOtherCase(area.root, asked, stats?.isSymbolicLink() && path ? found.slice(0, -1) : found);
  if (!stats) refuseNewNames(area.root, asked, found, missing);
  else if (!stats.isFile() && !stats.isDirectory() && !stats.isSymbolicLink())
    throw new Refusal(`${asked} is a pipe, a socket or a device. The file tools work on ordinary files only.`);
  return { path, stats };
}

/** Like `confine`, for a path that comes from no model, and so is passed over where it would be refused. */
export function tryConfine(area: Area, path: string, followLastLink = true): Located | undefined {
  try {
    return confine(area, path, followLastLink);
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}
