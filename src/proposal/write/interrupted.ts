import { UserError } from "../../run/errors";
import { describeInterrupted, type InterruptedWrite } from "../../run/views/choice-text";
import type { ApplyContext, ProposalContext } from "../apply-context";
import { loadContents, sameBytes, sameContent } from "../content";
import { readUserFiles } from "./user-files";
import { makeWrites, rollBack, type Write } from "./writes";

// An apply or an undo that a crash cut off. The user may have cleaned up or changed branch since, so nothing more is
// written until they choose.

type Context = Pick<ProposalContext, "folder" | "prefix" | "buffers" | "objects" | "state">;

async function loadWrites({ objects, state }: Context): Promise<Write[]> {
  const recorded = state.writing?.writes ?? [];
  const getContent = await loadContents(
    objects,
    recorded.flatMap(({ before, after }) => [before, after]),
  );
  return recorded.map((one) => ({ ...one, before: getContent(one.before), after: getContent(one.after) }));
}

async function measureProgress(context: Context, writes: Write[]): Promise<InterruptedWrite> {
  const { id: run, writing, decisions } = context.state;
  const paths = writes.map(({ path }) => path);
  const files = await readUserFiles(context, paths);
  const written: string[] = [];
  const remaining: string[] = [];
  for (const { path, before, after } of writes) {
    const changesOnlyMode = sameBytes(before, after);
    const isWritten = (changesOnlyMode ? sameContent : sameBytes)(files.get(path) ?? null, after);
    (isWritten ? written : remaining).push(path);
  }
  const action = (writing?.decisions.length ?? 0) > decisions.length ? "apply" : "undo";
  return { run, action, written, remaining };
}

/** Undefined unless some of its files are written and some are not. It only reads. */
export async function findInterrupted(context: Context): Promise<InterruptedWrite | undefined> {
  if (!context.state.writing) return undefined;
  const progress = await measureProgress(context, await loadWrites(context));
  return progress.written.length > 0 && progress.remaining.length > 0 ? progress : undefined;
}

export async function recoverInterrupted(context: ApplyContext, how: "finish" | "roll_back"): Promise<void> {
  if (!context.state.writing) return;
  await (how === "finish" ? makeWrites : rollBack)(context, await loadWrites(context));
}

/** Closes the record where the files are all written or all as they were. Anything between is the user's to choose. */
export async function closeInterrupted(context: ApplyContext): Promise<void> {
  if (!context.state.writing) return;
  const writes = await loadWrites(context);
  const progress = await measureProgress(context, writes);
  if (progress.written.length === 0) await rollBack(context, writes);
  else if (progress.remaining.length === 0) await makeWrites(context, writes);
  else throw new UserError(describeInterrupted(progress));
}
