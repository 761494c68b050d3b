import { existsSync } from "node:fs";
import * as vscode from "vscode";
import type { Hunk } from "../../engine/index";
import { UserError } from "../../run/errors";
import { command, showMessage } from "../messages";
import { pathIn } from "../session/buffers";
import { isUndecided, type Layout, lineToRow, type Span, undecidedSpans } from "./layout";
import type { InlineReview } from "./review";
import { reviewUri } from "./uris";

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

/** The undecided hunk at the cursor, or else the nearest. Never one that the user cannot see. */
export function findVisibleHunk({ editor, layout, row }: Cursor): Hunk | undefined {
  const distance = ({ start, end }: Span): number => Math.max(start - row, row - end + 1, 0);
  const isVisible = ({ start, end }: Span): boolean =>
    editor.visibleRanges.some((range) => start <= range.end.line && end >= range.start.line);
  return undecidedSpans(layout)
    .filter(isVisible)
    .sort((a, b) => distance(a) - distance(b))[0]?.hunk;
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

async function show(review: InlineReview, path: string, rowIn: (layout: Layout) => number): Promise<void> {
  const editor = await vscode.window.showTextDocument(reviewUri(path));
  await waitForReload(review, editor.document, path);
  const layout = review.layoutIn(editor.document);
  const row = layout ? rowIn(layout) : 0;
  editor.selection = new vscode.Selection(row, 0, row, 0);
  // The row above is where the lenses are, and the rows below are the hunk.
  const surroundings = new vscode.Range(Math.max(row - 2, 0), 0, row + 6, 0);
  editor.revealRange(surroundings, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}

export function showHunk(review: InlineReview, path: string, id: string | undefined): Promise<void> {
  return show(review, path, ({ spans }) => spans.find(({ hunk }) => hunk.id === id)?.start ?? 0);
}

/** Goes to the next undecided hunk after a row of a file, or the one before it, on through the files and around. */
export async function goToAdjacentHunk(
  review: InlineReview,
  direction: 1 | -1,
  from?: { path: string; row: number },
): Promise<void> {
  const { files } = review;
  const here = files.findIndex(({ path }) => path === from?.path);
  const stops = files.flatMap(({ path, hunks }, index) => {
    const spans = index === here ? review.layout(path)?.spans : undefined;
    const order = (at: number): number => index - here || (spans?.[at]?.start ?? 0) - (from?.row ?? 0);
    return hunks.flatMap((hunk, at) => (isUndecided(hunk) ? [{ path, id: hunk.id, order: order(at) }] : []));
  });
  if (direction === -1) stops.reverse();
  const stop = stops.find(({ order }) => order * direction > 0) ?? stops[0];
  if (stop) await showHunk(review, stop.path, stop.id);
}

async function showUnchanged(review: InlineReview, path: string, line = 1): Promise<void> {
  const uri = review.realUri(path);
  if (!pathIn(review.session.project?.folder ?? "", uri) || !existsSync(uri.fsPath))
    throw new UserError(`${path} is not a file of this project.`);
  const row = Math.max(line - 1, 0);
  await vscode.window.showTextDocument(uri, { selection: new vscode.Range(row, 0, row, 0) });
}

async function reviewChanges(review: InlineReview, path?: unknown, line?: number): Promise<void> {
  await review.session.settled();
  const { files } = review;
  const named = typeof path === "string" ? review.file(path) : undefined;
  const file = named ?? files.find(({ hunks }) => hunks.some(isUndecided)) ?? files[0];
  // A finding may be about a file that the proposal leaves alone.
  if (typeof path === "string" && !named) await showUnchanged(review, path, line);
  else if (!file) showMessage("info", "There are no changes to review yet.");
  else if (named && line) await show(review, file.path, (layout) => lineToRow(layout, line));
  else await showHunk(review, file.path, (file.hunks.find(isUndecided) ?? file.hunks[0])?.id);
}

export function registerNavigation(review: InlineReview): vscode.Disposable {
  const move = (direction: 1 | -1): Promise<void> => {
    const cursor = getCursor(review);
    return goToAdjacentHunk(review, direction, cursor && { path: cursor.layout.file.path, row: cursor.row });
  };
  return vscode.Disposable.from(
    command("crewboard.reviewChanges", (path?: unknown, line?: number) => reviewChanges(review, path, line)),
    command("crewboard.nextHunk", () => move(1)),
    command("crewboard.previousHunk", () => move(-1)),
  );
}
