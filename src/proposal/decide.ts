import { UserError } from "../run/errors";
import type { Choice } from "../run/schema/revision";
import { currentRevision } from "../run/state/fold-proposal";
import type { ApplyContext } from "./apply-context";
import { readChanges } from "./changes";
import { isUndecided, summarizeDecisions } from "./decision-summary";
import { findRequiredHunks, listFixes, planFixSteps } from "./fixes";
import type { Applied } from "./proposal";
import { planSteps } from "./steps";
import { executePlan, planWrites, toFailedResult } from "./write-plan";
import { finishWrites } from "./writes";

const OUTDATED = "The proposal has changed since it was shown. Look at it again, then decide.";

/** Accepts and rejects hunks and takes fixes, all or nothing. What is decided already is passed over. */
export async function decide(context: ApplyContext, choice: Partial<Choice>): Promise<Applied> {
  await finishWrites(context);
  const { objects, state } = context;
  const revision = currentRevision(state);
  if (!revision) throw new UserError("This run has proposed no changes, so there is nothing to decide.");
  const decided = summarizeDecisions(state, revision);
  const [changes, offered] = await Promise.all([readChanges(objects, revision), listFixes(objects, state, revision)]);
  const known = new Set(changes.flatMap(({ hunks }) => hunks.map(({ id }) => id)));
  if (![...(choice.accept ?? []), ...(choice.reject ?? [])].every((id) => known.has(id))) throw new UserError(OUTDATED);

  const fixes = [...new Set(choice.fixes)].filter((finding) => !decided.fixes.includes(finding));
  const needed = fixes.flatMap((index) => {
    const fix = offered.find(({ finding }) => finding === index);
    if (!fix) throw new UserError(OUTDATED);
    return findRequiredHunks(fix, changes);
  });
  const accept = new Set([...(choice.accept ?? []), ...needed].filter((id) => !decided.accepted.has(id)));
  const reject = [...new Set(choice.reject)].filter((id) => isUndecided(decided, id) && !accept.has(id));
  if (accept.size + reject.length + fixes.length === 0) return { written: [], conflicts: [] };

  const fixing = planFixSteps(offered, decided.fixes, fixes);
  if (fixing.conflicts.length > 0) return toFailedResult(fixing.conflicts);
  const steps = await planSteps(changes, decided.accepted, (id) => accept.has(id));
  return executePlan(
    context,
    await planWrites(context, [...steps, ...fixing.steps]),
    (writes) => ({ type: "hunks_decided", revision: revision.number, accept: [...accept], reject, fixes, writes }),
    () => true,
  );
}

/** The undecided hunks that could not be accepted as the folder is now. */
export async function findConflicts(context: Omit<ApplyContext, "record">): Promise<string[]> {
  const revision = currentRevision(context.state);
  if (!revision) return [];
  const decided = summarizeDecisions(context.state, revision);
  const changes = await readChanges(context.objects, revision);
  const { conflicts } = await planWrites(
    context,
    await planSteps(changes, decided.accepted, (id) => isUndecided(decided, id)),
  );
  return [...new Set(conflicts.flatMap(({ ids }) => ids))];
}
