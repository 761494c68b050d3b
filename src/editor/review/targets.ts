import * as vscode from "vscode";
import type { ProposedFile } from "../../engine/index";
import { pathIn } from "../buffers";
import type { InlineReview } from "./review";
import { REVIEW_SCHEME, SIDE_SCHEME, toProjectPath } from "./uris";

/** What a command is given: by a title button, by a lens or a row of the tree, or by a key or the palette. */
export type Target = vscode.Uri | { path: string; hunk?: string } | undefined;

export function fileAt(review: InlineReview, target: Target): ProposedFile | undefined {
  const named = target ?? vscode.window.activeTextEditor?.document.uri;
  if (!(named instanceof vscode.Uri)) return named && review.file(named.path);
  const ours = named.scheme === REVIEW_SCHEME || named.scheme === SIDE_SCHEME;
  return review.file((ours ? toProjectPath(named) : pathIn(review.session.project?.folder ?? "", named)) ?? "");
}
