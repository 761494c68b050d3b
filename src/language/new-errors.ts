import { posix } from "node:path";
import type { Analyzer, CodeError } from "./analyzer";

/** A file before and after some edits. A text is absent where the file was. */
export interface FileVersions {
  path: string;
  before?: string;
  after?: string;
}

/** Such a file is imported by its folder's name. */
const NAMED_BY_FOLDER = /(^|\/)(index\.\w+|__init__\.pyi?|mod\.rs|lib\.rs|[^/]+\.go)$/;

/** The word by which other files import this one. */
export function getModuleName(path: string): string {
  return NAMED_BY_FOLDER.test(path) ? posix.basename(posix.dirname(path)) : posix.parse(path).name;
}

function collectTexts(files: readonly FileVersions[], side: "before" | "after"): Map<string, string> {
  const texts = new Map<string, string>();
  for (const file of files) {
    const text = file[side];
    if (text !== undefined) texts.set(file.path, text);
  }
  return texts;
}

async function listErrors(
  analyzer: Analyzer,
  texts: Map<string, string>,
  paths: Iterable<string>,
): Promise<CodeError[]> {
  await analyzer.show(texts);
  const errors: CodeError[] = [];
  for (const path of paths) if (texts.has(path)) errors.push(...(await analyzer.listErrors(path)));
  return errors;
}

/** Edits move lines, so an error is known by its message and its line's text, or failing that by its message. */
function subtractKnown(
  now: CodeError[],
  old: CodeError[],
  after: Map<string, string>,
  before: Map<string, string>,
): CodeError[] {
  const readLine = (texts: Map<string, string>, { path, line }: CodeError): string | undefined =>
    texts.get(path)?.split("\n")[line - 1]?.trim();
  const fresh = new Set(now);
  const unmatched = new Set(old);
  for (const needsSameLine of [true, false]) {
    for (const known of unmatched) {
      const alike = [...fresh].filter(({ path, message }) => path === known.path && message === known.message);
      const match = alike.find((error) => !needsSameLine || readLine(after, error) === readLine(before, known));
      if (!match) continue;
      fresh.delete(match);
      unmatched.delete(known);
    }
  }
  return [...fresh];
}

/** The errors that these files have after the edits, and did not have before. */
export async function findNewErrors(analyzer: Analyzer, files: readonly FileVersions[]): Promise<CodeError[]> {
  const after = collectTexts(files, "after");
  const now = await listErrors(analyzer, after, after.keys());
  if (now.length === 0) return [];
  const before = collectTexts(files, "before");
  const old = await listErrors(analyzer, before, new Set(now.map(({ path }) => path)));
  // A server may not find a module that is shown to it but is no longer on disk.
  const deleted = [...before.keys()].filter((path) => !after.has(path)).map(getModuleName);
  const known = old.filter(({ message }) => !deleted.some((name) => message.includes(name)));
  return subtractKnown(now, known, after, before);
}
