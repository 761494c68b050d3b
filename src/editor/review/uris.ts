import * as vscode from "vscode";

/** A file's old and new lines in one document. */
export const REVIEW_SCHEME = "crewboard-review";
/** One side of a file, for the diff editor. */
export const SIDE_SCHEME = "crewboard-side";

/** `none` is always empty. `withdrawn` holds the patches that a revision took out of the file. */
export type Side = "base" | "head" | "none" | "withdrawn";

const PATCH_SUFFIX = ".diff";
/** Stands for the `..` in a path above a monorepo's package, which the editor would drop from an address. */
const WAY_UP = "‥";

function hideWayUp(path: string): string {
  return path.replace(/^(\.\.\/)+/, (way) => way.replaceAll("..", WAY_UP));
}

export function reviewUri(path: string): vscode.Uri {
  return vscode.Uri.from({ scheme: REVIEW_SCHEME, path: `/${hideWayUp(path)}` });
}

/** The side is part of the path, since the editor's image preview replaces an address's query. */
export function sideUri(side: Side, path: string): vscode.Uri {
  return vscode.Uri.from({
    scheme: SIDE_SCHEME,
    path: `/${side}/${hideWayUp(path)}${side === "withdrawn" ? PATCH_SUFFIX : ""}`,
  });
}

export function getSide(uri: vscode.Uri): string | undefined {
  return uri.scheme === SIDE_SCHEME ? uri.path.split("/")[1] : undefined;
}

export function toProjectPath(uri: vscode.Uri): string {
  const side = getSide(uri);
  const start = side === undefined ? "/" : `/${side}/`;
  const path = uri.path.slice(start.length, side === "withdrawn" ? -PATCH_SUFFIX.length : undefined);
  return path.replace(/^(‥\/)+/, (way) => way.replaceAll(WAY_UP, ".."));
}

export function isReviewUri({ scheme }: vscode.Uri): boolean {
  return scheme === REVIEW_SCHEME || scheme === SIDE_SCHEME;
}
