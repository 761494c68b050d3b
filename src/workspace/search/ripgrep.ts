import { spawn } from "node:child_process";
import { once } from "node:events";
import { availableParallelism } from "node:os";
import { sep } from "node:path";
import { Refusal } from "../../run/errors";
import { LIMITS } from "../../run/limits";
import { createEntryLookup } from "../paths";
import type { Match, SearchQuery } from "../workspace";
import { filterYielding } from "../yielding";

/** The program, and the folder that paths are relative to. */
export interface Ripgrep {
  program: string;
  root: string;
}

const LONGEST_LINE = 300;
export const BEFORE_MATCH = 100;
/** How much of a command line the names of files may fill. */
const BATCH_CHARACTERS = process.platform === "win32" ? 20_000 : 100_000;
const MOST_AT_ONCE = 8;
const LONGEST_PATTERN = 4_000;

/** Ripgrep's output, in records that end with `end`. Leaving the loop early ends the process. */
async function* run(
  { program, root }: Ripgrep,
  args: string[],
  { end, input, signal }: { end: string; input?: Uint8Array; signal?: AbortSignal },
): AsyncGenerator<Buffer> {
  signal?.throwIfAborted();
  const child = spawn(program, ["--no-config", "--no-messages", "--null", ...args], {
    cwd: root,
    signal,
    windowsHide: true,
  });
  const closed = once(child, "close");
  // A failure is thrown below, once the output has ended.
  closed.catch(() => {});
  let stderr = "";
  child.stderr.on("data", (chunk) => {
    stderr += chunk;
  });
  child.stdin.on("error", () => {}).end(input);
  try {
    let partial: Buffer[] = [];
    for await (const chunk of child.stdout as AsyncIterable<Buffer>) {
      let start = 0;
      for (let stop = chunk.indexOf(end); stop >= 0; stop = chunk.indexOf(end, start)) {
        yield Buffer.concat([...partial, chunk.subarray(start, stop)]);
        partial = [];
        start = stop + 1;
      }
      partial.push(chunk.subarray(start));
    }
    const [exit] = await closed;
    if (exit === 2 && stderr) throw new Refusal(`The search failed. Correct the pattern.\n${stderr.trim()}`);
  } finally {
    child.kill();
  }
}

/** Every file under a path that has been confined, ignored or not. No link below it is followed. */
export async function walk(ripgrep: Ripgrep, path: string): Promise<string[]> {
  const paths: string[] = [];
  const args = ["--files", "--hidden", "--no-ignore", "--iglob=!.git", "--", `./${path}`];
  for await (const found of run(ripgrep, args, { end: "\0" }))
    paths.push(found.toString().slice("./".length).replaceAll(sep, "/"));
  return paths;
}

export function shortenLine(line: Buffer, column: number): string {
  const start = line.length > LONGEST_LINE ? Math.max(0, column - BEFORE_MATCH) : 0;
  const end = start + LONGEST_LINE;
  const text = line.toString("utf8", start, end).replace(/^\uFFFD+|\r$|\uFFFD$/g, "");
  return `${start > 0 ? "…" : ""}${text}${end < line.length ? "…" : ""}`;
}

/** The matches in these files, or in `input` if that stands for the one file. */
async function* findMatches(
  ripgrep: Ripgrep,
  { pattern, firstInEachFile, signal }: SearchQuery,
  paths: readonly string[],
  input?: Uint8Array,
): AsyncGenerator<Match> {
  if (paths.length === 0) return;
  const args = [
    "--with-filename",
    "--line-number",
    "--column",
    "--crlf",
    "--engine=auto",
    // One thread keeps the order, so that a search that is cut short always gives the same lines.
    "--threads=1",
    "--no-mmap",
    `--max-columns=${LIMITS.fileBytes}`,
    ...(firstInEachFile ? ["--max-count=1"] : []),
    `--regexp=${pattern}`,
    ...(input ? ["-"] : paths.map((path) => `./${path}`)),
  ];
  for await (const record of run(ripgrep, args, { end: "\n", input, signal })) {
    const nameEnds = record.indexOf(0);
    const position = /^(\d+):(\d+):/.exec(record.toString("latin1", nameEnds + 1, nameEnds + 32));
    // Anything else says that a binary file matches.
    if (!position) continue;
    yield {
      path: (input && paths[0]) || record.toString("utf8", "./".length, nameEnds),
      line: Number(position[1]),
      text: shortenLine(record.subarray(nameEnds + 1 + position[0].length), Number(position[2]) - 1),
    };
  }
}

/** Cuts the paths into command lines. A file with unsaved text goes alone. */
function* splitIntoBatches(paths: readonly string[], isAlone: (path: string) => boolean): Generator<string[]> {
  let batch: string[] = [];
  let room = BATCH_CHARACTERS;
  for (const path of paths) {
    if (room < 0 || isAlone(path)) {
      yield batch;
      batch = [];
      room = BATCH_CHARACTERS;
    }
    batch.push(path);
    room = isAlone(path) ? -1 : room - path.length - ' "./"'.length;
  }
  yield batch;
}

/**
 * Searches just these files. Ripgrep could find them itself, but it reads ignore rules in its own way and knows
 * nothing of what is tracked, so a search would differ from a listing.
 */
export async function grep(
  ripgrep: Ripgrep,
  query: SearchQuery,
  paths: readonly string[],
  unsaved: ReadonlyMap<string, Uint8Array> = new Map(),
): Promise<Match[]> {
  if (query.pattern.includes("\0") || query.pattern.length > LONGEST_PATTERN)
    throw new Refusal(`A pattern has no NUL character and at most ${LONGEST_PATTERN} others. Use a simpler one.`);
  const lookUp = createEntryLookup(ripgrep.root);
  // Ripgrep would follow a link that it is given by name, wait on a pipe, and print a line break in a name as it is.
  const isSearchable = (path: string): boolean => !path.includes("\n") && Boolean(lookUp(path)?.isFile());
  const searchBatch = async (batch: string[]): Promise<Match[]> => {
    const input = unsaved.get(batch[0] ?? "");
    const found: Match[] = [];
    const searchable = input ? batch : await filterYielding(batch, isSearchable);
    for await (const match of findMatches(ripgrep, query, searchable, input)) {
      found.push(match);
      if (found.length >= query.limit) break;
    }
    return found;
  };
  const batches = [...splitIntoBatches(paths, (path) => unsaved.has(path))];
  // Batches start in order and all that start are finished, so the first matches are the same however they overlap.
  const results: Match[][] = [];
  const waiting = batches.entries();
  let total = 0;
  const searchNextBatches = async (): Promise<void> => {
    for (const [at, batch] of waiting) {
      const found = await searchBatch(batch);
      results[at] = found;
      total += found.length;
      if (total >= query.limit) return;
    }
  };
  // One more than the cores, since starting a process leaves its core idle.
  await Promise.all(Array.from({ length: Math.min(availableParallelism() + 1, MOST_AT_ONCE) }, searchNextBatches));
  return results.flat().slice(0, query.limit);
}
