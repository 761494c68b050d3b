import { forEachYielding } from "../workspace/yielding";
import { type Content, toLines } from "./content";

export interface Placed {
  path: string;
  content: Content;
}

/** The share of lines that two files must have in common, as in git. */
const LIKENESS = 0.5;
/** A line that more removed files have says nothing about any of them, and following it would cost their square. */
const MAX_HOLDERS = 8;

type Candidate = Placed & { blob: string };

function collectTraits({ blob, content }: Candidate): Set<string> {
  const lines = toLines(content)?.lines.map((line) => line.trim()) ?? [blob];
  return new Set(lines.filter((line) => /[\p{L}\p{N}]/u.test(line)));
}

/** For each added file that is a removed one under a new name, perhaps edited, the old path by the new. */
export async function findRenames(removed: Candidate[], added: Candidate[]): Promise<Map<string, string>> {
  if (removed.length === 0 || added.length === 0) return new Map();
  const holders = new Map<string, { path: string; size: number }[]>();
  await forEachYielding(removed, (file) => {
    const traits = collectTraits(file);
    const holder = { path: file.path, size: traits.size };
    for (const trait of traits) holders.get(trait)?.push(holder) ?? holders.set(trait, [holder]);
  });
  const pairs: { from: string; to: string; score: number }[] = [];
  const baseName = (path: string): string => path.slice(path.lastIndexOf("/") + 1);
  await forEachYielding(added, (file) => {
    const traits = collectTraits(file);
    const telling = new Map<{ path: string; size: number }, number>();
    let common = 0;
    for (const trait of traits) {
      const having = holders.get(trait) ?? [];
      if (having.length > MAX_HOLDERS) common++;
      else for (const holder of having) telling.set(holder, (telling.get(holder) ?? 0) + 1);
    }
    for (const [{ path, size }, count] of telling) {
      const likeness = Math.min(count + common, size) / Math.max(size, traits.size);
      const tieBreak = baseName(path) === baseName(file.path) ? 0.001 : 0;
      if (likeness > LIKENESS) pairs.push({ from: path, to: file.path, score: likeness + tieBreak });
    }
  });
  const renames = new Map<string, string>();
  const taken = new Set<string>();
  for (const { from, to } of pairs.sort((a, b) => b.score - a.score)) {
    if (taken.has(from) || renames.has(to)) continue;
    renames.set(to, from);
    taken.add(from);
  }
  return renames;
}
