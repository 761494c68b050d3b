import { Refusal } from "../run/errors";
import { diffLines, findFirstIndex, trimCommonEnds } from "./diff";
import { countStrays, type Text, toBytes, toText } from "./encoding";
import { endingAt, getLineEnding, splitLines, toLf, withEnding } from "./lines";
import { exactMatches, looseMatches, type Match } from "./match";
import { describeMiss } from "./near-miss";

export interface Edit {
  old_text: string;
  new_text: string;
  replace_all?: boolean;
}

/** `damaged` says that it is not valid in its encoding. */
type OpenFile = Text & { damaged: boolean };

function open(bytes: Uint8Array): OpenFile {
  const file = toText(bytes);
  if (!file) throw new Refusal("This file is binary. To replace it, delete it first, or use a command.");
  return { ...file, damaged: countStrays(file.text) > 0 };
}

/** What a reader sees as U+FFFD stays the byte that it was, and only ASCII goes in between. */
function keepStrays({ form }: OpenFile, removed: string, added: string): string {
  const { start, end, newEnd } = trimCommonEnds(removed.toWellFormed(), added);
  const inserted = added.slice(start, newEnd);
  const foreign = /\P{ASCII}/u.exec(inserted)?.[0];
  if (foreign === undefined) return removed.slice(0, start) + inserted + removed.slice(end);
  throw new Refusal(
    `This file is not valid ${form.encoding} and its encoding is unknown, so only ASCII may be inserted, and "${foreign}" is not. ` +
      "Write it as an escape, or make smaller edits that leave such characters where they are.",
  );
}

/**
 * The new text for a match in the file's own text. Lines that `given` and `wanted` share keep the bytes that
 * they have in the file. The others take the line ending of what they replace or stand beside.
 */
function replacement(file: OpenFile, match: Match, given: string, wanted: string): string {
  const actual = splitLines(file.text.slice(match.start, match.end));
  const lines = splitLines(wanted);
  let result = "";
  let next = 0;
  for (const span of diffLines(splitLines(toLf(given)), splitLines(toLf(wanted)))) {
    result += actual.slice(next, span.start).join("");
    const removed = actual.slice(span.start, span.end);
    let ending = getLineEnding(actual[span.start - 1] ?? "");
    const added = lines.slice(span.newStart, span.newEnd).map((line, offset) => {
      const indented = match.reindent ? match.reindent(line) : line;
      if (indented === undefined)
        throw new Refusal("old_text is indented further than the file. Copy the file's indentation exactly.");
      if (!line.endsWith("\n")) return indented;
      ending = getLineEnding(removed[offset] ?? "") || ending || endingAt(file.text, match.start);
      return withEnding(indented, ending);
    });
    result += file.damaged ? keepStrays(file, removed.join(""), added.join("")) : added.join("");
    next = span.end;
  }
  return result + actual.slice(next).join("");
}

function findMatches(text: string, { old_text, new_text, replace_all }: Edit): Match[] {
  const wanted = toLf(old_text);
  if (wanted === "" && text === "") return [{ start: 0, end: 0 }];
  if (wanted === "") throw new Refusal("old_text is empty. Give the text to replace, or the line to insert beside.");
  const exact = exactMatches(text, wanted);
  const matches = exact.length > 0 ? exact : looseMatches(text, wanted);
  if (matches.length === 0) {
    const done = new_text.trim().length > 20 && text.includes(toLf(new_text));
    throw new Refusal(
      `old_text is not in the file${done ? ", but new_text is, so this edit may have been made already" : ""}. ` +
        describeMiss(text, wanted),
    );
  }
  if (matches.length === 1 || replace_all) return matches;
  const lines = matches.slice(0, 5).map(({ start }) => text.slice(0, start).split("\n").length);
  throw new Refusal(
    `old_text is in the file ${matches.length} times, at lines ${lines.join(", ")}${matches.length > 5 ? " and more" : ""}. ` +
      "Add lines around it to make it unique, or set replace_all.",
  );
}

function applyEdit(file: OpenFile, edit: Edit): string {
  // Matching sees no CR before an LF. These are the offsets, in what it sees, of the LFs that had one.
  const returns = Array.from(file.text.matchAll(/\r\n/g), ({ index }, count) => index - count);
  const inFile = (offset: number): number => offset + findFirstIndex(returns, (at) => at >= offset);
  const given = edit.old_text.toWellFormed();
  const wanted = edit.new_text.toWellFormed();
  let result = "";
  let next = 0;
  for (const found of findMatches(toLf(file.text.toWellFormed()), { ...edit, old_text: given })) {
    const match = { ...found, start: inFile(found.start), end: inFile(found.end) };
    if (match.start < next) continue;
    result += file.text.slice(next, match.start) + replacement(file, match, given, wanted);
    next = match.end;
  }
  return result + file.text.slice(next);
}

/** Makes the edits in order, all or none. No byte outside them changes. */
export function applyEdits(bytes: Uint8Array, edits: readonly Edit[]): Uint8Array {
  const file = open(bytes);
  for (const [index, edit] of edits.entries()) {
    try {
      file.text = applyEdit(file, edit);
    } catch (error) {
      if (!(error instanceof Refusal) || edits.length === 1) throw error;
      throw new Refusal(`Edit ${index + 1} of ${edits.length} failed, so none was made. ${error.message}`);
    }
  }
  return toBytes(file);
}

/** The bytes of a file with this content. One that exists keeps its encoding, byte order mark and line endings. */
export function rewrite(existing: Uint8Array | undefined, content: string): Uint8Array {
  if (!existing?.length) return new TextEncoder().encode(content);
  const file = open(existing);
  const wanted = content.toWellFormed().replace(/^\ufeff/, "");
  const text = replacement(file, { start: 0, end: file.text.length }, file.text.toWellFormed(), wanted);
  if (countStrays(text) < countStrays(file.text))
    throw new Refusal(
      `This file has bytes that are not valid ${file.form.encoding}, shown as \ufffd, which this content would destroy. ` +
        "Use edit_file on the parts that must change, or delete the file first if they are meant to go.",
    );
  return toBytes({ form: file.form, text });
}
