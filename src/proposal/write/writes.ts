import { errorMessage, UserError } from "../../run/errors";
import type { FileWrite } from "../../run/schema/revision";
import type { ApplyContext } from "../apply-context";
import { type Content, sameBytes, sameContent } from "../content";
import { inspectWithUnsaved, removeEmptyFolders, removeTempFile, type Unsaved, writeUserFile } from "./user-files";

/** A recorded write with its bytes. They are all in memory first, so nothing that Ctrl+C can end is needed later. */
export type Write = Pick<FileWrite, "path" | "folders"> & { before: Content | null; after: Content | null };

/** Most of a write is the wait for the disk, which several can share. */
const WRITES_AT_ONCE = 16;

/** False if the file is neither as it was nor as it should be, which only the user can have caused. */
async function writeIfUnchanged(
  { folder, prefix, buffers }: ApplyContext,
  unsaved: Unsaved,
  { path, before, after }: Write,
): Promise<boolean> {
  const { content, obstacle, fault, missing } = inspectWithUnsaved({ folder, prefix }, unsaved, path, [before, after]);
  if (fault) return false;
  if (missing.length === 0) await removeTempFile(folder, path);
  if (sameContent(content, after)) return true;
  if (obstacle || !(sameBytes(content, before) || sameBytes(content, after))) return false;
  if (!buffers || !content || !unsaved?.has(path)) await writeUserFile(folder, path, after);
  else return after !== null && buffers.replace(path, content.bytes, after.bytes);
  return true;
}

/** Rejects only once every write under way has ended, so that a rollback does not race them. */
async function writeInBatches(writes: Write[], make: (write: Write) => Promise<void>): Promise<void> {
  for (let at = 0; at < writes.length; at += WRITES_AT_ONCE) {
    const outcomes = await Promise.allSettled(writes.slice(at, at + WRITES_AT_ONCE).map(make));
    for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  }
}

/** Removals come first, since a file may take the place of a folder, or a folder that of a file. */
async function writeInOrder(
  context: ApplyContext,
  writes: Write[],
  make: (write: Write) => Promise<void>,
): Promise<void> {
  const removals = writes.filter(({ after }) => !after);
  const others = writes.filter(({ after }) => after);
  await writeInBatches(removals, make);
  await removeEmptyFolders(
    context,
    removals.flatMap(({ folders }) => folders ?? []),
  );
  await writeInBatches(others, make);
}

/** Puts back each file that is as the writes leave it, and records that they never happened. */
export async function rollBack(context: ApplyContext, writes: Write[]): Promise<void> {
  const unsaved = await context.buffers?.unsaved();
  const inverse = writes.map((one) => ({ ...one, before: one.after, after: one.before }));
  await writeInOrder(context, inverse, async (one) => {
    await writeIfUnchanged(context, unsaved, one).catch((error: unknown) => {
      throw new UserError(
        `Could not put ${one.path} back (${errorMessage(error)}). Mend that and try again: its old content is safe.`,
      );
    });
  });
  context.record({ type: "files_written", kept: false });
}

/** Makes the writes that are recorded, or else none of them, and then throws the error that says why not. */
export async function makeWrites(context: ApplyContext, writes: Write[]): Promise<void> {
  const unsaved = await context.buffers?.unsaved();
  try {
    await writeInOrder(context, writes, async (one) => {
      const written = await writeIfUnchanged(context, unsaved, one).catch((error: unknown) => {
        throw new UserError(
          `Could not write ${one.path} (${errorMessage(error)}), so no file was changed. Mend that and try again.`,
        );
      });
      if (!written) throw new UserError(`${one.path} was changed meanwhile, so no file was changed. Try again.`);
    });
  } catch (error) {
    if (error instanceof UserError) await rollBack(context, writes);
    throw error;
  }
  context.record({ type: "files_written", kept: true });
}
