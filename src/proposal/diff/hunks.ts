import { createHash } from "node:crypto";
import { LIMITS } from "../../run/limits";
import { diffLines, type Span, trimCommonEnds } from "../../text/diff";
import { type Content, isLink, type Lines, MODES, sameForm, toLines } from "../content";
import type { FileAtPath } from "./renames";

export type HunkSpan = Span & { id: string };

/** One file's change in a revision, cut into the hunks that the user decides on. */
export interface FileChange {
  /** Its path in the head, unless it is removed. */
  path: string;
  before: FileAtPath | null;
  after: FileAtPath | null;
  /** Both sides, if they can be shown as text. A side with no file has no lines. */
  text?: { base: string[]; head: string[] };
  /** Set if its hunks can be made one by one. Without it there is one hunk, for the whole file. */
  form?: Lines["form"];
  /** What changes besides its lines and its name. */
  note?: string;
  hunks: HunkSpan[];
}

const NO_LINES: Span = { start: 0, end: 0, newStart: 0, newEnd: 0 };
const MAX_FILLER_LINES = 2;
const FILLER = /^[\s{}()[\];,]*$/;

function hash(...pieces: (string | Uint8Array)[]): string {
  const digest = createHash("sha256");
  for (const piece of pieces) digest.update(`${piece.length}:`).update(piece);
  return digest.digest("hex").slice(0, 16);
}

/**
 * A block that is added or removed among like ones can start at several lines, and the comparison picks the last.
 * This moves it up to where a blank line sets it off, so that a new function comes with its own comment and brace.
 */
function alignBlocks(spans: Span[], base: string[], head: string[]): Span[] {
  return spans.map((span, index) => {
    const { start, end, newStart, newEnd } = span;
    if (start < end && newStart < newEnd) return span;
    const [lines, first, last] = start < end ? [base, start, end - 1] : [head, newStart, newEnd - 1];
    const room = start - (spans[index - 1]?.end ?? -1);
    for (let up = 0; up < room; up++) {
      if (lines[first - up]?.trim() === "" || lines[last - up]?.trim() === "")
        return { start: start - up, end: end - up, newStart: newStart - up, newEnd: newEnd - up };
      if (lines[first - up - 1] !== lines[last - up]) break;
    }
    return span;
  });
}

/** Changes with only a blank line or a brace between them are one change to a reader. */
function joinNeighbours(spans: Span[], base: string[]): Span[] {
  const joined: Span[] = [];
  for (const span of spans) {
    const last = joined.at(-1);
    const near = last && span.start - last.end <= MAX_FILLER_LINES;
    if (near && base.slice(last.end, span.start).every((line) => FILLER.test(line)))
      joined[joined.length - 1] = { ...last, end: span.end, newEnd: span.newEnd };
    else joined.push(span);
  }
  return joined;
}

/** An id names its place by the lines around it and how often they came before, so other changes do not move it. */
function assignIds(name: string, spans: Span[], base: string[], head: string[]): HunkSpan[] {
  const firstLines = new Set(spans.map(({ start }) => base[start]));
  const seen = new Map<string, number>();
  const hunks: HunkSpan[] = [];
  for (let at = 0, span = spans[0]; span; at++, span = spans[hunks.length]) {
    if (!firstLines.has(base[at])) continue;
    const place = base.slice(Math.max(at - 1, 0), at + 2).join("");
    const count = (seen.get(place) ?? 0) + 1;
    seen.set(place, count);
    if (at !== span.start) continue;
    const removed = base.slice(span.start, span.end);
    const added = head.slice(span.newStart, span.newEnd);
    hunks.push({ ...span, id: hash(name, place, `${count}`, removed.join(""), added.join("")) });
  }
  return hunks;
}

function describeModeChange(before: Content | undefined, after: Content | undefined): string | undefined {
  if (!before || !after || before.mode === after.mode) return undefined;
  return after.mode === MODES.executable ? "made executable" : "no longer executable";
}

export function cutIntoHunks(path: string, before: FileAtPath | null, after: FileAtPath | null): FileChange {
  const name = `${before?.path}\0${after?.path}`;
  const sides = [before, after].flatMap((side) => side?.content ?? []);
  const whole = (span: Span): HunkSpan[] => [
    { ...span, id: hash(name, ...sides.flatMap(({ mode, bytes }) => [mode, bytes])) },
  ];
  const opaque = (note: string): FileChange => ({ path, before, after, note, hunks: whole(NO_LINES) });
  if (sides.some(isLink)) return opaque("a link");
  if (sides.some(({ bytes }) => bytes.length > LIMITS.fileBytes)) return opaque("too large to show");
  const old = before && toLines(before.content);
  const next = after && toLines(after.content, old);
  if (old === undefined || next === undefined) return opaque("binary");

  const text = { base: old?.lines ?? [], head: next?.lines ?? [] };
  const change = { path, before, after, text, note: describeModeChange(before?.content, after?.content) };
  const span = trimCommonEnds(text.base, text.head);
  const alike = span.start === span.end && span.newStart === span.newEnd;
  if (old && next && !sameForm(old.form, next.form))
    return { ...change, note: "its encoding or byte order mark changed", hunks: whole(alike ? NO_LINES : span) };
  if (!old || !next || alike) return { ...change, hunks: whole(alike ? NO_LINES : span) };
  const spans = joinNeighbours(alignBlocks(diffLines(text.base, text.head), text.base, text.head), text.base);
  return { ...change, form: next.form, hunks: assignIds(name, spans, text.base, text.head) };
}
