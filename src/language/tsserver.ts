import { EventEmitter, once } from "node:events";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import { StreamMessageReader } from "vscode-jsonrpc/node";
import * as z from "zod";
import type { Analyzer, Place, ServerFolders } from "./analyzer";
import { toProjectPath } from "./paths";

const Response = z.object({
  request_seq: z.number(),
  success: z.boolean(),
  message: z.string().optional(),
  body: z.unknown().optional(),
});
const Start = z.object({ line: z.number() });
const Spans = z.array(z.object({ file: z.string(), start: Start })).default([]);
const References = z.object({ refs: Spans }).default({ refs: [] });
const Diagnostics = z.array(z.object({ start: Start, text: z.string(), category: z.string() }));

/** Speaks to the server that comes with TypeScript up to version 6, which has a protocol of its own. */
export async function openTsserver(channel: Duplex, folders: ServerFolders): Promise<Analyzer> {
  const { root } = folders;
  const ended = new AbortController();
  const responses = new EventEmitter();
  let shown: ReadonlyMap<string, string> = new Map();
  let seq = 0;

  channel.once("close", () => ended.abort());
  // Its answers are framed as those of other servers, though its requests are not.
  new StreamMessageReader(channel).listen((message) => {
    const { data } = Response.safeParse(message);
    if (data) responses.emit(`${data.request_seq}`, data);
  });

  async function ask(command: string, args: object): Promise<unknown> {
    seq += 1;
    const answered = once(responses, `${seq}`, { signal: ended.signal });
    channel.write(`${JSON.stringify({ seq, type: "request", command, arguments: args })}\n`);
    const { success, message, body } = Response.parse((await answered)[0]);
    if (!success && message !== "No content available.") throw new Error(message);
    return body;
  }

  function toPlaces(spans: z.infer<typeof Spans>): Place[] {
    return spans.map(({ file, start }) => ({ path: toProjectPath(folders, file), line: start.line }));
  }

  await ask("configure", { preferences: { includePackageJsonAutoImports: "off" } });

  return {
    // It watches the files itself, but may take seconds to see a new folder.
    async noteChanges(changes) {
      if (shown.size > 0 && changes.some(({ kind }) => kind !== "changed")) await ask("reloadProjects", {});
    },
    async show(texts) {
      const fresh = [...texts].filter(([path, text]) => shown.get(path) !== text);
      const openFiles = fresh.map(([path, fileContent]) => ({ file: join(root, path), fileContent }));
      const closedFiles = [...shown.keys()].filter((path) => !texts.has(path)).map((path) => join(root, path));
      shown = texts;
      await ask("updateOpen", { openFiles, closedFiles });
    },
    async listErrors(path) {
      const file = join(root, path);
      const syntactic = Diagnostics.parse(await ask("syntacticDiagnosticsSync", { file }));
      const semantic = Diagnostics.parse(await ask("semanticDiagnosticsSync", { file }));
      const errors = [...syntactic, ...semantic].filter(({ category }) => category === "error");
      return errors.map(({ start, text }) => ({ path, line: start.line, message: text }));
    },
    async findSymbol({ path, line, column }) {
      const at = { file: join(root, path), line, offset: column + 1 };
      return {
        definitions: toPlaces(Spans.parse(await ask("definition", at))),
        uses: toPlaces(References.parse(await ask("references", at)).refs),
      };
    },
  };
}
