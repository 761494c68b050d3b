import { posix } from "node:path";

const MOST_MATCHES = 40;

/** The next step of each path that starts with what was typed. Failing that, the files whose own name does. */
function matchPaths(typed: string, files: readonly string[]): string[] {
  const steps = files
    .filter((path) => path.startsWith(typed))
    .map((path) => {
      const slash = path.indexOf("/", typed.length);
      return slash < 0 ? path : path.slice(0, slash + 1);
    });
  if (steps.length > 0) return [...new Set(steps)];
  return files.filter((path) => posix.basename(path).toLowerCase().startsWith(typed.toLowerCase()));
}

/** What the end of a line can become, and the word that would be replaced. */
export async function completeLine(
  line: string,
  commands: readonly string[],
  listFiles: () => Promise<string[]>,
): Promise<[matches: string[], word: string]> {
  if (/^\/\w*$/.test(line)) return [commands.filter((name) => name.startsWith(line)), line];
  const [, typed] = /(?:^|\s)@(\S*)$/.exec(line) ?? [];
  if (typed === undefined) return [[], line];
  const matches = matchPaths(typed, await listFiles()).slice(0, MOST_MATCHES);
  return [matches.map((path) => `@${path}`), `@${typed}`];
}
