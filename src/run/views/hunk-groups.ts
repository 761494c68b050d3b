interface GroupedHunk {
  id: string;
  group: string;
  state: "undecided" | "accepted" | "rejected";
}

/**
 * The decisions that some hunks come to, in order: those of one group that are in the same state are one, unless the
 * user has split the group.
 */
export function listDecisions<Hunk extends GroupedHunk>(
  hunks: readonly Hunk[],
  split: ReadonlySet<string> = new Set(),
): [Hunk, ...Hunk[]][] {
  const decisions = new Map<string, [Hunk, ...Hunk[]]>();
  for (const hunk of hunks) {
    const key = split.has(hunk.group) ? hunk.id : `${hunk.group} ${hunk.state}`;
    const decision = decisions.get(key);
    if (decision) decision.push(hunk);
    else decisions.set(key, [hunk]);
  }
  return [...decisions.values()];
}
