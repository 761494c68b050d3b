import type { Desk } from "./desk";
import { carryOut, draftFor } from "./draft";
import type { Applied } from "./proposal";
import { stepsWritten } from "./steps";
import { finishWrites } from "./writes";

/** Takes back the last decision or all of them, and keeps what the user has changed since. All or nothing. */
export async function undo(desk: Desk, which: "last" | "all"): Promise<Applied> {
  await finishWrites(desk);
  const undone = desk.state.decisions.slice(which === "last" ? -1 : 0);
  if (undone.length === 0) return { written: [], conflicts: [] };
  const steps = (await stepsWritten(desk.objects, undone)).map((step) => ({ ...step, from: step.to, to: step.from }));
  const made = new Set(
    undone.flatMap(({ writes }) => writes.flatMap(({ after, folders }) => (after && folders) ?? [])),
  );
  return carryOut(
    desk,
    await draftFor(desk, steps.reverse()),
    (writes) => ({ type: "decisions_undone", decisions: undone.map(({ id }) => id), writes }),
    (folder) => made.has(folder),
  );
}
