import { withoutEnding } from "./lines";
import { findUniformEnding, type Splice, splice } from "./merge";

// Git's markers, which editors offer to resolve. The labels tell ours from those of a merge of the user's own.

const OPEN = "<<<<<<< Yours";
const DIVIDER = "=======";
const CLOSE = ">>>>>>> Crewboard's proposal";

/** Sets each splice's lines beside those that it would replace. Splices that overlap an earlier one are left out. */
export function addMarkers(lines: string[], splices: readonly Splice[]): string[] {
  const ending = findUniformEnding(lines) || "\n";
  const marked: Splice[] = [];
  for (const { start, end, lines: proposed } of splices) {
    if (start < (marked.at(-1)?.end ?? 0)) continue;
    const block = [OPEN, ...lines.slice(start, end), DIVIDER, ...proposed, CLOSE];
    marked.push({ start, end, lines: block.map((line) => (line.endsWith("\n") ? line : line + ending)) });
  }
  const lacksEnding = (line: string, at: number, all: string[]): boolean => at < all.length - 1 && !line.endsWith("\n");
  return splice(lines, marked).map((line, at, all) => (lacksEnding(line, at, all) ? line + ending : line));
}

export function hasMarkers(lines: readonly string[]): boolean {
  return lines.some((line) => line.startsWith(OPEN) || line.startsWith(CLOSE));
}

/** The user's side of each block that is still open. */
export function withoutMarkers(lines: string[]): string[] {
  const kept: string[] = [];
  let side: "outside" | "yours" | "proposed" = "outside";
  for (const line of lines) {
    const text = withoutEnding(line);
    if (text === OPEN) side = "yours";
    else if (text === DIVIDER && side === "yours") side = "proposed";
    else if (text === CLOSE) side = "outside";
    else if (side !== "proposed") kept.push(line);
  }
  return kept;
}
