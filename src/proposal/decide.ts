import { UserError } from "../run/errors";
import { currentRevision } from "../run/fold-proposal";
import type { Choice } from "../run/revision";
import { changesOf } from "./changes";
import type { Desk } from "./desk";
import { carryOut, conflictsIn, draftFor } from "./draft";
import { fixesOf, fixSteps, hunksUnder } from "./fixes";
import type { Applied } from "./proposal";
import { isUndecided, standingOf } from "./standing";
import { stepsOf } from "./steps";
import { finishWrites } from "./writes";

const OUTDATED = "The proposal has changed since it was shown. Look at it again, then decide.";

/** Accepts and rejects hunks and takes fixes, all or nothing. What is decided already is passed over. */
export async function decide(desk: Desk, choice: Partial<Choice>): Promise<Applied> {
  await finishWrites(desk);
  const { objects, state } = desk;
  const revision = currentRevision(state);
  if (!revision) throw new UserError("This run has proposed no changes, so there is nothing to decide.");
  const standing = standingOf(state, revision);
  const [changes, offered] = await Promise.all([changesOf(objects, revision), fixesOf(objects, state, revision)]);
  const known = new Set(changes.flatMap(({ hunks }) => hunks.map(({ id }) => id)));
  if (![...(choice.accept ?? []), ...(choice.reject ?? [])].every((id) => known.has(id))) throw new UserError(OUTDATED);

  const fixes = [...new Set(choice.fixes)].filter((finding) => !standing.fixes.includes(finding));
  const needed = fixes.flatMap((index) => {
    const fix = offered.find(({ finding }) => finding === index);
    if (!fix) throw new UserError(OUTDATED);
    return hunksUnder(fix, changes);
  });
  const accept = new Set([...(choice.accept ?? []), ...needed].filter((id) => !standing.accepted.has(id)));
  const reject = [...new Set(choice.reject)].filter((id) => isUndecided(standing, id) && !accept.has(id));
  if (accept.size + reject.length + fixes.length === 0) return { written: [], conflicts: [] };

  const fixing = fixSteps(offered, standing.fixes, fixes);
  if (fixing.misfits.length > 0) return conflictsIn(fixing.misfits);
  const steps = await stepsOf(changes, standing.accepted, (id) => accept.has(id));
  return carryOut(
    desk,
    await draftFor(desk, [...steps, ...fixing.steps]),
    (writes) => ({ type: "hunks_decided", revision: revision.number, accept: [...accept], reject, fixes, writes }),
    () => true,
  );
}

/** The undecided hunks that could not be accepted as the folder is now. */
export async function conflictsOf(desk: Omit<Desk, "record">): Promise<string[]> {
  const revision = currentRevision(desk.state);
  if (!revision) return [];
  const standing = standingOf(desk.state, revision);
  const changes = await changesOf(desk.objects, revision);
  const { misfits } = await draftFor(
    desk,
    await stepsOf(changes, standing.accepted, (id) => isUndecided(standing, id)),
  );
  return [...new Set(misfits.flatMap(({ ids }) => ids))];
}
