import { createHash } from "node:crypto";
import type { Call, Output } from "../agent/tool";
import { Refusal } from "../run/errors";
import { LIMITS } from "../run/limits";
import type { Writing } from "./context";

const hashBytes = (bytes: Uint8Array): string => createHash("sha1").update(bytes).digest("base64");

/** Replaces a file with what `change` makes of it: once, even if a crash makes the call run again. */
export async function save(
  given: string,
  change: (before: Uint8Array | undefined) => Uint8Array,
  { copy, writable }: Writing,
  call: Call,
): Promise<Output> {
  const { path, exists } = await writable(given);
  const before = exists ? await copy.read(path) : undefined;
  const saved = { text: `Saved ${path}.`, changed: [path] };
  if (before && call.memo === hashBytes(before)) return saved;
  const after = change(before);
  if (after.length > LIMITS.fileBytes)
    throw new Refusal(`A file may have ${LIMITS.fileBytes} bytes at most. Split it.`);
  if (before && Buffer.compare(before, after) === 0) return { text: `${path} already has that content.` };
  call.mark(hashBytes(after));
  await copy.write(path, after);
  return saved;
}
