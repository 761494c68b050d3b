import { Refusal } from "../run/errors";
import type { Revision } from "../run/schema/revision";
import type { Finding, Flag } from "../run/schema/verdicts";
import type { RunState } from "../run/state/state";
import { diffLines } from "../text/diff";
import { applyEdits } from "../text/edit";
import type { Objects } from "../workspace/workspace";
import type { ProposalContext } from "./apply-context";
import { type Content, isLink, readCommit, sameBytes, storeContents, toLines } from "./content";
import type { FileChange } from "./diff/hunks";
import { findFlags } from "./flags";
import type { Conflict, Step } from "./write/steps";

type Edit = NonNullable<Finding["fix"]>;

/** A reviewer's fix that fits the head. */
export interface Fix {
  finding: number;
  path: string;
  edit: Edit;
  head: Content;
}

const fixesByReview = new WeakMap<Finding[], Fix[]>();

const flagsByFix = new WeakMap<Fix, Flag[]>();

function tryEdit(bytes: Uint8Array, edit: Edit): Uint8Array | Refusal {
  try {
    return applyEdits(bytes, [edit]);
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}

function fits(bytes: Uint8Array, fix: Edit): boolean {
  const fixed = tryEdit(bytes, fix);
  return !(fixed instanceof Refusal) && Buffer.compare(fixed, bytes) !== 0;
}

/** The fixes of the head's last review. A finding whose fix does not fit is shown as a remark alone. */
export async function listFixes(objects: Objects, state: RunState, { head }: Revision): Promise<Fix[]> {
  const findings = state.reviews.findLast(({ tree }) => tree === head.tree)?.findings ?? [];
  const cached = fixesByReview.get(findings);
  if (cached) return cached;
  const files = await readCommit(
    objects,
    head.commit,
    findings.flatMap(({ path, fix }) => (fix ? [path] : [])),
  );
  const fixes = findings.flatMap(({ path, fix: edit }, finding) => {
    const head = files.get(path);
    return edit && head && !isLink(head) && fits(head.bytes, edit) ? [{ finding, path, edit, head }] : [];
  });
  fixesByReview.set(findings, fixes);
  return fixes;
}

/** The flags that the proposal would gain by a fix. */
export async function findFixFlags(context: ProposalContext, { base, head }: Revision, fix: Fix): Promise<Flag[]> {
  const cached = flagsByFix.get(fix);
  if (cached) return cached;
  const { objects, folder, state } = context;
  const content = { ...fix.head, bytes: applyEdits(fix.head.bytes, [fix.edit]) };
  const stored = await storeContents(objects, [content]);
  const fixed = await objects.commit(head.commit, new Map([[fix.path, stored(content)]]));
  const findIn = (commit: string): Promise<Flag[]> =>
    findFlags(objects, base.commit, commit, { folder, secrets: state.withheld });
  const [known, all] = await Promise.all([findIn(head.commit), findIn(fixed.commit)]);
  const flags = all.filter(
    (flag) => !known.some(({ path, message }) => path === flag.path && message === flag.message),
  );
  flagsByFix.set(fix, flags);
  return flags;
}

/** The hunks that a fix cannot be made without. */
export function findRequiredHunks({ path, edit, head }: Fix, changes: readonly FileChange[]): string[] {
  const change = changes.find((one) => one.path === path);
  if (!change) return [];
  const ids = change.hunks.map(({ id }) => id);
  if (!change.form || !change.text) return ids;
  const spans = diffLines(change.text.head, toLines({ ...head, bytes: applyEdits(head.bytes, [edit]) })?.lines ?? []);
  const under = change.hunks.filter(({ newStart, newEnd }) =>
    spans.some(({ start, end }) =>
      start === end || newStart === newEnd ? start <= newEnd && newStart <= end : start < newEnd && newStart < end,
    ),
  );
  // The file has its new name only once one of its hunks is accepted.
  if (under.length === 0 && change.before?.path !== path) return ids.slice(0, 1);
  return under.map(({ id }) => id);
}

/** The steps that make the `wanted` fixes, in order, after those that are `taken`. */
export function planFixSteps(
  fixes: readonly Fix[],
  taken: readonly number[],
  wanted: readonly number[],
): { steps: Step[]; conflicts: Conflict[] } {
  const fixed = new Map<string, Content>();
  const steps: Step[] = [];
  const conflicts: Conflict[] = [];
  for (const { finding, path, edit, head } of [...taken, ...wanted].flatMap(
    (index) => fixes.find(({ finding }) => finding === index) ?? [],
  )) {
    const from = fixed.get(path) ?? head;
    const bytes = tryEdit(from.bytes, edit);
    if (bytes instanceof Refusal) {
      const isDuplicate = sameBytes(from, { ...head, bytes: applyEdits(head.bytes, [edit]) });
      if (!isDuplicate) conflicts.push({ path, reason: "two of the reviewer's fixes change the same text", ids: [] });
      continue;
    }
    const to = { ...from, bytes };
    fixed.set(path, to);
    if (wanted.includes(finding))
      steps.push({ path, from: { path, content: from }, to: { path, content: to }, ids: [] });
  }
  return { steps, conflicts };
}
