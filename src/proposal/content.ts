import type { StoredFile } from "../run/schema/revision";
import { type Form, toText } from "../text/encoding";
import { splitLines, toLf } from "../text/lines";
import type { Objects } from "../workspace/workspace";

export const MODES = { plain: "100644", executable: "100755", link: "120000" } as const;

/** A file in memory. A link's bytes are its target. */
export interface Content {
  bytes: Uint8Array;
  mode: string;
  permissions?: number;
  group?: number;
}

/** Files by path. Null stands for no file. */
export type Contents = Map<string, Content | null>;

/** Gives what is at the paths, and leaves out those that it cannot tell. `expected` only saves memory. */
export type FileReader = (paths: string[], expected?: ReadonlyMap<string, Content[]>) => Promise<Contents>;

export interface Lines {
  form: Form;
  lines: string[];
}

export function isLink({ mode }: Content): boolean {
  return mode === MODES.link;
}

/** Undefined for a link or a binary file. */
export function toLines(content: Content, similar?: Lines | null): Lines | undefined {
  const file = isLink(content) ? undefined : toText(content.bytes);
  return file && { form: file.form, lines: splitLines(file.text, similar?.lines) };
}

export function sameForm(a: Form, b: Form): boolean {
  return `${a.mark}/${a.tail}` === `${b.mark}/${b.tail}`;
}

/** Whether they hold the same, executable or not. */
export function sameBytes(a: Content | null, b: Content | null): boolean {
  return a && b ? isLink(a) === isLink(b) && Buffer.compare(a.bytes, b.bytes) === 0 : a === b;
}

export function sameContent(a: Content | null, b: Content | null): boolean {
  return a?.mode === b?.mode && sameBytes(a, b);
}

/** Whether they hold the same, but for line endings. */
export function sameText(a: Content, b: Content): boolean {
  if (sameBytes(a, b)) return true;
  if (isLink(a) || isLink(b)) return false;
  const [one, other] = [a, b].map(({ bytes }) => toText(bytes)?.text);
  return one !== undefined && other !== undefined && toLf(one) === toLf(other);
}

type Stored = StoredFile & Pick<Content, "permissions" | "group">;

/** The blob of each array of bytes that came from a store, and so need not be stored again. */
const knownBlobs = new WeakMap<Objects, WeakMap<Uint8Array, string>>();

function getKnownBlobs(objects: Objects): WeakMap<Uint8Array, string> {
  const known = knownBlobs.get(objects) ?? new WeakMap();
  knownBlobs.set(objects, known);
  return known;
}

/** Reads the files in one go, and gives the function that looks each of them up. */
export async function loadContents(
  objects: Objects,
  files: readonly (Stored | null)[],
): Promise<(file: Stored | null) => Content | null> {
  const blobs = [...new Set(files.flatMap((file) => file?.blob ?? []))];
  const read = blobs.length > 0 ? await objects.readBlobs(blobs) : [];
  const byBlob = new Map(blobs.map((blob, index) => [blob, read[index]]));
  return (file) => {
    if (!file) return null;
    const bytes = byBlob.get(file.blob);
    if (!bytes) throw new Error(`Blob ${file.blob} was not loaded.`);
    getKnownBlobs(objects).set(bytes, file.blob);
    return { bytes, mode: file.mode, permissions: file.permissions, group: file.group };
  };
}

/** Stores the contents in one go, and gives the function that looks each of them up. */
export async function storeContents(
  objects: Objects,
  contents: readonly (Content | null)[],
): Promise<(content: Content | null) => Stored | null> {
  const known = getKnownBlobs(objects);
  const all = new Set(contents.flatMap((content) => (content ? [content.bytes] : [])));
  const unknown = [...all].filter((bytes) => !known.has(bytes));
  const blobs = unknown.length > 0 ? await objects.writeBlobs(unknown) : [];
  const written = new Map(unknown.map((bytes, index) => [bytes, blobs[index]]));
  return (content) => {
    if (!content) return null;
    const blob = known.get(content.bytes) ?? written.get(content.bytes);
    if (!blob) throw new Error("This content was not stored.");
    return { blob, mode: content.mode, permissions: content.permissions, group: content.group };
  };
}

export async function readCommit(objects: Objects, commit: string, paths: readonly string[]): Promise<Contents> {
  if (paths.length === 0) return new Map();
  const found = await objects.find(commit, paths);
  const getContent = await loadContents(objects, [...found.values()]);
  return new Map(paths.map((path) => [path, getContent(found.get(path) ?? null)]));
}
