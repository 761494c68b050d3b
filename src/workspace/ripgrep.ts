import { spawn } from "node:child_process";
import { once } from "node:events";
import { sep } from "node:path";
import { Refusal } from "../run/errors";
import { LIMITS } from "../run/limits";
import type { Match, SearchQuery } from "./workspace";

export interface Target {
  ripgrep: string;
  root: string;
  /** A file or folder that has been confined. Ripgrep follows no link below it. */
  path: string;
  withIgnored: boolean;
}

const LONGEST_LINE = 300;
const BEFORE_MATCH = 100;

/** Ripgrep's output, in records that end with the byte `end`. Leaving the loop early ends the process. */
async function* run(
  { ripgrep, root }: Target,
  args: string[],
  { end, input, signal }: { end: string; input?: Uint8Array; signal?: AbortSignal },
): AsyncGenerator<Buffer> {
  signal?.throwIfAborted();
  const child = spawn(ripgrep, ["--no-config", "--no-messages", "--null", ...args], {
    cwd: root,
    signal,
    windowsHide: true,
  });
  const closed = once(child, "close");
  closed.catch(() => {});
  let complaint = "";
  child.stderr.on("data", (chunk) => {
    complaint += chunk;
  });
  child.stdin.on("error", () => {}).end(input);
  try {
    let partial: Buffer[] = [];
    for await (const chunk of child.stdout as AsyncIterable<Buffer>) {
      let start = 0;
      for (let stop = chunk.indexOf(end); stop >= 0; stop = chunk.indexOf(end, start)) {
        yield Buffer.concat([...partial, chunk.subarray(start, stop)]);
        [partial, start] = [[], stop + 1];
      }
      partial.push(chunk.subarray(start));
    }
    const [exit] = await closed;
    if (exit === 2 && complaint) throw new Refusal(`The search failed. Correct the pattern.\n${complaint.trim()}`);
  } finally {
    child.kill();
  }
}

/** Only the .gitignore files from the root down count, as they do for git in a copy. */
function walking({ path, withIgnored }: Target): string[] {
  const rules = withIgnored
    ? ["--no-ignore"]
    : ["--no-require-git", "--no-ignore-dot", "--no-ignore-global", "--no-ignore-exclude", "--glob=!node_modules"];
  const parents = path === "" ? ["--no-ignore-parent"] : [];
  return ["--hidden", "--iglob=!.git", ...rules, ...parents, "--", `./${path}`];
}

function pathFrom(printed: Buffer): string {
  return printed.toString().replaceAll(sep, "/").replace(/^\.\//, "");
}

export async function walk(target: Target): Promise<string[]> {
  const paths: string[] = [];
  for await (const path of run(target, ["--files", ...walking(target)], { end: "\0" })) paths.push(pathFrom(path));
  return paths;
}

/** Spares ripgrep the files that the glob's last name rules out. Its own globs would override the ignore rules. */
function narrowing(glob = ""): string[] {
  const name = /(?:^|\/)([\w.*-]*\w)$/.exec(glob)?.[1];
  const anyCase = name
    ?.replace(/\*+/g, "*")
    .replace(/[a-z]/gi, (letter) => `[${letter.toLowerCase()}${letter.toUpperCase()}]`);
  return anyCase ? [`--type-add=wanted:${anyCase}`, "--type=wanted"] : [];
}

function around(line: Buffer, column: number): string {
  const start = line.length > LONGEST_LINE ? Math.max(0, column - BEFORE_MATCH) : 0;
  const end = start + LONGEST_LINE;
  const text = line.toString("utf8", start, end).replace(/^\uFFFD+|\r$|\uFFFD$/g, "");
  return `${start > 0 ? "…" : ""}${text}${end < line.length ? "…" : ""}`;
}

/** Matching lines in the order of their paths, so that a search that is cut short always gives the same ones. */
export async function grep(
  target: Target,
  { pattern, glob, limit, signal }: SearchQuery,
  { isWanted, content }: { isWanted(path: string): boolean; content?: Uint8Array },
): Promise<Match[]> {
  if (pattern.includes("\0")) throw new Refusal("A pattern cannot hold a NUL character. Leave it out.");
  const args = [
    ...["--with-filename", "--line-number", "--column", "--crlf", "--engine=auto", "--sort=path"],
    ...[`--max-count=${limit}`, `--max-filesize=${LIMITS.fileBytes}`, `--regexp=${pattern}`],
    ...(content ? ["-"] : [...narrowing(glob), ...walking(target)]),
  ];
  const matches: Match[] = [];
  for await (const record of run(target, args, { end: "\n", input: content, signal })) {
    const nameEnds = record.indexOf(0);
    const position = /^(\d+):(\d+):/.exec(record.toString("latin1", nameEnds + 1, nameEnds + 32));
    const printed = record.subarray(0, nameEnds);
    // A name with a line break in it arrives in pieces, of which the last could pass for another file's name.
    if (!position || (!content && !printed.toString().startsWith("./"))) continue;
    const path = content ? target.path : pathFrom(printed);
    if (!isWanted(path)) continue;
    const text = around(record.subarray(nameEnds + 1 + position[0].length), Number(position[2]) - 1);
    if (matches.push({ path, line: Number(position[1]), text }) >= limit) break;
  }
  return matches;
}
