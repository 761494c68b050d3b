import { posix } from "node:path";
import * as vscode from "vscode";
import type { ProposedFile } from "../../engine/index";
import { command } from "../messages";
import { rowToLine } from "./layout";
import { getCursor } from "./navigation";
import type { InlineReview, Target } from "./review";
import { sideUri } from "./uris";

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
    command(
      "crewboard.openDiff",
      onFile(({ path, from = path }, options) => {
        const title = `${posix.basename(path)} (Before ↔ Proposed)`;
        return executeCommand("vscode.diff", sideUri("base", from), sideUri("head", path), title, options);
      }),
    ),
    command(
      "crewboard.compareWithMine",
      onFile(({ path, from = path }, options) => {
        const title = `${posix.basename(path)} (Proposed ↔ Yours)`;
        return executeCommand("vscode.diff", sideUri("head", path), review.realUri(from), title, options);
      }),
    ),
    command(
      "crewboard.openFile",
      onFile(({ path, from = path, hunks }, options) => {
        const moved = hunks.some(({ state }) => state === "accepted");
        return executeCommand("vscode.open", review.realUri(moved ? path : from), options);
      }),
    ),
    command(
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
