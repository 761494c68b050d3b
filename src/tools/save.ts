import { createHash } from "node:crypto";
import type { Call, Output } from "../agent/tool";
import { Refusal } from "../run/errors";
import { LIMITS } from "../run/limits";
import { decode } from "../text/encoding";
import { restoreTags } from "../text/marks";
import { restoreMasks } from "../text/masks";
import type { Reading, Writing } from "./context";

/** Gives a file's new bytes. What the model wrote goes through `restore`, which undoes masks and escapes. */
export type Change = (before: Uint8Array | undefined, restore: (written: string) => string) => Uint8Array;

const hashBytes = (bytes: Uint8Array): string => createHash("sha1").update(bytes).digest("base64");

/** Replaces a file with what `change` makes of it: once, even if a crash makes the call run again. */
export async function save(
  given: string,
  change: Change,
  { copy, files, writable }: Reading & Writing,
  call: Call,
): Promise<Output> {
  const { path, exists } = await writable(given, call);
  const before = exists ? await copy.read(path) : undefined;
  const saved = { text: `Saved ${path}.`, changed: [path] };
  if (before && call.memo === hashBytes(before)) return saved;
  const text = (before && decode(before)) ?? "";
  let after: Uint8Array;
  try {
    after = change(before, (written) => restoreTags(restoreMasks(written, text), text));
  } catch (error) {
    // A refusal may quote the file. So the change is tried on the file as the model sees it, for that refusal's words.
    if (before) change(await files.read(path), (written) => written);
    throw error;
  }
  if (after.length > LIMITS.fileBytes)
    throw new Refusal(`A file may have ${LIMITS.fileBytes} bytes at most. Split it.`);
  if (before && Buffer.compare(before, after) === 0) return { text: `${path} already has that content.` };
  call.mark(hashBytes(after));
  await copy.write(path, after);
  return saved;
}
