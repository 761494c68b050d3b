import { posix } from "node:path";
import { forEachYielding } from "../../workspace/yielding";
import { type Content, toLines } from "../content";

export interface FileAtPath {
  path: string;
  content: Content;
}

/** The share of lines that two files must have in common, as in git. */
const MIN_SIMILARITY = 0.5;
/** A line that more removed files have says nothing about any of them, and following it would cost their square. */
const MAX_FILES_PER_LINE = 8;

type Candidate = FileAtPath & { blob: string };

function collectDistinctLines({ blob, content }: Candidate): Set<string> {
  const lines = toLines(content)?.lines.map((line) => line.trim()) ?? [blob];
  return new Set(lines.filter((line) => /[\p{L}\p{N}]/u.test(line)));
}

/** For each added file that is a removed one under a new name, perhaps edited, the old path by the new. */
export async function findRenames(removed: Candidate[], added: Candidate[]): Promise<Map<string, string>> {
  if (removed.length === 0 || added.length === 0) return new Map();
  const filesByLine = new Map<string, { path: string; size: number }[]>();
  await forEachYielding(removed, (file) => {
    const lines = collectDistinctLines(file);
    const source = { path: file.path, size: lines.size };
    for (const line of lines) {
      const sources = filesByLine.get(line) ?? [];
      sources.push(source);
      filesByLine.set(line, sources);
    }
  });
  const pairs: { from: string; to: string; score: number }[] = [];
  await forEachYielding(added, (file) => {
    const lines = collectDistinctLines(file);
    const sharedLines = new Map<{ path: string; size: number }, number>();
    let common = 0;
    for (const line of lines) {
      const sources = filesByLine.get(line) ?? [];
      if (sources.length > MAX_FILES_PER_LINE) common++;
      else for (const source of sources) sharedLines.set(source, (sharedLines.get(source) ?? 0) + 1);
    }
    for (const [{ path, size }, count] of sharedLines) {
      const similarity = Math.min(count + common, size) / Math.max(size, lines.size);
      const tieBreak = posix.basename(path) === posix.basename(file.path) ? 0.001 : 0;
      if (similarity > MIN_SIMILARITY) pairs.push({ from: path, to: file.path, score: similarity + tieBreak });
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
