import type { Hunk, ProposedFile } from "../../engine/index";

/** Where a hunk is in the review's text. Its removed rows come first, and a decided hunk has only one kind. */
export interface Span {
  hunk: Hunk;
  start: number;
  firstAdded: number;
  end: number;
}

/** A file's old and new lines in one text. Rows count from 0. */
export interface Layout {
  file: ProposedFile;
  text: string;
  rowCount: number;
  spans: Span[];
  /** One line stands for all of a generated file. */
  folded?: boolean;
}

export function describeSize({ hunks, opaque }: ProposedFile): string {
  const count = (side: "added" | "removed"): number => hunks.reduce((sum, hunk) => sum + hunk[side].length, 0);
  const parts = [count("added") && `+${count("added")}`, count("removed") && `−${count("removed")}`];
  return opaque ?? parts.filter(Boolean).join(" ");
}

function layOutFolded(file: ProposedFile): Layout {
  const spans = file.hunks.map((hunk) => ({ hunk, start: 0, firstAdded: 0, end: 0 }));
  return {
    file,
    text: `This file is generated, so its lines are folded (${describeSize(file)}).`,
    rowCount: 1,
    spans,
    folded: true,
  };
}

/** An accepted hunk shows what the user's file has now. */
export function layOut(file: ProposedFile, { folded = false } = {}): Layout {
  if (folded) return layOutFolded(file);
  const { baseLines } = file;
  const hunks = [...file.hunks, ...file.fixedLines].sort(
    (a, b) => a.baseLine - b.baseLine || a.headLine - b.headLine || a.added.length - b.added.length,
  );
  const parts: string[][] = [];
  const spans: Span[] = [];
  let baseLine = 0;
  let row = 0;
  for (const hunk of hunks) {
    const context = baseLines.slice(baseLine, hunk.baseLine);
    const removed = hunk.state === "accepted" ? [] : hunk.removed;
    const added = hunk.state === "rejected" ? [] : (hunk.edited?.lines ?? hunk.added);
    const start = row + context.length;
    row = start + removed.length + added.length;
    baseLine = hunk.baseLine + hunk.removed.length;
    parts.push(context, removed, added);
    spans.push({ hunk, start, firstAdded: start + removed.length, end: row });
  }
  const rows = [...parts, baseLines.slice(baseLine)].flat();
  // The editor would start a new row at a lone carriage return.
  return { file, text: rows.join("\n").replaceAll("\r", "␍"), rowCount: Math.max(rows.length, 1), spans };
}

/** The row of a line of the file as proposed, which counts from 1. A rejected line gives its hunk's row. */
export function lineToRow({ spans, rowCount }: Layout, line: number): number {
  const span = spans.findLast(({ hunk }) => hunk.headLine < line);
  let row = line - 1;
  if (span) {
    const offset = row - span.hunk.headLine;
    const past = offset - span.hunk.added.length;
    if (past >= 0) row = span.end + past;
    else
      row =
        span.hunk.state === "rejected"
          ? span.start
          : Math.min(span.firstAdded + offset, Math.max(span.end - 1, span.start));
  }
  return Math.max(0, Math.min(row, rowCount - 1));
}

/** The line of the file as proposed. A removed row gives the line that takes its place. */
export function rowToLine({ spans }: Layout, row: number): number {
  const span = spans.findLast(({ start }) => start <= row);
  if (!span) return row + 1;
  const { headLine, added } = span.hunk;
  return 1 + headLine + (row >= span.end ? added.length + row - span.end : Math.max(0, row - span.firstAdded));
}

export function isUndecided({ state }: Hunk): boolean {
  return state === "undecided";
}

export function undecidedHunks(files: readonly ProposedFile[]): Hunk[] {
  return files.flatMap(({ hunks }) => hunks.filter(isUndecided));
}
