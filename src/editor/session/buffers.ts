import { isAbsolute, relative, sep } from "node:path";
import { diffLines } from "diff";
import * as vscode from "vscode";
import type { Buffers } from "../../engine/api";
import { inside } from "../../engine/files";

/** A file's path from the folder, with `/`, if it is in there. */
export function pathIn(folder: string, uri: vscode.Uri): string | undefined {
  return uri.scheme === "file" ? inside(folder, uri.fsPath) : undefined;
}

/** The same for a file anywhere on the folder's drive, since a monorepo's proposal can reach above the opened package. */
export function pathFrom(folder: string, uri: vscode.Uri): string | undefined {
  const path = uri.scheme === "file" ? relative(folder, uri.fsPath) : undefined;
  return path === undefined || isAbsolute(path) ? undefined : path.replaceAll(sep, "/");
}

function encodeDocument(document: vscode.TextDocument): Thenable<Uint8Array> {
  return vscode.workspace.encode(document.getText(), { encoding: document.encoding });
}

/** Touches only the lines that differ, so that the cursor, the selection and the folds stay where they are. */
export function editTo(document: vscode.TextDocument, text: string): vscode.WorkspaceEdit {
  const edit = new vscode.WorkspaceEdit();
  let offset = 0;
  for (const { value, added, removed } of diffLines(document.getText(), text)) {
    const start = document.positionAt(offset);
    if (added) edit.insert(document.uri, start, value);
    else offset += value.length;
    if (removed) edit.delete(document.uri, new vscode.Range(start, document.positionAt(offset)));
  }
  return edit;
}

export function createBuffers(folder: string): Buffers {
  return {
    async unsaved() {
      const buffers = new Map<string, Uint8Array>();
      for (const document of vscode.workspace.textDocuments) {
        const path = document.isDirty && pathFrom(folder, document.uri);
        if (path) buffers.set(path, await encodeDocument(document));
      }
      return buffers;
    },
    async replace(path, expected, next) {
      const document = vscode.workspace.textDocuments.find(({ uri }) => pathFrom(folder, uri) === path);
      if (!document) return false;
      const { version, encoding } = document;
      const [bytes, text] = await Promise.all([encodeDocument(document), vscode.workspace.decode(next, { encoding })]);
      if (document.version !== version || Buffer.compare(bytes, expected) !== 0) return false;
      return vscode.workspace.applyEdit(editTo(document, text));
    },
  };
}
