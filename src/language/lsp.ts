import { EventEmitter, once } from "node:events";
import { extname, join } from "node:path";
import type { Duplex } from "node:stream";
import { fileURLToPath, pathToFileURL } from "node:url";
import { createMessageConnection, ResponseError } from "vscode-jsonrpc/node";
import * as z from "zod";
import type { Analyzer, Place, ServerFolders } from "./analyzer";
import { toProjectPath } from "./paths";
import type { ServerProgram } from "./servers";

const Range = z.object({ start: z.object({ line: z.number() }) });
const Location = z.object({ uri: z.string(), range: Range });
const Locations = z.union([z.array(Location), Location.transform((one) => [one]), z.null().transform(() => [])]);
const Report = z.object({
  items: z.array(z.object({ range: Range, message: z.string(), severity: z.number().optional() })).default([]),
});

const ERROR_SEVERITY = 1;
const CHANGE_TYPES = { created: 1, changed: 2, deleted: 3 };
/** The server dropped the request because its files changed meanwhile. */
const ASK_AGAIN = [-32800, -32801, -32802];
const MOST_TRIES = 20;
const LANGUAGE_IDS: Record<string, string> = {
  ".go": "go",
  ".rs": "rust",
  ".py": "python",
  ".pyi": "python",
  ".tsx": "typescriptreact",
  ".jsx": "javascriptreact",
  ".js": "javascript",
  ".mjs": "javascript",
  ".cjs": "javascript",
};

const CAPABILITIES = {
  // Pyright answers requests for diagnostics only if it may register for them.
  textDocument: { diagnostic: { dynamicRegistration: true } },
  workspace: { workspaceFolders: true, didChangeWatchedFiles: { dynamicRegistration: true } },
  experimental: { serverStatusNotification: true },
};

/** Speaks the Language Server Protocol. It asks for diagnostics, since one cannot tell when pushed ones are complete. */
export async function openLsp(
  channel: Duplex,
  folders: ServerFolders,
  { options, reportsLoading = false }: ServerProgram,
): Promise<Analyzer> {
  const { root, folder } = folders;
  const connection = createMessageConnection(channel, channel);
  const toUri = (path: string): string => pathToFileURL(join(root, path)).href;
  const ended = new AbortController();
  const status = new EventEmitter();
  const shown = new Map<string, string>();
  let isLoading = reportsLoading;
  let version = 0;

  channel.once("close", () => {
    ended.abort();
    connection.dispose();
  });
  connection.onRequest((method, params) =>
    method === "workspace/configuration" ? (params as { items: unknown[] }).items.map(() => null) : null,
  );
  connection.onNotification("experimental/serverStatus", ({ quiescent }: { quiescent: boolean }) => {
    isLoading = !quiescent;
    status.emit("change");
  });
  connection.listen();

  async function ask(method: string, params: object): Promise<unknown> {
    for (let tries = 1; ; tries++) {
      while (isLoading) await once(status, "change", { signal: ended.signal });
      try {
        return await connection.sendRequest(method, params);
      } catch (error) {
        const isPassing = error instanceof ResponseError && ASK_AGAIN.includes(error.code);
        if (!isPassing || tries === MOST_TRIES) throw error;
      }
    }
  }

  function toPlaces(answer: unknown): Place[] {
    const inFiles = Locations.parse(answer).filter(({ uri }) => uri.startsWith("file:"));
    return inFiles.map(({ uri, range }) => ({
      path: toProjectPath(folders, fileURLToPath(uri)),
      line: range.start.line + 1,
    }));
  }

  async function showText(path: string, text: string): Promise<void> {
    const earlier = shown.get(path);
    if (earlier === text) return;
    shown.set(path, text);
    version += 1;
    const textDocument = { uri: toUri(path), version };
    if (earlier !== undefined)
      return connection.sendNotification("textDocument/didChange", { textDocument, contentChanges: [{ text }] });
    const languageId = LANGUAGE_IDS[extname(path)] ?? "typescript";
    return connection.sendNotification("textDocument/didOpen", { textDocument: { ...textDocument, languageId, text } });
  }

  await connection.sendRequest("initialize", {
    processId: null,
    rootUri: toUri(folder),
    workspaceFolders: [{ uri: toUri(folder), name: "project" }],
    capabilities: CAPABILITIES,
    initializationOptions: options,
  });
  await connection.sendNotification("initialized", {});

  return {
    noteChanges: (changes) =>
      connection.sendNotification("workspace/didChangeWatchedFiles", {
        changes: changes.map(({ path, kind }) => ({ uri: toUri(path), type: CHANGE_TYPES[kind] })),
      }),
    async show(texts) {
      for (const path of shown.keys()) {
        if (texts.has(path)) continue;
        shown.delete(path);
        await connection.sendNotification("textDocument/didClose", { textDocument: { uri: toUri(path) } });
      }
      for (const [path, text] of texts) await showText(path, text);
    },
    async listErrors(path) {
      const { items } = Report.parse(await ask("textDocument/diagnostic", { textDocument: { uri: toUri(path) } }));
      const errors = items.filter(({ severity = ERROR_SEVERITY }) => severity === ERROR_SEVERITY);
      return errors.map(({ range, message }) => ({ path, line: range.start.line + 1, message }));
    },
    async findSymbol({ path, line, column }) {
      const at = { textDocument: { uri: toUri(path) }, position: { line: line - 1, character: column } };
      return {
        definitions: toPlaces(await ask("textDocument/definition", at)),
        uses: toPlaces(await ask("textDocument/references", { ...at, context: { includeDeclaration: false } })),
      };
    },
  };
}
