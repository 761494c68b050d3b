import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { withLock } from "../../disk/lock";
import type { ApplyContext } from "../../proposal/apply-context";
import { finishWrites } from "../../proposal/writes";
import type { RunJournal } from "../../run/journal";
import { hasApplied, isActive } from "../../run/state/queries";
import { addNotes } from "../../store/memory";
import { memoryFile, openProjectWorkspace, type ProjectContext } from "../setup/project-context";
import { findRun, runIds } from "./list";

/** Names the run whose decision is being written, so that any later command can finish it after a crash. */
const getMarkerFile = ({ dir }: ProjectContext): string => join(dir, "desk", "writing");

/** Does work that writes the user's files, which only one run at a time may. */
export function withApplyLock<Result>(
  project: ProjectContext,
  journal: RunJournal,
  work: (context: ApplyContext) => Promise<Result>,
): Promise<Result> {
  const { state } = journal;
  return withLock(join(project.dir, "desk"), async () => {
    // The run's process died. Pausing it opens what it had built to decisions.
    if (isActive(state.status))
      journal.record({
        type: "status_changed",
        status: "paused",
        stop: { name: "interrupted", message: "The run was interrupted." },
      });
    const { objects } = await openProjectWorkspace(project);
    const context: ApplyContext = {
      folder: project.folder,
      objects,
      buffers: project.buffers,
      state,
      record: (event) => void journal.record(event),
    };
    const appliedBefore = hasApplied(state);
    writeFileSync(getMarkerFile(project), state.id);
    await finishWrites(context);
    try {
      return await work(context);
    } finally {
      if (!appliedBefore && hasApplied(state)) await addNotes(memoryFile(project), state.remembered);
      if (!state.writing) rmSync(getMarkerFile(project), { force: true });
    }
  });
}

/** Finishes or rolls back an accept or an undo that a crash cut off. */
export async function recoverWrites(project: ProjectContext): Promise<void> {
  if (!existsSync(getMarkerFile(project))) return;
  const id = await withLock(
    join(project.dir, "desk"),
    () => existsSync(getMarkerFile(project)) && readFileSync(getMarkerFile(project), "utf8"),
  );
  const record = id && runIds(project).includes(id) && findRun(project, id);
  if (record && !record.isHeldElsewhere())
    await record.hold((journal) => withApplyLock(project, journal, async () => {}));
}
