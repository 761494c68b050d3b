import { hasMarkers, withoutMarkers } from "../../text/conflict-markers";
import { toBytes } from "../../text/encoding";
import { withEnding } from "../../text/lines";
import { findUniformEnding, placeSplices, type Splice, splice } from "../../text/merge";
import { type Content, type Contents, sameBytes, sameText, toLines } from "../content";
import type { FileChange, HunkSpan } from "../diff/hunks";
import type { FileAtPath } from "../diff/renames";
import { buildFile, buildLines, planToggles, type Step } from "../write/steps";

/** What the journal says of the hunks. It settles only what the text leaves open. */
export interface Recorded {
  accepted: ReadonlySet<string>;
  resolved: ReadonlySet<string>;
}

/** Which of one file's hunks the user's text holds. */
export interface Located {
  present: string[];
  /** For those of them that were edited after they were accepted, the lines that are there now. */
  edited: Map<string, string[]>;
  /** Makes those edits, and none of the user's others. */
  edits?: Step;
  /** A merge by hand is under way. */
  hasMarkers?: boolean;
}

const holding = (present: string[]): Located => ({ present, edited: new Map() });

/** A renamed file is at its new path once a hunk of it is accepted, unless the user has brought the old one back. */
export function findUserFile({ path, before }: FileChange, files: Contents): FileAtPath | undefined {
  const moved = files.get(path);
  const old = before && before.path !== path && files.get(before.path);
  if (old && (!moved || sameText(old, before.content))) return { path: before.path, content: old };
  return moved ? { path, content: moved } : undefined;
}

function locateWhole(change: FileChange, id: string, now: Content, wasAccepted: boolean): Located {
  const { path, before, after } = change;
  if (!after) return holding([]);
  if (before && sameBytes(before.content, after.content)) {
    // Windows does not keep a mode.
    const hasMode = now.mode === after.content.mode || (wasAccepted && process.platform === "win32");
    return holding(hasMode || before.content.mode === after.content.mode ? [id] : []);
  }
  if ((before ? sameBytes : sameText)(now, after.content)) return holding([id]);
  if (!wasAccepted || (before && sameBytes(now, before.content))) return holding([]);
  const to = { path, content: { bytes: now.bytes, mode: now.mode } };
  return {
    present: [id],
    edited: new Map([[id, toLines(now)?.lines ?? []]]),
    edits: { path, from: after, to, ids: [] },
  };
}

function listWords(lines: string[]): string[] {
  return lines.join("").match(/[\p{L}\p{N}_]+/gu) ?? [];
}

/**
 * Whether the user's lines grew from the old ones and not from the new, as when the accepted text was discarded and the
 * place edited afterwards: the old lines are all there, and none of the words that the hunk brought.
 */
function lacksChange(removed: string[], added: string[], lines: string[]): boolean {
  const text = lines.join("");
  if (!removed.every((line) => text.includes(line.trim()))) return false;
  const old = new Set(listWords(removed));
  const brought = listWords(added).filter((word) => !old.has(word));
  const present = new Set(listWords(lines));
  if (brought.length > 0) return !brought.some((word) => present.has(word));
  // A hunk that brings no word is judged only if it takes some away.
  const kept = new Set(listWords(added));
  return [...old].some((word) => !kept.has(word));
}

/** Compares the user's lines with the file as the journal would have it, by trying to reverse each hunk's state there. */
function locateLines(
  change: FileChange,
  text: { base: string[]; head: string[] },
  now: string[],
  recorded: Recorded,
): Located {
  const expected = buildLines(change, text, recorded.accepted);
  const placements = placeSplices(expected, planToggles(change, text, recorded.accepted), now);
  const located = holding([]);
  const edits = new Set<Splice>();
  const isUndone = ({ id, start, end, newStart, newEnd }: HunkSpan, outcome: string, lines: string[]): boolean => {
    const removed = text.base.slice(start, end);
    // A merge by hand, or a fix, may well keep the old lines.
    if (recorded.resolved.has(id)) return outcome === "made" && lines.length === removed.length;
    return outcome === "made" || lacksChange(removed, text.head.slice(newStart, newEnd), lines);
  };
  for (const [index, { outcome, start, end, met }] of placements.entries()) {
    const hunk = change.hunks[index];
    if (!hunk) continue;
    const lines = now.slice(start, end);
    if (!recorded.accepted.has(hunk.id)) {
      if (outcome === "made") located.present.push(hunk.id);
    } else if (outcome === "fits") located.present.push(hunk.id);
    else if (!isUndone(hunk, outcome, lines)) {
      located.present.push(hunk.id);
      // One edit can span several hunks. The first of them shows it.
      located.edited.set(hunk.id, met.every((edit) => edits.has(edit)) ? [] : lines);
      for (const edit of met) edits.add(edit);
    }
  }
  if (edits.size > 0) located.edits = planEditStep(change, recorded.accepted, expected, [...edits]);
  return located;
}

function planEditStep(
  change: FileChange,
  made: ReadonlySet<string>,
  lines: string[],
  edits: Splice[],
): Step | undefined {
  const { path, form } = change;
  const from = buildFile(change, made);
  if (!from || !form) return undefined;
  const ending = findUniformEnding(lines) ?? "";
  const splices = edits.map((edit) => ({ ...edit, lines: edit.lines.map((line) => withEnding(line, ending)) }));
  const bytes = toBytes({ form, text: splice(lines, splices).join("") });
  return { path, from, to: { path, content: { mode: from.content.mode, bytes } }, ids: [], splices };
}

/** Where `files` does not say what is at the change's path, the journal is believed. */
export function locateHunks(change: FileChange, files: Contents, recorded: Recorded): Located {
  const { path, before, after, text, form, hunks } = change;
  const ids = hunks.map(({ id }) => id);
  if (!files.has(path)) return holding(ids.filter((id) => recorded.accepted.has(id)));
  const now = findUserFile(change, files);
  if (!now) return holding(after ? [] : ids);
  if (now.path !== path) return holding([]);
  const [first = ""] = ids;
  if (!before || !after || !text || !form) return locateWhole(change, first, now.content, recorded.accepted.has(first));
  if (sameBytes(now.content, after.content)) return holding(ids);
  const lines = !sameBytes(now.content, before.content) && toLines(now.content)?.lines;
  if (!lines) return holding([]);
  if (!hasMarkers(lines)) return locateLines(change, text, lines, recorded);
  return { ...locateLines(change, text, withoutMarkers(lines), recorded), hasMarkers: true };
}
