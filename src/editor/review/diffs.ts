import { posix } from "node:path";
import * as vscode from "vscode";
import type { ProposedFile } from "../../engine/index";
import { UserError } from "../../run/errors";
import { command, logFault } from "../messages";
import { rowCommand } from "./commands";
import { rowToLine } from "./layout";
import { getCursor } from "./navigation";
import type { InlineReview, Target } from "./review";
import { getSide, sideUri } from "./uris";

function compareWithMine(
  review: InlineReview,
  file: ProposedFile,
  options: vscode.TextDocumentShowOptions,
): Thenable<void> {
  const title = `${posix.basename(file.path)} (Proposed ↔ Yours)`;
  const mine = review.findRealFile(file) ?? sideUri("none", file.path);
  return vscode.commands.executeCommand("vscode.diff", sideUri("head", file.path), mine, title, options);
}

/** A decision can move, add or remove the user's file. The tabs that show it go along. */
async function followRenames(review: InlineReview): Promise<void> {
  for (const tab of vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs)) {
    const { input, isDirty, isActive, group } = tab;
    const isComparison = input instanceof vscode.TabInputTextDiff && getSide(input.original) === "head";
    const shown = isComparison
      ? input.modified
      : input instanceof vscode.TabInputText && input.uri.scheme === "file" && input.uri;
    const file = shown && !isDirty && review.resolveFile(shown);
    if (!file || (!isComparison && file.from === undefined)) continue;
    const now = review.findRealFile(file) ?? sideUri("none", file.path);
    if (now.path === shown.path || (!isComparison && now.scheme !== "file")) continue;
    // `background` is an option of these commands that the editor's types leave out.
    const options = { viewColumn: group.viewColumn, preserveFocus: true, preview: false, background: !isActive };
    await vscode.window.tabGroups.close(tab, true);
    await (isComparison
      ? compareWithMine(review, file, options)
      : vscode.commands.executeCommand("vscode.open", now, options));
  }
}

/** The editor's own views of a proposed file. */
export function registerDiffs(review: InlineReview): vscode.Disposable {
  const { executeCommand } = vscode.commands;
  const onFile =
    (action: (file: ProposedFile, options: vscode.TextDocumentShowOptions) => unknown) => (target: Target) => {
      const file = review.resolveFile(target);
      const place = getCursor(review);
      const line = place && place.layout.file === file ? rowToLine(place.layout, place.row) - 1 : undefined;
      return file && action(file, { selection: line === undefined ? undefined : new vscode.Range(line, 0, line, 0) });
    };
  return vscode.Disposable.from(
    rowCommand(
      "crewboard.openDiff",
      onFile(({ path, from = path }, options) => {
        const title = `${posix.basename(path)} (Before ↔ Proposed)`;
        return executeCommand("vscode.diff", sideUri("base", from), sideUri("head", path), title, options);
      }),
    ),
    rowCommand(
      "crewboard.compareWithMine",
      onFile((file, options) => compareWithMine(review, file, options)),
    ),
    rowCommand(
      "crewboard.openFile",
      onFile((file, options) => {
        const uri = review.findRealFile(file);
        if (!uri) throw new UserError(`${file.path} is not in your folder. Accept it first, or open it side by side.`);
        return executeCommand("vscode.open", uri, options);
      }),
    ),
    command("crewboard.showWithdrawn", (path: string) => executeCommand("vscode.open", sideUri("withdrawn", path))),
    review.session.onDidChangeProposal(() => followRenames(review).catch(logFault)),
    rowCommand(
      "crewboard.openInline",
      onFile(({ path }) => executeCommand("crewboard.reviewChanges", path)),
    ),
    command("crewboard.openAllDiffs", () => {
      const resources = review.files.map(({ path, from = path, kind }) => [
        review.realUri(path),
        kind === "added" ? undefined : sideUri("base", from),
        kind === "removed" ? undefined : sideUri("head", path),
      ]);
      return executeCommand("vscode.changes", "Proposed Changes", resources);
    }),
  );
}
