import type { Edit } from "../workspace/copies/mirror";
import type { Objects } from "../workspace/workspace";
import { type Edits, INLINE_BYTES } from "./protocol";

const BATCH_BYTES = 32 * 2 ** 20;

export function listBlobs(edits: readonly Edit[]): string[] {
  return [...new Set(edits.flatMap(({ file }) => file?.blob ?? []))];
}

export function isSmall(edits: readonly Edit[]): boolean {
  return edits.reduce((sum, { bytes }) => sum + bytes, 0) <= INLINE_BYTES;
}

export async function withSmallContents(objects: Objects, list: Edit[]): Promise<Edits> {
  return { list, blobs: isSmall(list) ? await objects.readBlobs(listBlobs(list)) : [] };
}

/** Groups objects so that neither side holds much more than one large file in memory. */
export function toBatches(sizes: Iterable<[id: string, bytes: number]>): string[][] {
  const batches: string[][] = [];
  let room = 0;
  for (const [id, bytes] of sizes) {
    if (bytes > room || batches.length === 0) {
      batches.push([]);
      room = BATCH_BYTES;
    }
    batches.at(-1)?.push(id);
    room -= bytes;
  }
  return batches;
}
