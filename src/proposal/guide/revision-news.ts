import { isDeepStrictEqual } from "node:util";
import type { Revision, SentComment } from "../../run/schema/revision";
import type { RunState } from "../../run/state/state";
import { diffLines } from "../../text/diff";
import type { Objects } from "../../workspace/workspace";
import { readCommit, toLines } from "../content";
import { readChanges } from "../diff/changes";
import type { FileChange, HunkSpan } from "../diff/hunks";
import type { AnsweredComment, WithdrawnHunk } from "../proposal";
import { locateHunks } from "../status/locate";
import { listChangedPaths, listHunkIds, type ProposalStatus } from "../status/status";
import { identifyDroppedHunk, toDroppedHunk } from "../versions";

// What a revision changes against the one before it, and what became of the user's comments.

export interface RevisionNews {
  /** The ids of the hunks that are new. */
  fresh: Set<string>;
  withdrawn: WithdrawnHunk[];
}

const withdrawnByChanges = new WeakMap<readonly FileChange[], WithdrawnHunk[]>();
const movedLines = new WeakMap<SentComment, { tree: string; line: number }>();

async function findWithdrawn(
  objects: Objects,
  state: RunState,
  { revision, changes }: ProposalStatus,
  before: readonly FileChange[],
): Promise<WithdrawnHunk[]> {
  const decided = state.decisions.flatMap(({ accept, reject, resolve = [] }) => [...accept, ...reject, ...resolve]);
  const accountedFor = new Set([...listHunkIds(changes), ...decided]);
  const suspects = before.filter(({ hunks }) => hunks.some(({ id }) => !accountedFor.has(id)));
  const files = await readCommit(objects, revision.head.commit, listChangedPaths(suspects));
  const recorded = { accepted: new Set(listHunkIds(suspects)), resolved: new Set<string>() };
  return suspects.flatMap((change) => {
    const { present } = locateHunks(change, files, recorded);
    return change.hunks.flatMap((hunk): WithdrawnHunk[] => {
      if (accountedFor.has(hunk.id)) return [];
      const { path, patch } = toDroppedHunk(change, hunk, "conflict");
      const digest = identifyDroppedHunk({ path, patch, why: "conflict" });
      const dropped = state.dropped.find((one) => identifyDroppedHunk(one) === digest);
      if (dropped) return dropped.why === "conflict" ? [{ path, patch, why: "conflict" }] : [];
      return present.includes(hunk.id) ? [] : [{ path, patch, why: "revised" }];
    });
  });
}

/** A hunk's id changes when its file is renamed or edited around it. In such a file, the same lines are no news. */
function findFresh(before: readonly FileChange[], changes: readonly FileChange[]): Set<string> {
  const seen = new Set(listHunkIds(before));
  const earlier = new Map(before.map((change) => [change.path, change]));
  const describeLines = ({ text }: FileChange, { start, end, newStart, newEnd }: HunkSpan): string =>
    JSON.stringify([text?.base.slice(start, end), text?.head.slice(newStart, newEnd)]);
  const fresh = changes.flatMap((change) => {
    const unseen = change.hunks.filter(({ id }) => !seen.has(id));
    const old = earlier.get(change.path);
    if (unseen.length === 0 || !old?.form || isDeepStrictEqual(old.before, change.before)) return unseen;
    const known = new Set(old.hunks.map((hunk) => describeLines(old, hunk)));
    return unseen.filter((hunk) => !known.has(describeLines(change, hunk)));
  });
  return new Set(fresh.map(({ id }) => id));
}

export async function readRevisionNews(
  objects: Objects,
  state: RunState,
  status: ProposalStatus,
): Promise<RevisionNews> {
  const previous = state.revisions.findLast(({ number }) => number < status.revision.number);
  if (!previous) return { fresh: new Set(), withdrawn: [] };
  const before = await readChanges(objects, previous);
  const withdrawn = withdrawnByChanges.get(status.changes) ?? (await findWithdrawn(objects, state, status, before));
  withdrawnByChanges.set(status.changes, withdrawn);
  return { fresh: findFresh(before, status.changes), withdrawn };
}

/** Where a comment's line is in the head now. */
async function followLine(objects: Objects, comment: SentComment, { head }: Revision): Promise<number | undefined> {
  const { path, line } = comment;
  if (!path || !line || !comment.head || comment.head.tree === head.tree) return line;
  const known = movedLines.get(comment);
  if (known?.tree === head.tree) return known.line;
  const readLines = async (commit: string): Promise<string[]> => {
    const content = (await readCommit(objects, commit, [path])).get(path);
    return (content && toLines(content)?.lines) ?? [];
  };
  const [then, now] = await Promise.all([readLines(comment.head.commit), readLines(head.commit)]);
  const span = diffLines(then, now).findLast(({ start }) => start < line);
  let moved = line;
  if (span && line > span.end) moved += span.newEnd - span.end;
  else if (span) moved = Math.max(Math.min(span.newStart + line - span.start, span.newEnd), 1);
  movedLines.set(comment, { tree: head.tree, line: moved });
  return moved;
}

/** A task posts its summary to the board each time it finishes. The first after a comment answers it. */
function findAnswer({ board }: RunState, { at, task }: SentComment): AnsweredComment["answer"] {
  const later = board
    .filter(({ key }) => key.startsWith("tasks/"))
    .flatMap(({ history }) => history.filter((entry) => entry.at >= at))
    .sort((a, b) => a.at - b.at);
  const entry = later.find(({ author }) => task === undefined || author === task);
  return entry && { task: entry.author, text: entry.value };
}

export function readComments(objects: Objects, state: RunState, revision: Revision): Promise<AnsweredComment[]> {
  return Promise.all(
    state.comments.map(async (comment) => ({
      path: comment.path,
      line: await followLine(objects, comment, revision),
      text: comment.text,
      answer: findAnswer(state, comment),
    })),
  );
}
