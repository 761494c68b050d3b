const LOOK_AHEAD_LINES = 50;

/**
 * Each line keeps its ending, so that joining them gives the text back. Given the lines of a similar text, it reuses
 * their strings where it can, so that two versions of a large file take little more memory than one.
 */
export function splitLines(text: string, similar: readonly string[] = []): string[] {
  const lines: string[] = [];
  let next = 0;
  for (let start = 0; start < text.length; ) {
    const end = text.indexOf("\n", start) + 1 || text.length;
    let line: string | undefined;
    for (let at = next; line === undefined && at < Math.min(next + LOOK_AHEAD_LINES, similar.length); at++) {
      const candidate = similar[at] ?? "";
      if (candidate.length !== end - start || !text.startsWith(candidate, start)) continue;
      line = candidate;
      next = at + 1;
    }
    lines.push(line ?? text.slice(start, end));
    start = end;
  }
  return lines;
}

/** Empty for a last line that has none. */
export function getLineEnding(line: string): string {
  if (!line.endsWith("\n")) return "";
  return line.endsWith("\r\n") ? "\r\n" : "\n";
}

export function withoutEnding(line: string): string {
  return line.slice(0, line.length - getLineEnding(line).length);
}

/** A line that has no ending stays without one. */
export function withEnding(line: string, ending: string): string {
  return ending && line.endsWith("\n") ? withoutEnding(line) + ending : line;
}

export function toLf(text: string): string {
  return text.replaceAll("\r\n", "\n");
}

/** The ending of the line that holds `offset`, or else of the line before. Empty if the text has no line ending. */
export function endingAt(text: string, offset: number): string {
  const next = text.indexOf("\n", offset);
  const at = next < 0 ? text.lastIndexOf("\n") : next;
  return getLineEnding(text.slice(Math.max(at - 1, 0), at + 1));
}
