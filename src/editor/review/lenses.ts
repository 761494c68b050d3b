import * as vscode from "vscode";
import type { Hunk, ProposedFile } from "../../engine/index";
import { oneLine } from "../messages";
import { undecidedSpans } from "./layout";
import type { InlineReview } from "./review";
import { REVIEW_SCHEME } from "./uris";

/** An editor that loses the focus just after it opens or changes does not ask for its lenses again by itself. */
const REFRESH_AGAIN_MS = 500;

function label(title: string): vscode.Command {
  return { title, command: "" };
}

function lens(row: number, command: vscode.Command): vscode.CodeLens {
  // The editor drops an ordinary space after an icon.
  const title = command.title.replace(/(\$\([\w~-]+\)) /g, "$1\u00a0");
  return new vscode.CodeLens(new vscode.Range(row, 0, row, 0), { ...command, title });
}

function describeHunk(file: ProposedFile, hunk: Hunk): string[] {
  const note = file.opaque ?? file.note;
  const sameText = hunk.added.length > 0 && hunk.added.join("\n") === hunk.removed.join("\n");
  return [
    file.hunks.length > 1 && `${file.hunks.indexOf(hunk) + 1} of ${file.hunks.length}`,
    file.kind === "added" && "New file",
    file.kind === "removed" && "Deletes the file",
    file.from !== undefined && `Renamed from ${oneLine(file.from)}`,
    sameText && "Only line endings differ",
    note !== undefined && note.charAt(0).toUpperCase() + note.slice(1),
    hunk.fresh && "$(sparkle) New in this revision",
  ].filter((remark) => remark !== false);
}

function listActions(review: InlineReview, file: ProposedFile, hunk: Hunk, row: number): vscode.Command[] {
  if (!review.open) return [label("$(loading~spin) The team is still working")];
  const { path } = file;
  const target = [{ path, hunk: hunk.id }];
  const take: vscode.Command = review.conflicts.has(hunk.id)
    ? {
        title: "$(warning) Conflict with your edits",
        tooltip: "Compare the proposal with your file",
        command: "crewboard.compareWithMine",
        arguments: target,
      }
    : {
        title: "$(check) Accept",
        tooltip: "Write this to your file",
        command: "crewboard.acceptHunk",
        arguments: target,
      };
  return [
    take,
    { title: "$(close) Reject", tooltip: "Leave this out", command: "crewboard.rejectHunk", arguments: target },
    file.opaque
      ? { title: "$(diff) Compare", command: "crewboard.openDiff", arguments: target }
      : { title: "$(comment) Comment", command: "crewboard.startComment", arguments: [row] },
  ];
}

export function registerLenses(review: InlineReview): vscode.Disposable {
  const changes = new vscode.EventEmitter<void>();
  const provideCodeLenses = (document: vscode.TextDocument): vscode.CodeLens[] => {
    const layout = review.layoutIn(document);
    if (!layout) return [];
    return undecidedSpans(layout).flatMap(({ hunk, start, end }) => {
      const about = describeHunk(layout.file, hunk).join(" · ");
      const commands = [
        ...listActions(review, layout.file, hunk, Math.max(start, end - 1)),
        ...(about ? [label(about)] : []),
      ];
      return commands.map((command) => lens(start, command));
    });
  };
  let timer: NodeJS.Timeout | undefined;
  const refreshLater = (): void => {
    clearTimeout(timer);
    timer = setTimeout(() => changes.fire(), REFRESH_AGAIN_MS);
  };
  return vscode.Disposable.from(
    vscode.languages.registerCodeLensProvider(
      { scheme: REVIEW_SCHEME },
      { provideCodeLenses, onDidChangeCodeLenses: changes.event },
    ),
    review.onDidChange(() => {
      changes.fire();
      refreshLater();
    }),
    vscode.workspace.onDidChangeTextDocument(({ document }) => document.uri.scheme === REVIEW_SCHEME && refreshLater()),
    vscode.window.onDidChangeVisibleTextEditors((editors) => {
      if (editors.some(({ document }) => document.uri.scheme === REVIEW_SCHEME)) refreshLater();
    }),
  );
}
