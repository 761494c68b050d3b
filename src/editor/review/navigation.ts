import { existsSync } from "node:fs";
import * as vscode from "vscode";
import { UserError } from "../../run/errors";
import { isInRepository } from "../../run/package-paths";
import { command, showMessage } from "../messages";
import { pathFrom } from "../session/buffers";
import { isUndecided, type Layout, lineToRow, type Span } from "./layout";
import type { Decision, InlineReview } from "./review";
import { REVIEW_SCHEME, reviewUri } from "./uris";

const RELOAD_TIMEOUT_MS = 3_000;

export interface Cursor {
  editor: vscode.TextEditor;
  layout: Layout;
  row: number;
}

/** Where the cursor is, if it is in a review. */
export function getCursor(review: InlineReview): Cursor | undefined {
  const editor = vscode.window.activeTextEditor;
  const layout = editor && review.layoutIn(editor.document);
  return layout && { editor, layout, row: editor.selection.active.line };
}

function isVisible({ visibleRanges }: vscode.TextEditor, { start, end }: Span): boolean {
  return visibleRanges.some((range) => start <= range.end.line && end >= range.start.line);
}

/**
 * The undecided change that a key acts on: the one that the review has just moved to, or else the one at the cursor or
 * nearest to it on screen. The editor reports the cursor and the screen late, so they alone would skip changes.
 */
export function findDecisionAtCursor(review: InlineReview, { editor, layout, row }: Cursor): Decision | undefined {
  const open = layout.spans.flatMap((span) => {
    const decision = review.findDecisionWith(span.hunk.id);
    return decision && isUndecided(decision[0]) ? [{ span, decision }] : [];
  });
  const arrived = open.find(({ span }) => span.hunk.id === review.arrival?.id);
  const distance = ({ start, end }: Span): number => Math.max(start - row, row - end + 1, 0);
  const visible = open
    .filter(({ span }) => isVisible(editor, span))
    .sort((a, b) => distance(a.span) - distance(b.span));
  return (arrived ?? visible[0])?.decision;
}

/** Forgets where the review moved to once the user has scrolled away from it. */
function noteVisibility(review: InlineReview, editor: vscode.TextEditor): void {
  const { arrival } = review;
  const span = arrival && review.layoutIn(editor.document)?.spans.find(({ hunk }) => hunk.id === arrival.id);
  if (!arrival || !span) return;
  if (isVisible(editor, span)) arrival.seen = true;
  else if (arrival.seen) review.arrival = undefined;
}

/** The editor takes a moment to reload a document after a decision, and its rows move when it does. */
function waitForReload(review: InlineReview, document: vscode.TextDocument, path: string): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      clearTimeout(patience);
      listener.dispose();
      resolve();
    };
    const look = (): void => {
      if (review.layoutIn(document) === review.layout(path)) done();
    };
    const patience = setTimeout(done, RELOAD_TIMEOUT_MS);
    const listener = vscode.workspace.onDidChangeTextDocument(look);
    look();
  });
}

async function show(review: InlineReview, path: string, rowIn: (layout: Layout) => number): Promise<vscode.TextEditor> {
  review.arrival = undefined;
  const editor = await vscode.window.showTextDocument(reviewUri(path));
  await waitForReload(review, editor.document, path);
  const layout = review.layoutIn(editor.document);
  const row = layout ? rowIn(layout) : 0;
  editor.selection = new vscode.Selection(row, 0, row, 0);
  // The row above is where the lenses are, and the rows below are the hunk.
  const surroundings = new vscode.Range(Math.max(row - 2, 0), 0, row + 6, 0);
  editor.revealRange(surroundings, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
  return editor;
}

export async function showHunk(review: InlineReview, path: string, id: string | undefined): Promise<void> {
  const editor = await show(review, path, ({ spans }) => spans.find(({ hunk }) => hunk.id === id)?.start ?? 0);
  if (id !== undefined) review.arrival = { id, seen: false };
  noteVisibility(review, editor);
}

async function showDecision(review: InlineReview, [{ id }]: Decision): Promise<void> {
  const file = review.findFileWith(id);
  if (file) await showHunk(review, file.path, id);
}

/** Goes to the next undecided change after a row of a file, or the one before it, on through the files and around. */
export async function goToAdjacentChange(
  review: InlineReview,
  direction: 1 | -1,
  from?: { path: string; row: number },
): Promise<void> {
  const fileOrder = new Map(review.files.map(({ path }, index) => [path, index]));
  const here = from ? (fileOrder.get(from.path) ?? -1) : -1;
  const rows = new Map((from && review.layout(from.path))?.spans.map(({ hunk, start }) => [hunk.id, start]));
  const isAhead = ([{ id }]: Decision): boolean => {
    const filesAhead = (fileOrder.get(review.findFileWith(id)?.path ?? "") ?? 0) - here;
    return (filesAhead || (rows.get(id) ?? 0) - (from?.row ?? 0)) * direction > 0;
  };
  const stops = direction === 1 ? review.undecided : review.undecided.reverse();
  const stop = stops.find(isAhead) ?? stops[0];
  if (stop) await showDecision(review, stop);
}

async function showUnchanged(review: InlineReview, path: string, line = 1): Promise<void> {
  const uri = review.realUri(path);
  const { project, run } = review.session;
  const found = pathFrom(project?.folder ?? "", uri);
  if (!found || !isInRepository(run?.state.prefix ?? "", found) || !existsSync(uri.fsPath))
    throw new UserError(`${path} is not a file of this project.`);
  const row = Math.max(line - 1, 0);
  await vscode.window.showTextDocument(uri, { selection: new vscode.Range(row, 0, row, 0) });
}

async function reviewChanges(review: InlineReview, path?: unknown, line?: number): Promise<void> {
  await review.session.settled();
  if (typeof path === "string") {
    const file = review.file(path);
    // A finding may be about a file that the proposal leaves alone.
    if (!file) await showUnchanged(review, path, line);
    else if (line) await show(review, path, (layout) => lineToRow(layout, line));
    else await showHunk(review, path, (file.hunks.find(isUndecided) ?? file.hunks[0])?.id);
    return;
  }
  const { undecided, decisions } = review;
  const first = undecided.find((hunks) => hunks.some(({ fresh }) => fresh)) ?? undecided[0] ?? decisions[0];
  if (!first) return showMessage("info", "There are no changes to review yet.");
  await vscode.commands.executeCommand("crewboard.revealTour");
  await showDecision(review, first);
}

export function registerNavigation(review: InlineReview): vscode.Disposable {
  const move = (direction: 1 | -1): Promise<void> =>
    review.inTurn(() => {
      const cursor = getCursor(review);
      return goToAdjacentChange(review, direction, cursor && { path: cursor.layout.file.path, row: cursor.row });
    });
  const { Keyboard, Mouse } = vscode.TextEditorSelectionChangeKind;
  return vscode.Disposable.from(
    command("crewboard.reviewChanges", (path?: unknown, line?: number) => reviewChanges(review, path, line)),
    command("crewboard.nextHunk", () => move(1)),
    command("crewboard.previousHunk", () => move(-1)),
    vscode.window.onDidChangeTextEditorVisibleRanges(({ textEditor }) => noteVisibility(review, textEditor)),
    vscode.window.onDidChangeTextEditorSelection(({ textEditor, kind }) => {
      const isByUser = kind === Keyboard || kind === Mouse;
      if (isByUser && textEditor.document.uri.scheme === REVIEW_SCHEME) review.arrival = undefined;
    }),
  );
}
