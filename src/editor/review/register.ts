import * as vscode from "vscode";
import type { Session } from "../session/session";
import { registerChoiceCommands } from "./choice-commands";
import { registerComments } from "./comments";
import { registerConflicts } from "./conflicts";
import { registerDecisions } from "./decisions";
import { registerDecorations } from "./decorations";
import { registerDiffs } from "./diffs";
import { registerDocuments } from "./documents";
import { Drafts } from "./drafts";
import { registerLenses } from "./lenses";
import { registerNavigation } from "./navigation";
import { InlineReview } from "./review";
import { Threads } from "./threads";
import { registerTree } from "./tree";

export function registerReview(context: vscode.ExtensionContext, session: Session): InlineReview {
  const media = vscode.Uri.joinPath(context.extensionUri, "media");
  const review = new InlineReview(session, context.workspaceState);
  const drafts = new Drafts(session, context.workspaceState);
  const threads = new Threads(review, drafts, media);
  context.subscriptions.push(
    drafts,
    // First, since it brings the review up to date with a new proposal before any other part hears of that.
    registerTree(review, drafts),
    threads,
    registerDocuments(review),
    registerDecorations(review, media),
    registerLenses(review),
    registerNavigation(review),
    registerDecisions(review),
    registerDiffs(review),
    registerComments(review, drafts, threads),
    registerChoiceCommands(review),
    registerConflicts(review),
  );
  return review;
}
