import { posix, sep } from "node:path";
import { Refusal } from "../run/errors";
import { typedPart } from "../run/protocol/panel-messages";
import type { TaskState } from "../run/state/state";
import { fenced } from "../run/views/verdict-text";
import { decode } from "../text/encoding";
import type { Files } from "../workspace/workspace";

// A worker's first step is nearly always to read the files that its brief names. Showing them saves that request.

const MOST_FILES = 30;
const MOST_NAMED_FILES = 5;
const CHARACTERS = 60_000;

/** The files that the remarks on a task are about, and else those that the planner chose for it or that it owns. */
export function filesToShow({ spec, causes }: TaskState): string[] {
  const remarks = causes.flatMap((cause): { path?: string }[] => {
    if (cause.kind === "findings") return cause.findings;
    return cause.kind === "comments" ? cause.comments : [];
  });
  const ownedFiles = spec.owns.filter((glob) => !/[*?{]/.test(glob));
  const paths = remarks.length > 0 ? remarks.flatMap(({ path }) => path || []) : [...(spec.reads ?? []), ...ownedFiles];
  return [...new Set(paths)].slice(0, MOST_FILES);
}

/** The project's files that a request names, with `@` or in a stack trace. A trace may give their absolute paths. */
export async function findNamedFiles(files: Files, request: string, folder: string): Promise<string[]> {
  const typed = typedPart(request).replaceAll(`${folder}${sep}`, "").replaceAll("file://", "");
  const words = typed.match(/[\p{L}\p{N}_.\-/]+\.\w+/gu) ?? [];
  // The editor has attached what it was given with `@`.
  const named = [...new Set(words.map((word) => posix.normalize(word)))].filter(
    (path) => !request.includes(`${path}:\n`),
  );
  if (named.length === 0) return [];
  const listed = new Set(await files.list({}));
  return named.filter((path) => listed.has(path)).slice(0, MOST_NAMED_FILES);
}

/** Each file that may be read and that fits, whole, unless the agent has seen that text. */
export async function readExcerpts(
  files: Files,
  paths: readonly string[],
  hasSeen?: (path: string, text: string) => boolean,
): Promise<string> {
  const shown: string[] = [];
  let room = CHARACTERS;
  for (const path of paths) {
    const text = await files.read(path).then(decode, (error: unknown) => {
      if (error instanceof Refusal) return undefined;
      throw error;
    });
    if (text === undefined || text.length > room || hasSeen?.(path, text)) continue;
    room -= text.length;
    shown.push(`${path}\n${fenced(text.replaceAll("\r\n", "\n"))}`);
  }
  return shown.join("\n\n");
}
