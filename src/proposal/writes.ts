import { errorMessage, UserError } from "../run/errors";
import type { FileWrite } from "../run/schema/revision";
import type { ApplyContext } from "./apply-context";
import { type Content, loadContents, MODES, sameBytes, sameContent } from "./content";
import { inspectPath, type PathState, removeEmptyFolders, removeTempFile, writeUserFile } from "./user-files";

type Write = Pick<FileWrite, "path" | "folders"> & { before: Content | null; after: Content | null };
type Unsaved = ReadonlyMap<string, Uint8Array> | undefined;

/** What the user sees at a path: its unsaved text if it has any, else what is on disk. */
export async function inspectWithUnsaved(folder: string, unsaved: Unsaved, path: string): Promise<PathState> {
  const entry = await inspectPath(folder, path);
  const bytes = unsaved?.get(path);
  if (!bytes || entry.obstacle || entry.fault || entry.content?.mode === MODES.link) return entry;
  return { ...entry, content: { mode: MODES.plain, ...entry.content, bytes } };
}

/** False if the file is neither as it was nor as it should be, which only the user can have caused. */
async function writeIfUnchanged(
  { folder, buffers }: ApplyContext,
  unsaved: Unsaved,
  { path, before, after }: Write,
): Promise<boolean> {
  const { content, obstacle, fault, missing } = await inspectWithUnsaved(folder, unsaved, path);
  if (fault) return false;
  if (missing.length === 0) await removeTempFile(folder, path);
  if (sameContent(content, after)) return true;
  if (obstacle || !(sameBytes(content, before) || sameBytes(content, after))) return false;
  if (!buffers || !content || !unsaved?.has(path)) await writeUserFile(folder, path, after);
  else return after !== null && buffers.replace(path, content.bytes, after.bytes);
  return true;
}

/** Removals come first, since a file may take the place of a folder, or a folder that of a file. */
async function forEachInWriteOrder(
  context: ApplyContext,
  writes: Write[],
  make: (write: Write) => Promise<void>,
): Promise<void> {
  const removals = writes.filter(({ after }) => !after);
  for (const one of removals) await make(one);
  await removeEmptyFolders(
    context.folder,
    removals.flatMap(({ folders }) => folders ?? []),
  );
  for (const one of writes) if (one.after) await make(one);
}

async function rollBack(context: ApplyContext, writes: Write[]): Promise<void> {
  const unsaved = await context.buffers?.unsaved();
  const inverse = writes.map((one) => ({ ...one, before: one.after, after: one.before }));
  await forEachInWriteOrder(context, inverse, async (one) => {
    await writeIfUnchanged(context, unsaved, one).catch((error: unknown) => {
      throw new UserError(
        `Could not put ${one.path} back (${errorMessage(error)}). Mend that and try again: its old content is safe.`,
      );
    });
  });
}

/** Makes the writes that are recorded, or else none of them. Gives the error that says why not. */
export async function makeWrites(context: ApplyContext, recorded: FileWrite[]): Promise<UserError | undefined> {
  const getContent = await loadContents(
    context.objects,
    recorded.flatMap(({ before, after }) => [before, after]),
  );
  const writes = recorded.map((one) => ({ ...one, before: getContent(one.before), after: getContent(one.after) }));
  const unsaved = await context.buffers?.unsaved();
  try {
    await forEachInWriteOrder(context, writes, async (one) => {
      const written = await writeIfUnchanged(context, unsaved, one).catch((error: unknown) => {
        throw new UserError(
          `Could not write ${one.path} (${errorMessage(error)}), so no file was changed. Mend that and try again.`,
        );
      });
      if (!written) throw new UserError(`${one.path} changed at that very moment, so no file was changed. Try again.`);
    });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    await rollBack(context, writes);
    context.record({ type: "files_written", kept: false });
    return error;
  }
  context.record({ type: "files_written", kept: true });
  return undefined;
}

/** After a crash, completes the writes that were under way. If the user has changed one of the files, takes them back. */
export async function finishWrites(context: ApplyContext): Promise<void> {
  if (context.state.writing) await makeWrites(context, context.state.writing.writes);
}
