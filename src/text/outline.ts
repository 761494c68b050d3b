/** Folders down to `depth`, a line each, with up to `most` of the names in them. */
function draw(paths: readonly string[][], depth: number, most: number): string {
  const folders = new Map<string, { names: string[]; count: number }>();
  for (const parts of paths) {
    const cut = Math.min(depth, parts.length - 1);
    const key = parts.slice(0, cut).join("/");
    const folder = folders.get(key) ?? { names: [], count: 0 };
    folders.set(key, folder);
    folder.count++;
    // The top level says most about a project, so it keeps more of its names.
    if (cut === parts.length - 1 && folder.names.length < (cut === 0 ? most + 30 : most))
      folder.names.push(parts[cut] ?? "");
  }
  return [...folders]
    .map(([key, { names, count }]) => {
      const rest = count > names.length ? [`(${count - names.length} ${names.length > 0 ? "more" : "files"})`] : [];
      return `${key || "."}/: ${[...names, ...rest].join(", ")}`;
    })
    .join("\n");
}

const DETAILS = [
  [1, 0],
  [2, 0],
  [3, 0],
  [3, 3],
  [5, 3],
  [8, 8],
  [12, 30],
  [99, 999],
] as const;

/** A map of files in as much detail as fits in `characters`. */
export function outline(paths: readonly string[], characters: number): string {
  const split = paths.map((path) => path.split("/"));
  let best = "";
  for (const [depth, most] of DETAILS) {
    const drawn = draw(split, depth, most);
    if (drawn.length > characters) return best || `${drawn.slice(0, characters)}…`;
    best = drawn;
  }
  return best;
}
