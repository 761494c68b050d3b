import * as vscode from "vscode";

/** A file's old and new lines in one document. */
export const REVIEW_SCHEME = "crewboard-review";
/** One side of a file, for the diff editor. */
export const SIDE_SCHEME = "crewboard-side";

export function reviewUri(path: string): vscode.Uri {
  return vscode.Uri.from({ scheme: REVIEW_SCHEME, path: `/${path}` });
}

export function sideUri(side: "base" | "head", path: string): vscode.Uri {
  return vscode.Uri.from({ scheme: SIDE_SCHEME, path: `/${path}`, query: side });
}

export function toProjectPath(uri: vscode.Uri): string {
  return uri.path.slice(1);
}

export function isReviewUri({ scheme }: vscode.Uri): boolean {
  return scheme === REVIEW_SCHEME || scheme === SIDE_SCHEME;
}
