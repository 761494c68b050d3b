import * as vscode from "vscode";
import { command, logFault } from "../messages";
import type { Drafts } from "./drafts";
import { listRemarks } from "./remarks";
import type { InlineReview } from "./review";
import { createDecoration, groupRows, type Row } from "./tree-items";
import { checksRow, commentRows, draftsRow, nextStepRows, tourRows, withdrawnRows } from "./tree-summary";
import { REVIEW_SCHEME, toProjectPath } from "./uris";
import { registerWatching } from "./watching";

function buildRows(review: InlineReview, drafts: Drafts): Row[] {
  const { run, proposal } = review.session;
  if (!run || !proposal) return [];
  return [
    ...(review.open ? [checksRow(review.choice), ...nextStepRows(review.nextSteps)] : []),
    ...(review.open && drafts.all.length > 0 ? [draftsRow(drafts.all.length)] : []),
    ...tourRows(proposal, run.state.plan?.summary),
    ...commentRows(proposal),
    ...groupRows(review, listRemarks(run.state, proposal)),
    ...withdrawnRows(proposal),
  ];
}

function describeRows(rows: Row[]): string {
  return JSON.stringify(rows, (key, value: unknown) => (key === "parent" || key === "group" ? undefined : value));
}

function summarizeReview(review: InlineReview): string {
  if (!review.open) return "in progress";
  const revision = review.session.proposal?.revision.number ?? 1;
  const left = review.undecided.length;
  return [left > 0 ? `${left} to review` : "all decided", revision > 1 && `revision ${revision}`]
    .filter(Boolean)
    .join(" · ");
}

export function registerTree(review: InlineReview, drafts: Drafts): vscode.Disposable {
  const changes = new vscode.EventEmitter<undefined>();
  let rows: Row[] = [];
  const view = vscode.window.createTreeView<Row>("crewboard.changes", {
    treeDataProvider: {
      onDidChangeTreeData: changes.event,
      getChildren: (row) => (row ? row.children : rows),
      getParent: (row) => row.parent,
      getTreeItem: (row) => row,
    },
  });
  const update = (): void => {
    view.description = summarizeReview(review);
    const next = buildRows(review, drafts);
    // A redraw drops the clicks that come during it.
    if (describeRows(next) === describeRows(rows)) return;
    rows = next;
    changes.fire(undefined);
  };
  const follow = (editor: vscode.TextEditor | undefined): void => {
    if (!view.visible || editor?.document.uri.scheme !== REVIEW_SCHEME) return;
    const row = rows
      .flatMap((top) => top.children ?? top)
      .find(({ path }) => path === toProjectPath(editor.document.uri));
    if (row) view.reveal(row).then(undefined, logFault);
  };
  const toured = new Set<string>();
  /** The first time that a run's review is opened. */
  const revealTour = async (): Promise<void> => {
    const tour = rows.find(({ id }) => id === "tour");
    const run = review.session.run?.id;
    if (!tour || !run || toured.has(run)) return;
    toured.add(run);
    await view.reveal(tour, { select: false }).then(undefined, logFault);
  };
  return vscode.Disposable.from(
    view,
    registerWatching(review, view),
    command("crewboard.revealTour", revealTour),
    review.onDidChange(update),
    drafts.onDidChange(update),
    vscode.window.onDidChangeActiveTextEditor(follow),
    vscode.window.registerFileDecorationProvider({
      onDidChangeFileDecorations: changes.event,
      provideFileDecoration: (uri) => {
        const file = uri.scheme === REVIEW_SCHEME ? review.file(toProjectPath(uri)) : undefined;
        return file && createDecoration(review, file);
      },
    }),
    command("crewboard.groupByTask", () => review.groupBy("task")),
    command("crewboard.groupByFolder", () => review.groupBy("folder")),
  );
}
