import * as vscode from "vscode";
import { command, logFault } from "../messages";
import type { Drafts } from "./drafts";
import { undecidedHunks } from "./layout";
import { listRemarks } from "./remarks";
import type { InlineReview } from "./review";
import { checksRow, createDecoration, draftsRow, groupRows, type Row } from "./tree-items";
import { REVIEW_SCHEME, toProjectPath } from "./uris";

function buildRows(review: InlineReview, drafts: Drafts): Row[] {
  const { run, proposal } = review.session;
  if (!run || !proposal) return [];
  return [
    ...(review.open ? [checksRow(review.checks)] : []),
    ...(review.open && drafts.all.length > 0 ? [draftsRow(drafts.all.length)] : []),
    ...groupRows(review, listRemarks(run.state, proposal)),
  ];
}

function summarizeReview(review: InlineReview): string {
  if (!review.open) return "in progress";
  const revision = review.session.proposal?.revision.number ?? 1;
  const left = undecidedHunks(review.files).length;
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
    rows = buildRows(review, drafts);
    view.description = summarizeReview(review);
    changes.fire(undefined);
  };
  const follow = (editor: vscode.TextEditor | undefined): void => {
    if (!view.visible || editor?.document.uri.scheme !== REVIEW_SCHEME) return;
    const row = rows
      .flatMap((top) => top.children ?? top)
      .find(({ path }) => path === toProjectPath(editor.document.uri));
    if (row) view.reveal(row).then(undefined, logFault);
  };
  return vscode.Disposable.from(
    view,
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
