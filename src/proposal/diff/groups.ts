import { findCauses, isGenerated } from "./generated";
import type { FileChange, HunkSpan } from "./hunks";

/** Hunks with at most this many lines between them are read as one change. */
const NEAR_LINES = 8;
/** A decision covers no more lines than this, unless one hunk does. */
const MAX_GROUP_LINES = 100;
const FUNCTION_HEADER = /\b(function|def|fn|func|fun)\b|=>\s*[{(]?\s*$|\)[^()]*\{\s*$/;
const CONTROL_FLOW = /^\W*(if|else|for|foreach|while|switch|catch|with|class)\b/;

const measureIndent = (line: string): number => (line.trim() === "" ? Number.POSITIVE_INFINITY : line.search(/\S/));

/** By indentation: a function starts further left, somewhere above, than every line from one hunk to the next. */
function areInOneFunction(head: string[], first: HunkSpan, second: HunkSpan): boolean {
  let indent = Math.min(...head.slice(first.newEnd, second.newStart + 1).map(measureIndent));
  const above = head.slice(Math.max(first.newEnd - MAX_GROUP_LINES, 0), first.newEnd).reverse();
  for (const line of above) {
    if (measureIndent(line) >= indent) continue;
    if (FUNCTION_HEADER.test(line) && !CONTROL_FLOW.test(line)) return true;
    indent = measureIndent(line);
  }
  return false;
}

function groupWithinFile({ hunks, text }: FileChange, groups: Map<string, string>): void {
  let first: HunkSpan | undefined;
  for (const [index, hunk] of hunks.entries()) {
    const previous = hunks[index - 1];
    const joins =
      first &&
      previous &&
      hunk.newStart - first.newStart <= MAX_GROUP_LINES &&
      (hunk.start - previous.end <= NEAR_LINES || areInOneFunction(text?.head ?? [], previous, hunk));
    if (!first || !joins) first = hunk;
    groups.set(hunk.id, first.id);
  }
}

export interface Grouping {
  /** For each hunk's id, that of its group. */
  groups: Map<string, string>;
  generated: Set<string>;
}

/** Joins hunks into the decisions that a reader would make. A hunk's own id does not depend on its group. */
export function groupHunks(changes: readonly FileChange[]): Grouping {
  const groups = new Map<string, string>();
  const generated = new Set(changes.filter(isGenerated));
  const written = changes.filter((change) => !generated.has(change));
  for (const change of written) groupWithinFile(change, groups);
  for (const change of generated) {
    const ids = [...findCauses(change, written), change].flatMap(({ hunks }) => hunks.map(({ id }) => id));
    const [first = ""] = ids;
    const group = groups.get(first) ?? first;
    for (const id of ids) groups.set(id, group);
  }
  return { groups, generated: new Set([...generated].map(({ path }) => path)) };
}
