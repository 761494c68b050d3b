import * as vscode from "vscode";
import type { Hunk } from "../../engine/index";
import { counted } from "../../run/views/wording";
import { isUndecided, type Layout, type Span } from "./layout";
import type { InlineReview } from "./review";
import { findChangedWords, type WordRange } from "./words";

type Style =
  "removed" | "added" | "removedWords" | "addedWords" | "accepted" | "rejected" | "conflict" | "together" | "verdict";
type Marks = Record<Style, vscode.DecorationOptions[]>;

const colour = (id: string): vscode.ThemeColor => new vscode.ThemeColor(id);

function styles(media: vscode.Uri): Record<Style, vscode.DecorationRenderOptions> {
  const gutter = (name: string): vscode.DecorationRenderOptions => ({
    gutterIconPath: vscode.Uri.joinPath(media, "gutter", `${name}.svg`),
    gutterIconSize: "12px",
  });
  // High-contrast themes leave the backgrounds unset and set the borders; the others do the opposite.
  const words = (side: string): vscode.DecorationRenderOptions => ({
    backgroundColor: colour(`diffEditor.${side}TextBackground`),
    outline: "1px dashed",
    outlineColor: colour(`diffEditor.${side}TextBorder`),
  });
  const lines = (side: string, ruler: string): vscode.DecorationRenderOptions => ({
    isWholeLine: true,
    backgroundColor: colour(`diffEditor.${side}LineBackground`),
    borderStyle: "dashed",
    borderWidth: "1px",
    borderColor: colour(`diffEditor.${side}TextBorder`),
    overviewRulerColor: colour(`editorOverviewRuler.${ruler}Foreground`),
    overviewRulerLane: vscode.OverviewRulerLane.Full,
  });
  return {
    removed: { ...lines("removed", "deleted"), ...gutter("removed") },
    added: { ...lines("inserted", "added"), ...gutter("added") },
    removedWords: words("removed"),
    addedWords: words("inserted"),
    accepted: gutter("accepted"),
    rejected: gutter("rejected"),
    conflict: {
      isWholeLine: true,
      borderStyle: "solid",
      borderWidth: "0 0 0 3px",
      borderColor: colour("editorWarning.foreground"),
    },
    together: {
      isWholeLine: true,
      borderStyle: "solid",
      borderWidth: "0 0 0 2px",
      borderColor: colour("focusBorder"),
    },
    verdict: { after: { color: colour("editorCodeLens.foreground"), fontStyle: "italic", margin: "0 0 0 3ch" } },
  };
}

function rows(start: number, end: number): vscode.DecorationOptions[] {
  return end > start ? [{ range: new vscode.Range(start, 0, end - 1, 0) }] : [];
}

function wordRanges(firstRow: number, found: WordRange[]): vscode.DecorationOptions[] {
  return found.map(({ line, from, to }) => ({ range: new vscode.Range(firstRow + line, from, firstRow + line, to) }));
}

function describeVerdict({ state, edited }: Hunk): string {
  if (state === "rejected") return "Rejected";
  if (!edited) return "Accepted";
  return edited.by === "fix" ? "With the reviewer's fix" : "Accepted, with your edits";
}

function markDecided(marks: Marks, { hunk, start, end }: Span, document: vscode.TextDocument): void {
  const accepted = hunk.state === "accepted";
  const gone = (accepted ? hunk.removed : hunk.added).length;
  const what =
    end === start && gone > 0 && !hunk.edited ? ` ${accepted ? "removing" : "adding"} ${counted(gone, "line")}` : "";
  const { range } = document.lineAt(Math.min(end === start ? Math.max(start - 1, 0) : start, document.lineCount - 1));
  marks[accepted ? "accepted" : "rejected"].push(...rows(start, end));
  marks.verdict.push({
    range: range.with(range.end),
    renderOptions: { after: { contentText: `${describeVerdict(hunk)}${what}` } },
  });
}

function computeMarks(review: InlineReview, layout: Layout, document: vscode.TextDocument): Marks {
  const marks: Marks = {
    removed: [],
    added: [],
    removedWords: [],
    addedWords: [],
    accepted: [],
    rejected: [],
    conflict: [],
    together: [],
    verdict: [],
  };
  if (layout.folded) return marks;
  for (const [index, span] of layout.spans.entries()) {
    const { hunk, start, firstAdded, end } = span;
    if (!isUndecided(hunk)) {
      markDecided(marks, span, document);
      continue;
    }
    const words = findChangedWords(hunk.removed, hunk.added);
    marks.removed.push(...rows(start, firstAdded));
    marks.added.push(...rows(firstAdded, end));
    marks.removedWords.push(...wordRanges(start, words.removed));
    marks.addedWords.push(...wordRanges(firstAdded, words.added));
    if (review.conflicts.has(hunk.id)) marks.conflict.push(...rows(start, end));
    const previous = layout.spans[index - 1];
    if (previous && review.findDecisionWith(previous.hunk.id) === review.findDecisionWith(hunk.id))
      marks.together.push(...rows(previous.start, end));
  }
  return marks;
}

export function registerDecorations(review: InlineReview, media: vscode.Uri): vscode.Disposable {
  const types = Object.entries(styles(media)).map(
    ([style, options]) => [style as Style, vscode.window.createTextEditorDecorationType(options)] as const,
  );
  const paint = (only?: vscode.TextDocument): void => {
    for (const editor of vscode.window.visibleTextEditors) {
      const layout = (only ?? editor.document) === editor.document && review.layoutIn(editor.document);
      if (!layout) continue;
      const marks = computeMarks(review, layout, editor.document);
      for (const [style, type] of types) editor.setDecorations(type, marks[style]);
    }
  };
  return vscode.Disposable.from(
    ...types.map(([, type]) => type),
    review.onDidChange(() => paint()),
    vscode.window.onDidChangeVisibleTextEditors(() => paint()),
    vscode.workspace.onDidChangeTextDocument(({ document }) => paint(document)),
  );
}
