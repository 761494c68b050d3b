import { splitLines } from "./lines";

// Both the text and what is looked for have LF endings here.

export interface Match {
  start: number;
  end: number;
  /** Gives a line of the replacement the file's indentation. Undefined if it would start left of the margin. */
  reindent?(line: string): string | undefined;
}

/** Overlapping ones too, since they make a text ambiguous. */
export function exactMatches(text: string, wanted: string): Match[] {
  const matches: Match[] = [];
  for (let start = text.indexOf(wanted); start >= 0; start = text.indexOf(wanted, start + 1))
    matches.push({ start, end: start + wanted.length });
  return matches;
}

function getIndent(line: string): string {
  return /^[ \t]*/.exec(line)?.[0] ?? "";
}

function columns(indent: string, tab: number): number {
  return indent.replaceAll("\t", " ".repeat(tab)).length;
}

/** The one shift, at a usual tab width, that takes every indentation as it was given to the file's. */
function reindenter(pairs: { given: string; actual: string }[], tabs: boolean): Match["reindent"] {
  const fits = [4, 2, 8].flatMap((tab) => {
    const [shift = 0, ...others] = new Set(
      pairs.map(({ given, actual }) => columns(actual, tab) - columns(given, tab)),
    );
    return others.length === 0 ? [{ tab, shift }] : [];
  });
  const fit = fits.find(({ shift }) => shift === 0) ?? fits[0];
  if (!fit) return undefined;
  return (line) => {
    if (line.trim() === "") return line;
    const indent = getIndent(line);
    const width = columns(indent, fit.tab) + fit.shift;
    if (width < 0) return undefined;
    const made = tabs ? "\t".repeat(Math.floor(width / fit.tab)) + " ".repeat(width % fit.tab) : " ".repeat(width);
    return (pairs.find(({ given }) => given === indent)?.actual ?? made) + line.slice(indent.length);
  };
}

/** Whole lines that differ only in trailing whitespace, and in indentation by one and the same shift. */
export function looseMatches(text: string, wanted: string): Match[] {
  const lines = splitLines(text);
  const wantedLines = splitLines(wanted);
  const bare = lines.map((line) => line.trim());
  const wantedBare = wantedLines.map((line) => line.trim());
  if (wantedBare.every((line) => line === "")) return [];
  const fileHasTabs = /^\t/m.test(text);
  const matches: Match[] = [];
  let start = 0;
  for (const [first, line] of lines.entries()) {
    if (wantedBare.every((bareLine, offset) => bare[first + offset] === bareLine)) {
      const found = lines.slice(first, first + wantedLines.length);
      const pairs = wantedLines
        .map((given, offset) => ({ given: getIndent(given), actual: getIndent(found[offset] ?? "") }))
        .filter((_, offset) => wantedBare[offset] !== "");
      const indents = pairs.map(({ actual }) => actual).join("");
      const reindent = reindenter(pairs, indents ? indents.includes("\t") : fileHasTabs);
      const span = found.join("");
      const end = start + span.length - (span.endsWith("\n") && !wanted.endsWith("\n") ? 1 : 0);
      if (reindent) matches.push({ start, end, reindent });
    }
    start += line.length;
  }
  return matches;
}
