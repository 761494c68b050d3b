import * as vscode from "vscode";
import type { Hunk, ProposedFile } from "../../engine/index";
import { UserError } from "../../run/errors";
import { LIMITS } from "../../run/limits";
import { truncateMiddle } from "../../text/truncate";
import { editTo } from "../session/buffers";
import { queuedCommand } from "./commands";
import { decide } from "./decide";
import { isUndecided } from "./layout";
import type { InlineReview, Target } from "./review";

// The ways out of a conflict between a hunk and the user's own edits, besides rejecting it.

/** For each file that is being merged by hand, the row of its first marker. */
type Merges = Map<string, number>;

function listConflicts(review: InlineReview, { hunks }: ProposedFile): Hunk[] {
  return hunks.filter((hunk) => isUndecided(hunk) && review.conflicts.has(hunk.id));
}

/** Leaves the file unsaved, so that Undo takes the markers out again. */
async function mergeByHand(review: InlineReview, merges: Merges, target: Target): Promise<void> {
  const file = review.resolveFile(target);
  const uri = file && review.findRealFile(file);
  const marked = file && (await review.session.run?.markConflicts(file.path));
  if (!file || !uri || (!marked && !merges.has(file.path)))
    return vscode.commands.executeCommand("crewboard.compareWithMine", target);
  const editor = await vscode.window.showTextDocument(uri, { preview: false });
  const { document } = editor;
  if (marked) {
    const text = await vscode.workspace.decode(marked, { encoding: document.encoding });
    const applied = await vscode.workspace.applyEdit(editTo(document, text));
    if (!applied) throw new UserError(`${file.path} was changed meanwhile. Try again.`);
  }
  const marker = document.positionAt(Math.max(document.getText().search(/^<{7} /m), 0));
  merges.set(file.path, marker.line);
  editor.selection = new vscode.Selection(marker, marker);
  editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}

async function markResolved(review: InlineReview, merges: Merges, target: Target): Promise<void> {
  await review.refresh();
  const file = review.resolveFile(target);
  if (!file) throw new UserError("Open the file that you have merged, then mark it resolved.");
  const resolve = (review.resolveDecision(target) ?? listConflicts(review, file)).map(({ id }) => id);
  const uri = review.findRealFile(file);
  if (!uri) throw new UserError(`${file.path} is not in your folder, so it holds no merged text. Reject the change.`);
  if (!(await decide(review, { resolve }))) return;
  merges.delete(file.path);
  // Merged text that was then discarded would leave the user's old line marked as merged.
  await vscode.workspace.textDocuments
    .find((document) => document.isDirty && document.uri.fsPath === uri.fsPath)
    ?.save();
}

async function askToMerge(review: InlineReview, target: Target): Promise<void> {
  const { session } = review;
  const file = review.resolveFile(target);
  if (!session.run || !file) return;
  const comments = listConflicts(review, file).map(({ headLine, removed, added }) => {
    const patch = [...removed.map((line) => `-${line}`), ...added.map((line) => `+${line}`)].join("\n");
    const text = `I have edited these lines too. Make your change again on my version, and keep my edits:\n${patch}`;
    return { path: file.path, line: headLine + 1, text: truncateMiddle(text, LIMITS.messageCharacters) };
  });
  await session.requestChanges(comments);
}

export function registerConflicts(review: InlineReview): vscode.Disposable {
  const merges: Merges = new Map();
  const provideCodeLenses = ({ uri, lineCount }: vscode.TextDocument): vscode.CodeLens[] => {
    const file = merges.size > 0 ? review.resolveFile(uri) : undefined;
    const row = file && listConflicts(review, file).length > 0 ? merges.get(file.path) : undefined;
    if (row === undefined) return [];
    const start = new vscode.Position(Math.min(row, lineCount - 1), 0);
    const command = { title: "Mark Resolved", command: "crewboard.markResolved", arguments: [uri] };
    return [new vscode.CodeLens(new vscode.Range(start, start), command)];
  };
  return vscode.Disposable.from(
    queuedCommand(review, "crewboard.mergeByHand", (target: Target) => mergeByHand(review, merges, target)),
    queuedCommand(review, "crewboard.markResolved", (target: Target) => markResolved(review, merges, target)),
    queuedCommand(review, "crewboard.askToMerge", (target: Target) => askToMerge(review, target)),
    vscode.languages.registerCodeLensProvider(
      { scheme: "file" },
      { provideCodeLenses, onDidChangeCodeLenses: review.onDidChange },
    ),
    review.session.onDidSwapRun(() => merges.clear()),
  );
}
