import { diffLines, findFirstIndex, type Span } from "./diff";
import { getLineEnding, withEnding } from "./lines";

type Range = Pick<Span, "start" | "end">;

/** Lines that take the place of others. */
export interface Splice extends Range {
  lines: string[];
}

export function toSplices(spans: readonly Span[], after: string[]): Splice[] {
  return spans.map(({ start, end, newStart, newEnd }) => ({ start, end, lines: after.slice(newStart, newEnd) }));
}

/** The splices are in order, and count in the lines as given. */
export function splice(lines: string[], splices: readonly Splice[]): string[] {
  const kept = (index: number): string[] => lines.slice(splices[index - 1]?.end ?? 0, splices[index]?.start);
  return [...splices.flatMap((one, index) => [kept(index), one.lines]), kept(splices.length)].flat();
}

/** Neighbours do not collide. Two insertions in one place do, since nothing says which comes first. */
function overlap(a: Range, b: Range): boolean {
  return (a.start < b.end && b.start < a.end) || (a.start === b.end && b.start === a.end);
}

function touch(a: Range, b: Range): boolean {
  return a.start <= b.end && b.start <= a.end;
}

/** The stretch of `from` that `wanted` and `made` cover, as each of them leaves it, and where `wanted` lies in it. */
function applyBothWays(
  from: string[],
  wanted: Splice,
  made: Splice[],
): { ours: string[]; theirs: string[]; at: Range } {
  const start = Math.min(wanted.start, made[0]?.start ?? wanted.start);
  const stretch = from.slice(start, Math.max(wanted.end, made.at(-1)?.end ?? 0));
  const shifted = (one: Splice): Splice => ({ ...one, start: one.start - start, end: one.end - start });
  const at = { start: wanted.start - start, end: wanted.start - start + wanted.lines.length };
  return { ours: splice(stretch, [shifted(wanted)]), theirs: splice(stretch, made.map(shifted)), at };
}

/** Whether the changes that collide with `wanted` hold it, perhaps among others. */
function containsChange(from: string[], wanted: Splice, made: Splice[]): boolean {
  const { ours, theirs, at } = applyBothWays(from, wanted, made);
  const shrinks = wanted.lines.length < wanted.end - wanted.start;
  return !diffLines(ours, theirs).some((span) =>
    // Where lines are to go, a new neighbour may be one of them, edited.
    shrinks && span.newEnd > span.newStart ? touch(span, at) : at.end > at.start && overlap(span, at),
  );
}

/** Among repeated lines, one insertion or removal can be described at several places. */
function isSameChange(from: string[], wanted: Splice, made: Splice | undefined): boolean {
  if (made?.lines.length !== wanted.lines.length || made.end - made.start !== wanted.end - wanted.start) return false;
  if (wanted.lines.length > 0 && wanted.end > wanted.start) return false;
  const { ours, theirs } = applyBothWays(from, wanted, [made]);
  return ours.every((line, index) => line === theirs[index]);
}

/** Someone who makes a change by hand may put the new lines beside the old ones. Making it too would double them. */
function duplicatesNeighbour(wanted: Splice, neighbour: Splice): boolean {
  const joinTrimmed = ({ lines }: Splice): string => `\n${lines.map((line) => line.trim()).join("\n")}\n`;
  const has = (outer: string, inner: string): boolean => inner.trim() !== "" && outer.includes(inner);
  const ours = joinTrimmed(wanted);
  const theirs = joinTrimmed(neighbour);
  return has(ours, theirs) || has(theirs, ours);
}

function findUniformEnding(lines: string[]): string | undefined {
  const endings = new Set(lines.map(getLineEnding));
  endings.delete("");
  return endings.size > 1 ? undefined : ([...endings][0] ?? "");
}

/**
 * Makes splices that were meant for `original` in `now`, which someone else has changed since. What is there
 * already is passed over. `misfits` are the indexes of those whose own lines have changed, or whose new lines have
 * been put right beside them. They are left out.
 */
export function mergeLines(
  original: string[],
  splices: readonly Splice[],
  now: string[],
): { lines: string[]; conflicts: number[] } {
  const was = findUniformEnding(original);
  const is = findUniformEnding(now);
  const convert = (lines: string[]): string[] =>
    is && was !== "" && was !== is ? lines.map((line) => withEnding(line, is)) : lines;
  const from = convert(original);
  const spans = diffLines(from, now);
  const made = toSplices(spans, now);
  const claimed = new Set<Splice>();
  const fitting: Splice[] = [];
  const conflicts: number[] = [];
  for (const [index, given] of splices.entries()) {
    const wanted = { ...given, lines: convert(given.lines) };
    const first = findFirstIndex(made, ({ end }) => end >= wanted.start);
    const last = findFirstIndex(made, ({ start }) => start > wanted.end);
    const near = made.slice(Math.max(first - 1, 0), last + 1);
    const colliding = near.filter((one) => overlap(one, wanted));
    if (colliding.length > 0) {
      if (!containsChange(from, wanted, colliding)) conflicts.push(index);
      for (const one of colliding) claimed.add(one);
      continue;
    }
    const twin = near.find((one) => !claimed.has(one) && isSameChange(from, wanted, one));
    if (twin) {
      claimed.add(twin);
      continue;
    }
    if (near.some((one) => touch(one, wanted) && duplicatesNeighbour(wanted, one))) {
      conflicts.push(index);
      continue;
    }
    const previous = spans[findFirstIndex(spans, ({ end }) => end > wanted.start) - 1];
    const shift = previous ? previous.newEnd - previous.end : 0;
    fitting.push({ start: wanted.start + shift, end: wanted.end + shift, lines: wanted.lines });
  }
  const lines = splice(now, fitting);
  // One side may have dropped the final line ending while the other added lines after it.
  const ended = lines.map((line, at) => (at === lines.length - 1 || line.endsWith("\n") ? line : line + (is || "\n")));
  return { lines: ended, conflicts };
}
