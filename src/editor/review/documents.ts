import * as vscode from "vscode";
import type { InlineReview } from "./review";
import { getSide, isReviewUri, REVIEW_SCHEME, SIDE_SCHEME, toProjectPath } from "./uris";

/** The servers of these languages report errors in interleaved text, so it gets a language that only colours. */
const COLOUR_ONLY_LANGUAGES: Record<string, string> = {
  json: "crewboard-json",
  jsonc: "crewboard-json",
  css: "crewboard-css",
};

function listWithdrawnPatches({ session }: InlineReview, uri: vscode.Uri): string[] {
  return (session.proposal?.withdrawn ?? [])
    .filter(({ path }) => path === toProjectPath(uri))
    .map(({ patch }) => patch);
}

async function read(review: InlineReview, uri: vscode.Uri): Promise<Uint8Array> {
  await review.session.settled();
  const side = getSide(uri);
  if (side === "base" || side === "head")
    return (await review.session.run?.read(side, toProjectPath(uri))) ?? new Uint8Array();
  if (side === "withdrawn") return Buffer.from(listWithdrawnPatches(review, uri).join("\n"));
  if (side !== undefined) return new Uint8Array();
  const layout = review.layout(toProjectPath(uri));
  if (!layout) throw vscode.FileSystemError.FileNotFound(uri);
  // Only a byte order mark overrules the encoding that the user has set for their files.
  const mark = vscode.workspace.getConfiguration("files").get("encoding") === "utf8" ? "" : "\ufeff";
  return Buffer.from(mark + layout.text);
}

function refuse(uri: vscode.Uri): never {
  throw vscode.FileSystemError.NoPermissions(uri);
}

function closeStaleTabs(review: InlineReview): void {
  const leftovers = vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .filter(({ input }) => {
      const uri = input instanceof vscode.TabInputTextDiff ? input.modified : (input as { uri?: vscode.Uri })?.uri;
      if (!uri || !isReviewUri(uri)) return false;
      return getSide(uri) === "withdrawn" ? listWithdrawnPatches(review, uri).length === 0 : !review.resolveFile(uri);
    });
  void vscode.window.tabGroups.close(leftovers, true);
}

function setColourOnlyLanguage(document: vscode.TextDocument): void {
  const language = document.uri.scheme === REVIEW_SCHEME && COLOUR_ONLY_LANGUAGES[document.languageId];
  if (language) void vscode.languages.setTextDocumentLanguage(document, language);
}

/** Serves the review's documents as a file system, whose tabs, unlike a content provider's, outlive a reload. */
export function registerDocuments(review: InlineReview): vscode.Disposable {
  const changes = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  let mtime = Date.now();
  const files: vscode.FileSystemProvider = {
    onDidChangeFile: changes.event,
    stat: async (uri) => ({ type: vscode.FileType.File, ctime: 0, mtime, size: (await read(review, uri)).length }),
    readFile: (uri) => read(review, uri),
    readDirectory: () => [],
    watch: () => vscode.Disposable.from(),
    createDirectory: refuse,
    writeFile: refuse,
    delete: refuse,
    rename: refuse,
  };
  const reload = (isStale: (document: vscode.TextDocument) => boolean): void => {
    mtime = Math.max(mtime + 1, Date.now());
    const stale = vscode.workspace.textDocuments.filter(isStale);
    changes.fire(stale.map(({ uri }) => ({ type: vscode.FileChangeType.Changed, uri })));
  };
  const isReadonly = new vscode.MarkdownString("This is a proposal. Accept a change, then edit it in your file.");
  vscode.workspace.textDocuments.forEach(setColourOnlyLanguage);
  return vscode.Disposable.from(
    ...[REVIEW_SCHEME, SIDE_SCHEME].map((scheme) =>
      vscode.workspace.registerFileSystemProvider(scheme, files, { isReadonly, isCaseSensitive: true }),
    ),
    vscode.workspace.onDidOpenTextDocument(setColourOnlyLanguage),
    review.session.onDidChangeProposal(() => {
      closeStaleTabs(review);
      reload(({ uri }) => uri.scheme === SIDE_SCHEME);
    }),
    review.onDidChange(() =>
      reload(
        (document) =>
          document.uri.scheme === REVIEW_SCHEME &&
          review.layoutIn(document) !== review.layout(toProjectPath(document.uri)),
      ),
    ),
  );
}
