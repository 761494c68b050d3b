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

/** Undefined where the endings are mixed, and empty where no line has one. */
export function findUniformEnding(lines: string[]): string | undefined {
  const endings = new Set(lines.map(getLineEnding));
  endings.delete("");
  return endings.size > 1 ? undefined : ([...endings][0] ?? "");
}

/** How a splice stands against a text that someone else has changed. Its range counts in that text. */
export interface Placement extends Splice {
  /** `made`: the text has it already. `conflict`: its own lines have changed, or its new lines are right beside them. */
  outcome: "fits" | "made" | "conflict";
  /** The other side's changes that it meets, which count in the original. */
  met: Splice[];
}

/** Finds where splices that were meant for `original` belong in `now`. Their lines get the endings of `now`. */
export function placeSplices(original: string[], splices: readonly Splice[], now: string[]): Placement[] {
  const was = findUniformEnding(original);
  const is = findUniformEnding(now);
  const convert = (lines: string[]): string[] =>
    is && was !== "" && was !== is ? lines.map((line) => withEnding(line, is)) : lines;
  const from = convert(original);
  const spans = diffLines(from, now);
  const made = toSplices(spans, now);
  const claimed = new Set<Splice>();

  function place(wanted: Splice, outcome: Placement["outcome"], met: Splice[]): Placement {
    const { ours, theirs, at } = applyBothWays(from, wanted, met);
    const start = wanted.start - at.start;
    const previous = spans[(met[0] ? made.indexOf(met[0]) : findFirstIndex(spans, ({ end }) => end > start)) - 1];
    const shifted = start + (previous ? previous.newEnd - previous.end : 0);
    return { outcome, met, start: shifted, end: shifted + theirs.length, lines: ours };
  }

  return splices.map((given) => {
    const wanted = { ...given, lines: convert(given.lines) };
    const first = findFirstIndex(made, ({ end }) => end >= wanted.start);
    const last = findFirstIndex(made, ({ start }) => start > wanted.end);
    const near = made.slice(Math.max(first - 1, 0), last + 1);
    const overlapping = near.filter((one) => overlap(one, wanted));
    if (overlapping.length > 0) {
      for (const one of overlapping) claimed.add(one);
      return place(wanted, containsChange(from, wanted, overlapping) ? "made" : "conflict", overlapping);
    }
    const twin = near.find((one) => !claimed.has(one) && isSameChange(from, wanted, one));
    if (twin) {
      claimed.add(twin);
      return place(wanted, "made", [twin]);
    }
    const duplicates = near.filter((one) => touch(one, wanted) && duplicatesNeighbour(wanted, one));
    return place(wanted, duplicates.length > 0 ? "conflict" : "fits", duplicates);
  });
}

/**
 * Makes splices that were meant for `original` in `now`, which someone else has changed since. What is there
 * already is passed over. `conflicts` are the indexes of the splices that were left out.
 */
export function mergeLines(
  original: string[],
  splices: readonly Splice[],
  now: string[],
): { lines: string[]; conflicts: number[] } {
  const placements = placeSplices(original, splices, now);
  const fitting = placements.filter(({ outcome }) => outcome === "fits");
  const conflicts = placements.flatMap(({ outcome }, index) => (outcome === "conflict" ? [index] : []));
  return { lines: endLines(splice(now, fitting), findUniformEnding(now) || "\n"), conflicts };
}

/** One side may have dropped the final line ending while the other added lines after it. */
function endLines(lines: string[], ending: string): string[] {
  return lines.map((line, at) => (at === lines.length - 1 || line.endsWith("\n") ? line : line + ending));
}
