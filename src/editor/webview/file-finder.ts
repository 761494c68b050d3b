import { basename } from "node:path/posix";
import * as vscode from "vscode";

const FILES_LISTED = 30_000;
const MATCHES_SHOWN = 12;
const FRESH_MS = 15_000;

async function listFiles(): Promise<string[]> {
  const excluded = ["files", "search"].flatMap((section) =>
    Object.entries(vscode.workspace.getConfiguration(section).get<Record<string, unknown>>("exclude", {})),
  );
  // Braces do not nest.
  const globs = excluded.filter(([glob, on]) => on === true && !glob.includes("{")).map(([glob]) => glob);
  const uris = await vscode.workspace.findFiles("**", `{${globs.join(",")}}`, FILES_LISTED);
  return uris.map((uri) => vscode.workspace.asRelativePath(uri, false));
}

/** Gives the workspace's paths that hold what was typed after `@`, those whose name starts with it first. */
export function createFileFinder(): (query: string) => Promise<string[]> {
  let listing: { paths: Promise<string[]>; at: number } | undefined;
  return async (query) => {
    if (!listing || Date.now() - listing.at > FRESH_MS) listing = { paths: listFiles(), at: Date.now() };
    const wanted = query.toLowerCase();
    const rank = (path: string): number => {
      const at = basename(path).toLowerCase().indexOf(wanted);
      return at < 0 ? 2 : Math.sign(at);
    };
    return [...new Set(await listing.paths)]
      .filter((path) => path.toLowerCase().includes(wanted))
      .map((path) => ({ path, rank: rank(path) }))
      .sort((a, b) => a.rank - b.rank || a.path.length - b.path.length)
      .slice(0, MATCHES_SHOWN)
      .map(({ path }) => path);
  };
}
