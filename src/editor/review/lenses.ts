import * as vscode from "vscode";
import type { ProposedFile } from "../../engine/index";
import { listSome } from "../../run/views/choice-text";
import { oneLine } from "../messages";
import { isUndecided, type Layout, type Span } from "./layout";
import type { Decision, InlineReview } from "./review";
import { REVIEW_SCHEME } from "./uris";

/** An editor that loses the focus just after it opens or changes does not ask for its lenses again by itself. */
const REFRESH_AGAIN_MS = 500;

function label(title: string): vscode.Command {
  return { title, command: "" };
}

function lens(row: number, command: vscode.Command): vscode.CodeLens {
  // The editor drops an ordinary space beside an icon.
  const title = command.title.replace(/ ?\$\([\w~-]+\) /g, (icon) => icon.replaceAll(" ", "\u00a0"));
  return new vscode.CodeLens(new vscode.Range(row, 0, row, 0), { ...command, title });
}

function describeDecision(review: InlineReview, file: ProposedFile, decision: Decision): string {
  const own = decision.filter((hunk) => review.findFileWith(hunk.id) === file);
  const others = new Set(decision.flatMap(({ id }) => review.findFileWith(id)?.path ?? []));
  others.delete(file.path);
  const inFile = review.listDecisionsIn([file]);
  const note = file.opaque ?? file.note;
  const sameText = own.every(({ added, removed }) => added.length > 0 && added.join("\n") === removed.join("\n"));
  const remarks = [
    inFile.length > 1 && `${inFile.indexOf(decision) + 1} of ${inFile.length}`,
    others.size > 0 && `With ${oneLine(listSome([...others]))}`,
    file.kind === "added" && "New file",
    file.kind === "removed" && "Deletes the file",
    file.from !== undefined && `Renamed from ${oneLine(file.from)}`,
    sameText && "Only line endings differ",
    note !== undefined && note.charAt(0).toUpperCase() + note.slice(1),
    own.some(({ fresh }) => fresh) && "$(sparkle) New in this revision",
  ];
  return remarks.filter(Boolean).join(" · ");
}

function listActions(
  review: InlineReview,
  layout: Layout,
  decision: Decision,
  { hunk, start, end }: Span,
): vscode.Command[] {
  const { file, folded } = layout;
  const action = (title: string, command: string, tooltip?: string): vscode.Command => ({
    title,
    command,
    tooltip,
    arguments: [{ path: file.path, hunk: hunk.id }],
  });
  if (!review.canDecide(decision)) return isUndecided(hunk) ? [label("$(loading~spin) The team is still working")] : [];
  if (hunk.state === "accepted")
    return [action("Reject Instead", "crewboard.changeDecision", "Take this out of your file")];
  if (hunk.state === "rejected")
    return [action("Accept Instead", "crewboard.changeDecision", "Write this to your file")];

  const reject = action("$(close) Reject", "crewboard.rejectHunk", "Leave this out");
  if (review.conflicts.has(hunk.id))
    return [
      action("$(warning) Conflict with your edits", "crewboard.compareWithMine", "Compare the proposal with your file"),
      action("$(git-merge) Merge", "crewboard.mergeByHand", "Put both versions in your file, between conflict markers"),
      action("Mark Resolved", "crewboard.markResolved", "Keep what your file has now as the merged text"),
      action("Ask the Team", "crewboard.askToMerge", "Request a revision that merges this with your edits"),
      reject,
    ];
  const actions = [action("$(check) Accept", "crewboard.acceptHunk", "Write this to your file"), reject];
  if (file.opaque || folded) actions.push(action("$(diff) Compare", "crewboard.openDiff"));
  else
    actions.push({
      title: "$(comment) Comment",
      command: "crewboard.startComment",
      arguments: [Math.max(start, end - 1)],
    });
  if (decision.length > 1)
    actions.push(action(`Split in ${decision.length}`, "crewboard.splitDecision", "Decide on each hunk by itself"));
  return actions;
}

/** A decision's lenses are above its first hunk in the file. */
function listLenses(review: InlineReview, layout: Layout): vscode.CodeLens[] {
  const done = new Set<Decision>();
  return layout.spans.flatMap((span) => {
    const decision = review.findDecisionWith(span.hunk.id);
    // The document may still show the state before the last decision.
    if (!decision || done.has(decision) || decision[0].state !== span.hunk.state) return [];
    done.add(decision);
    const about =
      isUndecided(span.hunk) && describeDecision(review, review.file(layout.file.path) ?? layout.file, decision);
    const commands = [...listActions(review, layout, decision, span), ...(about ? [label(about)] : [])];
    return commands.map((command) => lens(Math.min(span.start, layout.rowCount - 1), command));
  });
}

export function registerLenses(review: InlineReview): vscode.Disposable {
  const changes = new vscode.EventEmitter<void>();
  const provideCodeLenses = (document: vscode.TextDocument): vscode.CodeLens[] => {
    const layout = review.layoutIn(document);
    return layout ? listLenses(review, layout) : [];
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
