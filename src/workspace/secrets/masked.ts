import { Refusal } from "../../run/errors";
import { toBytes, toText } from "../../text/encoding";
import { escapeTags } from "../../text/marks";
import { BEFORE_MATCH, shortenLine } from "../search/ripgrep";
import type { Files, Match } from "../workspace";
import type { Masker } from "./masker";

// The project's text as a model gets it: with secrets masked and tags escaped. A file is masked as a whole before any
// part is cut from it, since a part may not show that it is secret.

async function readWhole(files: Files, path: string): Promise<string> {
  try {
    return toText(await files.read(path))?.text ?? "";
  } catch (error) {
    if (error instanceof Refusal) return "";
    throw error;
  }
}

/** A long line was shortened around its match, which may have cut through a secret. */
function maskMatch({ text }: Match, line: string, masker: Masker): string {
  const maskedLine = masker.mask(line);
  if (maskedLine === line) return text;
  const matchAt = text.startsWith("…") ? line.indexOf(text.slice(1, -1)) + BEFORE_MATCH : 0;
  const beforeMatch = masker.mask(line.slice(0, matchAt));
  return shortenLine(Buffer.from(maskedLine), Buffer.byteLength(beforeMatch));
}

async function maskMatches(files: Files, masker: Masker, matches: Match[]): Promise<Match[]> {
  const masked: Match[] = [];
  for (const path of new Set(matches.map((match) => match.path))) {
    const whole = await readWhole(files, path);
    masker.learn(whole, path);
    const lines = whole.split("\n");
    for (const match of matches.filter((one) => one.path === path)) {
      const text = maskMatch(match, lines[match.line - 1] || match.text, masker);
      masked.push({ path: escapeTags(path), line: match.line, text: escapeTags(text) });
    }
  }
  return masked;
}

export function maskFiles(files: Files, getMasker: () => Promise<Masker>): Files {
  return {
    list: async (query) => (await files.list(query)).map(escapeTags),
    async read(path) {
      const [bytes, masker] = await Promise.all([files.read(path), getMasker()]);
      const file = toText(bytes);
      return file ? toBytes({ form: file.form, text: escapeTags(masker.mask(file.text, path)) }) : bytes;
    },
    async search(query) {
      const [matches, masker] = await Promise.all([files.search(query), getMasker()]);
      return maskMatches(files, masker, matches);
    },
  };
}

/** Each side is also read as a file, since the marks before its lines hide a list, a table or a bare value. */
function maskFilePatch(patch: string, masker: Masker): string {
  const path = /^diff --git .* "?b\/([^"\n]*)/.exec(patch)?.[1];
  const lines = patch.split("\n");
  const hunks = lines.slice(lines.findIndex((line) => line.startsWith("@@")) + 1);
  for (const mark of ["-", "+"]) {
    const side = hunks.filter((line) => line.startsWith(mark) || line.startsWith(" "));
    masker.learn(side.map((line) => line.slice(1)).join("\n"), path);
  }
  return masker.mask(patch, path);
}

export function maskPatch(patch: string, masker: Masker): string {
  const files = patch.split(/^(?=diff --git )/m);
  return escapeTags(files.map((file) => maskFilePatch(file, masker)).join(""));
}
