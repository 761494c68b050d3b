import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { renamePatiently } from "../disk/rename";
import { UserError } from "../run/errors";

// A journal is a folder. `journal.jsonl` holds a header line and then one entry a line; `values/` holds the
// fields that are too long for a line, by hash. Entries that were appended together count only together:
// all but the last carry `$more`. So whatever follows the last whole batch is a torn write, and is ignored.

const FORMAT = 1;
const LONGEST_FIELD = 16_000;
const NEWLINE = 10;

export type Entry = Record<string, unknown>;
type Line = Entry & { $more?: true; $values?: Record<string, string> };

export const journalFile = (dir: string): string => join(dir, "journal.jsonl");

function bytesFrom(file: string, offset: number): Buffer {
  const descriptor = fs.openSync(file, "r");
  try {
    const bytes = Buffer.allocUnsafe(Math.max(0, fs.fstatSync(descriptor).size - offset));
    return bytes.subarray(0, fs.readSync(descriptor, bytes, { position: offset }));
  } finally {
    fs.closeSync(descriptor);
  }
}

function checkHeader({ format }: Line, file: string): void {
  if (typeof format !== "number") throw new UserError(`${file} is no journal of a run. Remove its folder.`);
  if (format > FORMAT)
    throw new UserError(
      `This run was recorded by a newer Crewboard (format ${format}; this one reads ${FORMAT}). Update Crewboard to open it.`,
    );
}

function damaged(dir: string, offset: number, cause?: unknown): UserError {
  return new UserError(`${journalFile(dir)} is damaged at byte ${offset}. Start a new run.`, { cause });
}

function parseLine(dir: string, text: string, offset: number): Line {
  try {
    const { $values = {}, ...line }: Line = JSON.parse(text);
    for (const [field, hash] of Object.entries($values))
      line[field] = JSON.parse(fs.readFileSync(join(dir, "values", hash), "utf8"));
    return line;
  } catch (cause) {
    throw damaged(dir, offset, cause);
  }
}

/** Each whole batch after byte `offset`, with the byte at which it ends. */
export function* readBatches(dir: string, offset = 0): Generator<{ entries: Entry[]; end: number }> {
  const bytes = bytesFrom(journalFile(dir), offset);
  let entries: Entry[] = [];
  // A power cut can leave a new file without its content.
  if (offset === 0 && !bytes.includes(NEWLINE)) throw damaged(dir, 0);
  for (let start = 0, end = bytes.indexOf(NEWLINE); end >= 0; start = end + 1, end = bytes.indexOf(NEWLINE, start)) {
    const { $more, ...entry } = parseLine(dir, bytes.toString("utf8", start, end), offset + start);
    if (offset + start === 0) checkHeader(entry, journalFile(dir));
    else entries.push(entry);
    if ($more) continue;
    yield { entries, end: offset + end + 1 };
    entries = [];
  }
}

/** The descriptors of the values that are still on their way to the disk. */
const unsynced = new Set<number>();

/** A journal cannot be read past a value that is lost, so each is synced at once, though no step waits for that. */
function writeAndSyncSoon(file: string, text: string): void {
  const descriptor = fs.openSync(file, "w");
  unsynced.add(descriptor);
  try {
    fs.writeFileSync(descriptor, text);
  } finally {
    fs.fdatasync(descriptor, () => {
      unsynced.delete(descriptor);
      fs.close(descriptor, () => {});
    });
  }
}

function storeValue(dir: string, json: string): string {
  const hash = createHash("sha256").update(json).digest("hex").slice(0, 32);
  const file = join(dir, "values", hash);
  if (fs.statSync(file, { throwIfNoEntry: false })?.size === Buffer.byteLength(json)) return hash;
  fs.mkdirSync(join(dir, "values"), { recursive: true });
  writeAndSyncSoon(file, json);
  return hash;
}

function encodeLine(dir: string, entry: Line): string {
  const whole = JSON.stringify(entry);
  if (whole.length <= LONGEST_FIELD) return `${whole}\n`;
  const line: Line = {};
  for (const [field, value] of Object.entries(entry)) {
    const json = JSON.stringify(value) ?? "";
    if (json.length <= LONGEST_FIELD) line[field] = value;
    else line.$values = { ...line.$values, [field]: storeValue(dir, json) };
  }
  return `${JSON.stringify(line)}\n`;
}

function encodeBatch(dir: string, entries: readonly Entry[]): string {
  return entries
    .map((entry, at) => encodeLine(dir, at < entries.length - 1 ? { ...entry, $more: true } : entry))
    .join("");
}

/** The journal appears with its first entries in it, or not at all. */
export async function createJournal(dir: string, entries: readonly Entry[]): Promise<void> {
  fs.mkdirSync(dir, { recursive: true, mode: 0o700 });
  const draft = `${journalFile(dir)}.new`;
  fs.writeFileSync(draft, `${JSON.stringify({ format: FORMAT })}\n${encodeBatch(dir, entries)}`);
  await renamePatiently(draft, journalFile(dir));
}

export interface JournalWriter {
  /** Gives the journal's new length. What is appended survives a kill; with `flush`, it and all before it survive a power cut. */
  append(entries: readonly Entry[], options: { flush: boolean }): number;
  /** Takes back whatever was appended past this length. */
  cutTo(length: number): void;
  close(): void;
}

/** For the holder of the run's lock. `end` is where the last whole batch ends. */
export function openJournal(dir: string, end: number): JournalWriter {
  fs.truncateSync(journalFile(dir), end);
  const descriptor = fs.openSync(journalFile(dir), "a");
  let length = end;
  function cutTo(kept: number): void {
    fs.truncateSync(journalFile(dir), kept);
    length = kept;
  }
  return {
    append(entries, { flush }) {
      const batch = Buffer.from(encodeBatch(dir, entries));
      if (flush) for (const value of unsynced) fs.fdatasyncSync(value);
      try {
        fs.appendFileSync(descriptor, batch);
        if (flush) fs.fdatasyncSync(descriptor);
      } catch (error) {
        // A full disk takes part of a line, and the next append must not land after that.
        cutTo(length);
        throw error;
      }
      length += batch.length;
      return length;
    },
    cutTo,
    close: () => fs.closeSync(descriptor),
  };
}
