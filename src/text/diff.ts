import { diffArrays } from "diff";

/** Items `start` to `end` of one list give way to items `newStart` to `newEnd` of another. Ends are exclusive. */
export interface Span {
  start: number;
  end: number;
  newStart: number;
  newEnd: number;
}

type Items = ArrayLike<string>;

/** The search costs the square of this. It is a count and not a time, so the same input gives the same spans. */
const MAX_EDITS = 600;
const MAX_DEPTH = 4;

/** The span without what both sides start and end with. */
export function trimCommonEnds(before: Items, after: Items, span: Span = spanAll(before, after)): Span {
  const rest = { ...span };
  const hasBothSides = (): boolean => rest.start < rest.end && rest.newStart < rest.newEnd;
  while (hasBothSides() && before[rest.start] === after[rest.newStart]) {
    rest.start++;
    rest.newStart++;
  }
  while (hasBothSides() && before[rest.end - 1] === after[rest.newEnd - 1]) {
    rest.end--;
    rest.newEnd--;
  }
  return rest;
}

function spanAll(before: Items, after: Items): Span {
  return { start: 0, end: before.length, newStart: 0, newEnd: after.length };
}

function findShortestDiff(before: string[], after: string[], within: Span): Span[] | undefined {
  const removed = before.slice(within.start, within.end);
  const added = after.slice(within.newStart, within.newEnd);
  // Without a comparator, the library first builds a set of each side's lines, which doubles a large file's memory.
  const parts = diffArrays(removed, added, { maxEditLength: MAX_EDITS, comparator: (one, other) => one === other });
  if (!parts) return undefined;
  const spans: Span[] = [];
  let { start, newStart } = within;
  for (const { added, removed, count } of parts) {
    const end = start + (added ? 0 : count);
    const newEnd = newStart + (removed ? 0 : count);
    const last = spans.at(-1);
    if (added || removed) {
      const continuesLast = last?.end === start && last.newEnd === newStart;
      if (continuesLast) spans[spans.length - 1] = { ...last, end, newEnd };
      else spans.push({ start, end, newStart, newEnd });
    }
    start = end;
    newStart = newEnd;
  }
  return spans;
}

function indexUniqueLines(lines: string[], start: number, end: number): Map<string, number | undefined> {
  const places = new Map<string, number | undefined>();
  for (const [offset, line] of lines.slice(start, end).entries())
    places.set(line, places.has(line) ? undefined : start + offset);
  return places;
}

interface Anchor {
  at: number;
  newAt: number;
  previous: Anchor | undefined;
}

/** The stretches between the longest run of lines that each side has once, in the same order (patience diff). */
function splitAtUniqueLines(before: string[], after: string[], within: Span): Span[] {
  const newPlaces = indexUniqueLines(after, within.newStart, within.newEnd);
  const piles: Anchor[] = [];
  for (const [line, at] of indexUniqueLines(before, within.start, within.end)) {
    const newAt = newPlaces.get(line);
    if (at === undefined || newAt === undefined) continue;
    const pile = findFirstIndex(piles, (top) => top.newAt > newAt);
    piles[pile] = { at, newAt, previous: piles[pile - 1] };
  }
  const gaps: Span[] = [];
  let { end, newEnd } = within;
  for (let anchor = piles.at(-1); anchor; anchor = anchor.previous) {
    gaps.push({ start: anchor.at + 1, end, newStart: anchor.newAt + 1, newEnd });
    end = anchor.at;
    newEnd = anchor.newAt;
  }
  return [{ ...within, end, newEnd }, ...gaps.reverse()];
}

/** Binary search: the first index from which on `holds` is true, or the length. */
export function findFirstIndex<Item>(items: readonly Item[], holds: (item: Item) => boolean): number {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (holds(items[middle] as Item)) high = middle;
    else low = middle + 1;
  }
  return low;
}

function diffWithin(before: string[], after: string[], within: Span, depth: number): Span[] {
  const span = trimCommonEnds(before, after, within);
  const removed = span.end - span.start;
  const added = span.newEnd - span.newStart;
  if (removed === 0 || added === 0) return removed + added === 0 ? [] : [span];
  const exact = findShortestDiff(before, after, span);
  if (exact) return exact;
  const gaps = depth < MAX_DEPTH ? splitAtUniqueLines(before, after, span) : [];
  return gaps.length > 1 ? gaps.flatMap((gap) => diffWithin(before, after, gap, depth + 1)) : [span];
}

/** Where two lists of lines differ, in order. Where the shortest answer would cost too much, the spans are wider. */
export function diffLines(before: string[], after: string[]): Span[] {
  return diffWithin(before, after, spanAll(before, after), 0);
}
