import * as vscode from "vscode";
import type { InlineReview } from "./review";
import { isReviewUri, REVIEW_SCHEME, SIDE_SCHEME, toProjectPath } from "./uris";

/** The servers of these languages report errors in interleaved text, so it gets a language that only colours. */
const COLOUR_ONLY_LANGUAGES: Record<string, string> = {
  json: "crewboard-json",
  jsonc: "crewboard-json",
  css: "crewboard-css",
};

async function read(review: InlineReview, uri: vscode.Uri): Promise<Uint8Array> {
  await review.session.settled();
  if (uri.scheme === SIDE_SCHEME)
    return (
      (await review.session.run?.read(uri.query === "base" ? "base" : "head", toProjectPath(uri))) ?? new Uint8Array()
    );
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
      return uri && isReviewUri(uri) && !review.file(toProjectPath(uri));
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
  const isReadonly = new vscode.MarkdownString("This is a proposal. Accept a change, then edit it in your file.");
  vscode.workspace.textDocuments.forEach(setColourOnlyLanguage);
  return vscode.Disposable.from(
    ...[REVIEW_SCHEME, SIDE_SCHEME].map((scheme) =>
      vscode.workspace.registerFileSystemProvider(scheme, files, { isReadonly, isCaseSensitive: true }),
    ),
    vscode.workspace.onDidOpenTextDocument(setColourOnlyLanguage),
    review.session.onDidChangeProposal(() => {
      mtime = Math.max(mtime + 1, Date.now());
      closeStaleTabs(review);
      const uris = vscode.workspace.textDocuments.map(({ uri }) => uri).filter(isReviewUri);
      changes.fire(uris.map((uri) => ({ type: vscode.FileChangeType.Changed, uri })));
    }),
  );
}
