import * as vscode from "vscode";

/** A file's old and new lines in one document. */
export const REVIEW_SCHEME = "crewboard-review";
/** One side of a file, for the diff editor. */
export const SIDE_SCHEME = "crewboard-side";

/** `none` is always empty. `withdrawn` holds the patches that a revision took out of the file. */
export type Side = "base" | "head" | "none" | "withdrawn";

const PATCH_SUFFIX = ".diff";

export function reviewUri(path: string): vscode.Uri {
  return vscode.Uri.from({ scheme: REVIEW_SCHEME, path: `/${path}` });
}

/** The side is part of the path, since the editor's image preview replaces an address's query. */
export function sideUri(side: Side, path: string): vscode.Uri {
  return vscode.Uri.from({ scheme: SIDE_SCHEME, path: `/${side}/${path}${side === "withdrawn" ? PATCH_SUFFIX : ""}` });
}

export function getSide(uri: vscode.Uri): string | undefined {
  return uri.scheme === SIDE_SCHEME ? uri.path.split("/")[1] : undefined;
}

export function toProjectPath(uri: vscode.Uri): string {
  const side = getSide(uri);
  if (side === undefined) return uri.path.slice(1);
  return uri.path.slice(`/${side}/`.length, side === "withdrawn" ? -PATCH_SUFFIX.length : undefined);
}

export function isReviewUri({ scheme }: vscode.Uri): boolean {
  return scheme === REVIEW_SCHEME || scheme === SIDE_SCHEME;
}
