import { readFile, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import * as vscode from "vscode";
import { createMasker, createSecretFileRule, inside, isSecret } from "../../engine/files";
import { LIMITS } from "../../run/limits";
import { ATTACHED } from "../../run/protocol/panel-messages";
import { fenced } from "../../run/views/verdict-text";
import { decode } from "../../text/encoding";
import { escapeTags } from "../../text/marks";
import { pathIn } from "./buffers";

/** The planner reads a longer file itself, a part at a time. */
const TEXT_CHARACTERS = 20_000;
const PROBLEMS_SHOWN = 50;
const MENTION = /(?<![^\s(])@(?:"([^"\n]+)"|(\S+))/g;

const listOpenFolders = (): string[] => vscode.workspace.workspaceFolders?.map(({ uri }) => uri.fsPath) ?? [];

/** A file's path in the workspace, unless it is outside or secret. */
function sharedPath(uri: vscode.Uri): string | undefined {
  const path = listOpenFolders().flatMap((folder) => pathIn(folder, uri) ?? [])[0];
  return path && !isSecret(path) ? path : undefined;
}

/** Also judges where a link leads, and whether a package manager's settings hold a token. */
async function mayQuote(file: string): Promise<boolean> {
  const resolved = (path: string): Promise<string> => realpath(path).catch(() => path);
  const real = await resolved(file);
  for (const folder of await Promise.all(listOpenFolders().map(resolved))) {
    const path = inside(folder, real);
    if (path) return !createSecretFileRule(folder, [])(path) && sharedPath(vscode.Uri.file(file)) !== undefined;
  }
  return false;
}

export function findSelection(): { label: string; editor: vscode.TextEditor } | undefined {
  const editor = vscode.window.activeTextEditor ?? vscode.window.visibleTextEditors[0];
  const path = editor && sharedPath(editor.document.uri);
  if (!editor || !path || editor.selection.isEmpty) return undefined;
  const { start, end } = editor.selection;
  const last = end.character === 0 ? end.line : end.line + 1;
  return { label: `${path}:${start.line + 1}${last > start.line + 1 ? `-${last}` : ""}`, editor };
}

/** Errors first, then warnings. */
function problems(): { path: string; problem: vscode.Diagnostic }[] {
  return vscode.languages
    .getDiagnostics()
    .flatMap(([uri, diagnostics]) => {
      const path = diagnostics.length > 0 && sharedPath(uri);
      return path ? diagnostics.map((problem) => ({ path, problem })) : [];
    })
    .filter(({ problem }) => problem.severity <= vscode.DiagnosticSeverity.Warning)
    .sort((a, b) => a.problem.severity - b.problem.severity);
}

export function countProblems(): number {
  return problems().length;
}

function problemsText(): string {
  const all = problems();
  if (all.length === 0) return "The editor reports no problems.";
  const lines = all.slice(0, PROBLEMS_SHOWN).map(({ path, problem: { range, severity, message } }) => {
    const kind = severity === vscode.DiagnosticSeverity.Error ? "error" : "warning";
    return `${path}:${range.start.line + 1} ${kind}: ${message.slice(0, 300)}`;
  });
  if (all.length > lines.length) lines.push(`and ${all.length - lines.length} more`);
  return `The editor's problems:\n${fenced(lines.join("\n"))}`;
}

/** The whole file shows what is secret in the part. */
async function quoteMasked(part: string, whole: string, path: string): Promise<string> {
  const masker = await createMasker();
  masker.learn(whole, path);
  return fenced(escapeTags(masker.mask(part)));
}

async function selectionText(request: string): Promise<string | undefined> {
  const selected = findSelection();
  if (!selected || request.includes(`@${selected.label}`)) return undefined;
  if (!(await mayQuote(selected.editor.document.uri.fsPath))) return undefined;
  const { document, selection } = selected.editor;
  const text = document.getText(selection);
  if (text.length > TEXT_CHARACTERS) return `The user has selected ${selected.label}. It is too long to quote.`;
  const quoted = await quoteMasked(text, document.getText(), sharedPath(document.uri) ?? "");
  return `The user has selected ${selected.label}.\n${quoted}`;
}

async function readAttachedText(file: string, size: number): Promise<string | undefined> {
  const open = vscode.workspace.textDocuments.find(({ uri }) => uri.scheme === "file" && uri.fsPath === file);
  return open?.getText() ?? (size > LIMITS.fileBytes ? undefined : decode(await readFile(file)));
}

/** A word after `@` that names no file is only a word. */
async function mentionText(mention: string, folders: string[]): Promise<string | undefined> {
  if (mention === "problems") return problemsText();
  const [, path = mention, from, to = from] = /^(.+):(\d+)(?:-(\d+))?$/.exec(mention) ?? [];
  for (const folder of folders) {
    const file = join(folder, path);
    const found = inside(folder, file) ? await stat(file).catch(() => undefined) : undefined;
    if (!found?.isFile()) continue;
    if (!(await mayQuote(file))) return `${mention} is secret or outside the project, so its text is left out.`;
    const whole = await readAttachedText(file, found.size);
    const text = from
      ? whole
          ?.split("\n")
          .slice(Math.max(Number(from) - 1, 0), Number(to))
          .join("\n")
      : whole;
    if (text === undefined || text.length > TEXT_CHARACTERS) return undefined;
    return `${mention}:\n${await quoteMasked(text, whole ?? text, path)}`;
  }
  return undefined;
}

interface AttachOptions {
  selection?: boolean;
  /** Is searched before the workspace's other folders. */
  folder: string;
  /** In characters, for the whole. */
  room?: number;
}

/** The request with the text of what it mentions, and of the selection, for as much as there is room. */
export async function withAttachments(
  request: string,
  { selection = false, folder, room = LIMITS.requestCharacters }: AttachOptions,
): Promise<string> {
  const folders = [folder, ...listOpenFolders()];
  const mentions = [...request.matchAll(MENTION)].map(([, quoted, bare]) => quoted ?? bare?.replace(/[.,;:!?)]+$/, ""));
  const texts = [selection ? await selectionText(request) : undefined];
  for (const mention of new Set(mentions)) if (mention) texts.push(await mentionText(mention, folders));
  let whole = request;
  for (const text of texts) {
    const longer = whole + (whole === request ? ATTACHED : "\n\n") + text;
    if (text && request.trim() && longer.length <= room) whole = longer;
  }
  return whole;
}
