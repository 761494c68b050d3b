// The opened folder may be a package in a monorepo. Its prefix is the way to it from the top of the repository, such as
// `packages/api/`, and is empty for any other folder. Paths stay relative to the opened folder, so those in the rest
// of the repository start with `../`.

export function splitPrefix(prefix: string): string[] {
  return prefix.split("/").slice(0, -1);
}

/** The way to each folder above the opened one, outermost first: `../../`, then `../`. */
export function listWaysUp(prefix: string): string[] {
  return splitPrefix(prefix)
    .map((_, level) => "../".repeat(level + 1))
    .reverse();
}

export function isOutside(path: string): boolean {
  return path === ".." || path.startsWith("../");
}

export function withoutWayUp(path: string): string {
  return path.replace(/^(\.\.\/)+/, "");
}

/** A `..` that is not at the start, or that leads above the top, stays in the path for its guard to refuse. */
export function toRepositoryPath(prefix: string, path: string): string {
  if (prefix === "") return path;
  const folders = splitPrefix(prefix);
  const names = path.split("/");
  while (names[0] === "." || (names[0] === ".." && folders.length > 0)) {
    if (names.shift() === "..") folders.pop();
  }
  return [...folders, ...names].join("/");
}

export function isInRepository(prefix: string, path: string): boolean {
  return !toRepositoryPath(prefix, path).split("/").includes("..");
}

export function fromRepositoryPath(prefix: string, path: string): string {
  if (path.startsWith(prefix)) return path.slice(prefix.length);
  const folders = splitPrefix(prefix);
  const names = path.split("/");
  while (folders.length > 0 && folders[0] === names[0]) {
    folders.shift();
    names.shift();
  }
  return [...folders.map(() => ".."), ...names].join("/");
}
