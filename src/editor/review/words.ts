import { diffArrays } from "diff";

/** Columns of one of a hunk's removed or added lines. */
export interface WordRange {
  line: number;
  from: number;
  to: number;
}

const LOOK_AHEAD = 30;
const MAX_LINES = 400;
const MAX_LINE_LENGTH = 1_000;
const MIN_SIMILARITY = 0.5;

function splitIntoTokens(line: string): string[] {
  return line.length > MAX_LINE_LENGTH ? [] : (line.match(/[\p{L}\p{N}_]+|\s+|./gu) ?? []);
}

function countCharacters(tokens: string[]): number {
  return tokens.reduce((sum, token) => sum + token.trim().length, 0);
}

function measureSimilarity(before: string[], after: string[]): number {
  const shared = (some: string[], others: Set<string>): number =>
    countCharacters(some.filter((token) => others.has(token)));
  return (
    (shared(before, new Set(after)) + shared(after, new Set(before))) /
    (countCharacters(before) + countCharacters(after) || 1)
  );
}

/** The words that differ between each removed line and the added line most like it. A rewritten line has none. */
export function findChangedWords(removed: string[], added: string[]): { removed: WordRange[]; added: WordRange[] } {
  const changed = { removed: [] as WordRange[], added: [] as WordRange[] };
  const afters = added.slice(0, MAX_LINES).map(splitIntoTokens);
  let next = 0;
  for (const [line, before] of removed.slice(0, MAX_LINES).map(splitIntoTokens).entries()) {
    const scores = afters.slice(next, next + LOOK_AHEAD).map((after) => measureSimilarity(before, after));
    const best = Math.max(...scores);
    if (best < MIN_SIMILARITY) continue;
    const partner = next + scores.indexOf(best);
    next = partner + 1;
    let left = 0;
    let right = 0;
    for (const part of diffArrays(before, afters[partner] ?? [])) {
      const { length } = part.value.join("");
      if (part.removed) changed.removed.push({ line, from: left, to: left + length });
      if (part.added) changed.added.push({ line: partner, from: right, to: right + length });
      if (!part.added) left += length;
      if (!part.removed) right += length;
    }
  }
  return changed;
}
