import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { withLock } from "../disk/lock";
import type { Desk } from "../proposal/desk";
import { finishWrites } from "../proposal/writes";
import type { Ledger } from "../run/ledger";
import { hasApplied, isActive } from "../run/queries";
import { addNotes } from "../store/memory";
import { findRun, runIds } from "./catalogue";
import { memoryFile, type Place, workspaceOf } from "./home";

/** Names the run whose decision is being written, so that any later command can finish it after a crash. */
const markerOf = ({ dir }: Place): string => join(dir, "desk", "writing");

/** Does work that writes the user's files, which only one run at a time may. */
export function atDesk<Result>(place: Place, ledger: Ledger, work: (desk: Desk) => Promise<Result>): Promise<Result> {
  const { state } = ledger;
  return withLock(join(place.dir, "desk"), async () => {
    // The run's process died. Pausing it opens what it had built to decisions.
    if (isActive(state.status))
      ledger.record({
        type: "status_changed",
        status: "paused",
        stop: { name: "interrupted", message: "The run was interrupted." },
      });
    const { objects } = await workspaceOf(place);
    const desk: Desk = {
      folder: place.folder,
      objects,
      buffers: place.buffers,
      state,
      record: (event) => void ledger.record(event),
    };
    const appliedBefore = hasApplied(state);
    writeFileSync(markerOf(place), state.id);
    await finishWrites(desk);
    try {
      return await work(desk);
    } finally {
      if (!appliedBefore && hasApplied(state)) await addNotes(memoryFile(place), state.remembered);
      if (!state.writing) rmSync(markerOf(place), { force: true });
    }
  });
}

/** Finishes or rolls back an accept or an undo that a crash cut off. */
export async function recoverDesk(place: Place): Promise<void> {
  if (!existsSync(markerOf(place))) return;
  const id = await withLock(
    join(place.dir, "desk"),
    () => existsSync(markerOf(place)) && readFileSync(markerOf(place), "utf8"),
  );
  const record = id && runIds(place).includes(id) && findRun(place, id);
  if (record && !record.isHeldElsewhere()) await record.hold((ledger) => atDesk(place, ledger, async () => {}));
}
