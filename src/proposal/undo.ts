import { currentRevision } from "../run/fold-proposal";
import type { Decision, Version } from "../run/revision";
import type { Desk } from "./desk";
import { carryOut, draftFor } from "./draft";
import type { Applied } from "./proposal";
import { standingOf } from "./standing";
import { type Step, stepsWritten } from "./steps";
import { layOver } from "./versions";
import { finishWrites } from "./writes";

async function stepsBack({ objects }: Desk, decisions: readonly Decision[]): Promise<Step[]> {
  return (await stepsWritten(objects, decisions)).map((step) => ({ ...step, from: step.to, to: step.from })).reverse();
}

/** What an earlier revision applied is in this one's base. Taken out of that too, it is offered as hunks again. */
async function baseWithout(desk: Desk, undone: readonly Decision[]): Promise<Version | undefined> {
  const revision = currentRevision(desk.state);
  if (!revision) return undefined;
  const earlier = standingOf(desk.state, revision).earlier.filter((decision) => undone.includes(decision));
  const steps = await stepsBack(desk, earlier);
  if (steps.length === 0) return undefined;
  return (await layOver(desk.objects, { base: revision.base, onto: revision.base }, steps, [])).version;
}

/** Takes back the last decision or all of them, and keeps what the user has changed since. All or nothing. */
export async function undo(desk: Desk, which: "last" | "all"): Promise<Applied> {
  await finishWrites(desk);
  const undone = desk.state.decisions.slice(which === "last" ? -1 : 0);
  if (undone.length === 0) return { written: [], conflicts: [] };
  const [steps, base] = await Promise.all([stepsBack(desk, undone), baseWithout(desk, undone)]);
  const made = new Set(
    undone.flatMap(({ writes }) => writes.flatMap(({ after, folders }) => (after && folders) ?? [])),
  );
  return carryOut(
    desk,
    await draftFor(desk, steps),
    (writes) => ({ type: "decisions_undone", decisions: undone.map(({ id }) => id), writes, base }),
    (folder) => made.has(folder),
  );
}
