import { trimCommonEnds } from "./diff";
import { truncateMiddle } from "./truncate";

const SHOWN_LINES = 30;
const SHOWN_CHARACTERS = 300;
/** Lines of the wanted text that are compared with each line of the file. */
const SAMPLED_LINES = 40;

function collectWords(line: string): Set<string> {
  return new Set(line.toLowerCase().match(/[\p{L}\p{N}_]+/gu));
}

/** Where the wanted lines would start if they lay over the lines that share most of their words. */
function nearestStart(lines: string[], wanted: string[]): number | undefined {
  const samples = wanted.slice(0, SAMPLED_LINES).map(collectWords);
  const scores = new Map<number, number>();
  for (const [at, line] of lines.entries()) {
    const words = collectWords(line);
    for (const [offset, sample] of samples.entries()) {
      let shared = 0;
      for (const word of sample) if (words.has(word)) shared++;
      const likeness = shared / (sample.size + words.size - shared);
      if (shared * 2 >= sample.size && shared > 0) scores.set(at - offset, (scores.get(at - offset) ?? 0) + likeness);
    }
  }
  let best: [number, number] | undefined;
  for (const entry of scores) if (!best || entry[1] > best[1]) best = entry;
  return best?.[0];
}

function quote(text: string): string {
  const shown = JSON.stringify(truncateMiddle(text, SHOWN_CHARACTERS));
  const odd = /[^\x20-\x7e]/u.exec(text.slice(0, 2))?.[0]?.codePointAt(0);
  return odd && odd > 0x7e ? `${shown} (U+${odd.toString(16).toUpperCase().padStart(4, "0")})` : shown;
}

function difference(actual: string, given: string): string {
  const { start, end, newEnd } = trimCommonEnds(actual, given);
  if (actual.trim() === given.trim())
    return `differs in indentation or trailing space: the file has ${quote(actual)} and old_text ${quote(given)}`;
  return `has ${quote(actual.slice(start, end))} at column ${start + 1}, where old_text has ${quote(given.slice(start, newEnd))}`;
}

/** Says how the lines most like `wanted` differ from it, and shows them. Both texts have LF endings. */
export function describeMiss(text: string, wanted: string): string {
  const lines = text.split("\n");
  const wantedLines = wanted.replace(/\n$/, "").split("\n");
  const start = nearestStart(lines, wantedLines);
  if (start === undefined) return "No lines are close to it. Read the file again and copy the text exactly.";
  const fits = (given: string, offset: number): boolean => {
    const actual = lines[start + offset] ?? "";
    // The first and the last line may be parts of lines.
    return offset === 0
      ? actual.endsWith(given)
      : offset === wantedLines.length - 1
        ? actual.startsWith(given)
        : actual === given;
  };
  const offset = Math.max(
    wantedLines.findIndex((given, offset) => !fits(given, offset)),
    0,
  );
  const actual = lines[start + offset];
  const given = wantedLines[offset] ?? "";
  const first = Math.max(start, start + offset - SHOWN_LINES / 2, 0);
  const shown = lines.slice(first, Math.min(start + wantedLines.length, first + SHOWN_LINES));
  const cause =
    actual === undefined || actual === given
      ? "It reaches past the start or the end of the file."
      : `Line ${start + offset + 1} ${difference(actual, given)}.`;
  return `${cause} The nearest lines, from line ${first + 1}:\n${shown.map((line) => truncateMiddle(line, SHOWN_CHARACTERS)).join("\n")}`;
}
