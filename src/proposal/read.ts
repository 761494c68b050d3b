import { diffLines, type Span } from "../text/diff";
import { withoutEnding } from "../text/lines";
import { forEachYielding } from "../workspace/yielding";
import type { ProposalContext } from "./apply-context";
import { toLines } from "./content";
import { type Grouping, groupHunks } from "./diff/groups";
import type { FileChange } from "./diff/hunks";
import { findFixFlags, findRequiredHunks, planFixSteps } from "./fixes";
import { readComments, readRevisionNews } from "./guide/revision-news";
import { buildTour } from "./guide/tour";
import type { Hunk, Proposal, ProposedFile, ProposedFix } from "./proposal";
import { type ProposalStatus, readStatus } from "./status/status";

type HunkLines = Pick<Hunk, "id" | "baseLine" | "headLine" | "removed" | "added">;

// These do not change with the user's decisions, and a review asks for them after each one.
const linesByChange = new WeakMap<FileChange, HunkLines[]>();
const baseLinesByChange = new WeakMap<FileChange, string[]>();
const groupings = new WeakMap<FileChange[], Grouping>();

function remember<Key extends object, Value>(cache: WeakMap<Key, Value>, key: Key, compute: () => Value): Value {
  const value = cache.get(key) ?? compute();
  cache.set(key, value);
  return value;
}

function toDisplay(lines: string[] = []): string[] {
  return lines.map((line) => withoutEnding(line).toWellFormed());
}

function toHunkLines({ text, hunks }: FileChange): HunkLines[] {
  return hunks.map(({ id, start, end, newStart, newEnd }) => ({
    id,
    baseLine: start,
    headLine: newStart,
    removed: toDisplay(text?.base.slice(start, end)),
    added: toDisplay(text?.head.slice(newStart, newEnd)),
  }));
}

function listFixedLines({ path, text, hunks }: FileChange, { fixes, takenFixes }: ProposalStatus): Hunk[] {
  const fixed = planFixSteps(fixes, [], takenFixes).steps.findLast((step) => step.path === path)?.to;
  const lines = fixed && toLines(fixed.content)?.lines;
  if (!text || !lines) return [];
  const isOutsideHunks = ({ start, end }: Span): boolean =>
    !hunks.some(({ newStart, newEnd }) => start < newEnd && newStart < end);
  return diffLines(text.head, lines)
    .filter(isOutsideHunks)
    .map(({ start, end, newStart, newEnd }) => {
      const previous = hunks.findLast((hunk) => hunk.newEnd <= start);
      const old = toDisplay(text.head.slice(start, end));
      return {
        id: `fix ${start}`,
        group: `fix ${start}`,
        baseLine: start + (previous ? previous.end - previous.newEnd : 0),
        headLine: start,
        removed: old,
        added: old,
        state: "accepted",
        edited: { lines: toDisplay(lines.slice(newStart, newEnd)), by: "fix" },
        fresh: false,
      };
    });
}

function toProposedFile(change: FileChange, hunks: Hunk[], status: ProposalStatus, generated: boolean): ProposedFile {
  const { path, before, after, text, note } = change;
  const from = before?.path === path ? undefined : before?.path;
  const hasLines = hunks.some(({ removed, added }) => removed.length + added.length > 0);
  return {
    path,
    kind: !before ? "added" : !after ? "removed" : from ? "renamed" : "changed",
    from,
    note: hasLines ? note : undefined,
    opaque: hasLines ? undefined : (note ?? (from ? "only renamed" : "empty")),
    generated,
    hunks,
    fixedLines: listFixedLines(change, status),
    // On demand, since applying a large file needs none of its lines.
    get baseLines() {
      return remember(baseLinesByChange, change, () => toDisplay(text?.base));
    },
  };
}

async function offerFixes(context: ProposalContext, status: ProposalStatus): Promise<ProposedFix[]> {
  const { revision, changes, rejected, takenFixes } = status;
  const offers: ProposedFix[] = [];
  for (const fix of status.fixes) {
    const { finding, path } = fix;
    const offer: ProposedFix = { finding, path, taken: takenFixes.includes(finding) };
    if (!offer.taken && context.findProtection(path)) continue;
    if (rejected.size > 0 && findRequiredHunks(fix, changes).some((id) => rejected.has(id))) offer.onRejected = true;
    if (!changes.some((change) => change.path === path)) offer.outside = true;
    const flags = await findFixFlags(context, revision, fix);
    if (flags.length > 0) offer.flags = flags;
    offers.push(offer);
  }
  return offers;
}

function listProtectedFixes(
  context: ProposalContext,
  { fixes, takenFixes }: ProposalStatus,
): Proposal["protectedFixes"] {
  return fixes.flatMap(({ finding, path }) => {
    const protection = !takenFixes.includes(finding) && context.findProtection(path);
    return protection ? [{ finding, path, protection }] : [];
  });
}

/** The current revision, as it stands against the user's files. */
export async function readProposal(context: ProposalContext): Promise<Proposal | undefined> {
  const { objects, state } = context;
  const status = await readStatus(context);
  if (!status) return undefined;
  const { revision, changes, accepted, rejected, edited } = status;
  const [{ fresh, withdrawn }, comments, fixes] = await Promise.all([
    readRevisionNews(objects, state, status),
    readComments(objects, state, revision),
    offerFixes(context, status),
  ]);
  const { groups, generated } = remember(groupings, changes, () => groupHunks(changes));
  const taken = status.fixes.filter(({ finding }) => status.takenFixes.includes(finding));
  const underFixes = new Set(taken.flatMap((fix) => findRequiredHunks(fix, changes)));

  const toHunk = (lines: HunkLines): Hunk => {
    const { id } = lines;
    const now = edited.get(id);
    return {
      ...lines,
      state: accepted.has(id) ? "accepted" : rejected.has(id) ? "rejected" : "undecided",
      edited: now && { lines: toDisplay(now), by: underFixes.has(id) ? "fix" : "user" },
      group: groups.get(id) ?? id,
      fresh: fresh.has(id),
    };
  };
  const files: ProposedFile[] = [];
  await forEachYielding(changes, (change) => {
    const hunks = remember(linesByChange, change, () => toHunkLines(change)).map(toHunk);
    files.push(toProposedFile(change, hunks, status, generated.has(change.path)));
  });
  const paths = files.map(({ path }) => path);
  return {
    revision,
    files,
    fixes,
    protectedFixes: listProtectedFixes(context, status),
    tour: buildTour(state, paths),
    withdrawn,
    comments,
  };
}
