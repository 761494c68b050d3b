import type { FileWrite } from "../../run/schema/revision";
import { diffLines } from "../../text/diff";
import { toBytes } from "../../text/encoding";
import { mergeLines, type Splice, splice, toSplices } from "../../text/merge";
import type { Objects } from "../../workspace/workspace";
import { forEachYielding } from "../../workspace/yielding";
import {
  type Content,
  type Contents,
  isLink,
  loadContents,
  MODES,
  sameBytes,
  sameForm,
  sameText,
  toLines,
} from "../content";
import type { FileChange } from "../diff/hunks";
import type { FileAtPath } from "../diff/renames";

/** A change to one file, which can be laid over that file as someone else has left it. */
export interface Step {
  path: string;
  from: FileAtPath | null;
  to: FileAtPath | null;
  /** The hunks that it makes. */
  ids: string[];
  /** Each of those hunks' lines, counted in `from`. Without them, the two sides are compared. */
  splices?: Splice[];
}

/** What could not be made. The rest of its step was. */
export interface Conflict {
  path: string;
  reason: string;
  ids: string[];
}

/** For each hunk, the splice that makes it or takes it back, in the lines with the hunks that are `made`. */
export function planToggles(
  { hunks }: FileChange,
  text: { base: string[]; head: string[] },
  made: ReadonlySet<string>,
): Splice[] {
  let shift = 0;
  return hunks.map(({ id, start, end, newStart, newEnd }) => {
    const at = start + shift;
    if (!made.has(id)) return { start: at, end: end + shift, lines: text.head.slice(newStart, newEnd) };
    shift += newEnd - newStart - (end - start);
    return { start: at, end: at + newEnd - newStart, lines: text.base.slice(start, end) };
  });
}

export function buildLines(
  { hunks }: FileChange,
  text: { base: string[]; head: string[] },
  made: ReadonlySet<string>,
): string[] {
  const done = hunks.filter(({ id }) => made.has(id));
  return splice(text.base, toSplices(done, text.head));
}

/** The file with the hunks that are `made`. A new name or mode comes with the first of them. */
export function buildFile(change: FileChange, made: ReadonlySet<string>): FileAtPath | null {
  const { path, before, after, text, form, hunks } = change;
  if (!hunks.some(({ id }) => made.has(id))) return before;
  if (hunks.every(({ id }) => made.has(id)) || !after || !text || !form) return after;
  const bytes = toBytes({ form, text: buildLines(change, text, made).join("") });
  return { path, content: { mode: after.content.mode, bytes } };
}

function planStep(change: FileChange, made: ReadonlySet<string>, wanted: ReadonlySet<string>): Step[] {
  const { path, text, form, hunks } = change;
  const differs = hunks.map(({ id }) => made.has(id) !== wanted.has(id));
  const ids = hunks.filter((_, index) => differs[index]).map(({ id }) => id);
  if (ids.length === 0) return [];
  const splices = text && form && planToggles(change, text, made).filter((_, index) => differs[index]);
  return [{ path, from: buildFile(change, made), to: buildFile(change, wanted), ids, splices }];
}

/** The steps from files with the hunks that are `made` to files with those that are `wanted` instead. */
export async function planSteps(
  changes: readonly FileChange[],
  made: ReadonlySet<string>,
  wanted: ReadonlySet<string>,
): Promise<Step[]> {
  const steps: Step[] = [];
  await forEachYielding(changes, (change) => steps.push(...planStep(change, made, wanted)));
  return steps;
}

export function reverseStep({ path, from, to, ids }: Step): Step {
  return { path, from: to, to: from, ids };
}

/** For each decision, the steps that its writes made. */
export async function readWrittenSteps(
  objects: Objects,
  decisions: readonly { writes: FileWrite[] }[],
): Promise<Step[][]> {
  const all = decisions.flatMap(({ writes }) => writes);
  const getContent = await loadContents(
    objects,
    all.flatMap(({ before, after }) => [before, after]),
  );
  const side = (write: FileWrite, which: "before" | "after"): FileAtPath | null => {
    const content = getContent(write[which]);
    return content && { path: write.path, content };
  };
  return decisions.map(({ writes }) => {
    const byPath = new Map<string | undefined, FileWrite>(writes.map((write) => [write.path, write]));
    const moved = new Set(writes.map(({ from }) => from));
    return writes
      .filter(({ path }) => !moved.has(path))
      .map((write) => {
        const from = side(byPath.get(write.from) ?? write, "before");
        return { path: write.path, from, to: side(write, "after"), ids: [] };
      });
  });
}

export function listPaths(steps: readonly Step[]): string[] {
  return [...new Set(steps.flatMap(({ from, to }) => [from?.path ?? [], to?.path ?? []].flat()))];
}

/** By path, the contents that these files have there. */
export function indexByPath(files: readonly (FileAtPath | null)[]): Map<string, Content[]> {
  const sides = new Map<string, Content[]>();
  for (const file of files) if (file) sides.set(file.path, [...(sides.get(file.path) ?? []), file.content]);
  return sides;
}

function mergeMode(from: Content, to: Content, now: Content): Omit<Content, "bytes"> {
  if (from.mode === to.mode || now.mode === to.mode) return { mode: now.mode, permissions: now.permissions };
  const bits = now.permissions;
  if (to.permissions !== undefined || bits === undefined || isLink(to))
    return { mode: to.mode, permissions: to.permissions };
  // Whoever may read it may run it.
  return { mode: to.mode, permissions: to.mode === MODES.executable ? bits | ((bits & 0o444) >> 2) : bits & ~0o111 };
}

/** Undefined if nothing of it fits. `misfits` are indexes of the splices that were left out. */
function mergeBytes(
  from: Content,
  to: Content,
  now: Content,
  given: Splice[] | undefined,
): { bytes: Uint8Array; conflicts: number[] } | undefined {
  if (sameBytes(now, from) || sameBytes(now, to)) return { bytes: to.bytes, conflicts: [] };
  if (sameBytes(from, to) && isLink(now) === isLink(from)) return { bytes: now.bytes, conflicts: [] };
  const old = toLines(from);
  const next = toLines(to, old);
  const present = toLines(now, old);
  if (!old || !next || !present) return undefined;
  const splices = given ?? toSplices(diffLines(old.lines, next.lines), next.lines);
  const { lines, conflicts } = mergeLines(old.lines, splices, present.lines);
  if (conflicts.length > 0 && (!given || conflicts.length === splices.length)) return undefined;
  const form = sameForm(old.form, next.form) ? present.form : next.form;
  return { bytes: toBytes({ form, text: lines.join("") }), conflicts };
}

const PATH_TAKEN = "another file is there already";
const LINES_CHANGED = "the same lines have been changed since";

/** Changes `files` by as much of the step as fits. */
export function applyStep(files: Contents, { path, from, to, ids, splices }: Step): Conflict | undefined {
  const conflict = (reason: string): Conflict => ({ path, reason, ids });
  const there = files.get(to?.path ?? path) ?? null;
  if (!from) {
    if (there && to && !sameText(there, to.content)) return conflict(PATH_TAKEN);
    if (!there) files.set(path, to?.content ?? null);
    return undefined;
  }
  const source = files.get(from.path) ?? null;
  if (!to) {
    if (source && !sameText(source, from.content)) return conflict("it has changes that removing it would lose");
    files.set(from.path, null);
    return undefined;
  }
  // With no source, the file may have been moved already.
  const now = source ?? there;
  if (!now) return conflict("it has been removed or moved since");
  const merged = mergeBytes(from.content, to.content, now, splices);
  if (!merged) return conflict(toLines(now) && toLines(from.content) ? LINES_CHANGED : "it has been changed since");
  const content = { bytes: merged.bytes, group: now.group, ...mergeMode(from.content, to.content, now) };
  if (there && there !== now && !sameBytes(there, content)) return conflict(PATH_TAKEN);
  files.set(from.path, null);
  files.set(to.path, content);
  if (merged.conflicts.length === 0) return undefined;
  return { path, reason: LINES_CHANGED, ids: merged.conflicts.flatMap((index) => ids[index] ?? []) };
}

/** The files with as much of each step as fits. `present` holds every path of the steps. */
export async function applySteps(
  present: Contents,
  steps: readonly Step[],
): Promise<{ files: Contents; conflicts: Conflict[] }> {
  const files = new Map(present);
  const conflicts: Conflict[] = [];
  await forEachYielding(steps, (step) => {
    const conflict = applyStep(files, step);
    if (conflict) conflicts.push(conflict);
  });
  return { files, conflicts };
}
