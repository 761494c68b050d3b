import { UserError } from "../run/errors";
import type { Choice } from "../run/schema/revision";
import { addMarkers } from "../text/conflict-markers";
import { toBytes } from "../text/encoding";
import { placeSplices } from "../text/merge";
import type { ApplyContext, ProposalContext } from "./apply-context";
import { toLines } from "./content";
import { findRequiredHunks, planFixSteps } from "./fixes";
import type { Applied } from "./proposal";
import { findUserFile } from "./status/locate";
import { listHunkIds, listUndecided, type ProposalStatus, readStatus } from "./status/status";
import { closeInterrupted } from "./write/interrupted";
import { buildLines, type Conflict, planSteps, planToggles, reverseStep, type Step } from "./write/steps";
import { executePlan, planWrites, toFailedResult } from "./write/write-plan";

const OUTDATED = "The proposal has changed since it was shown. Look at it again, then decide.";

/** The part of a choice that changes anything, with the hunks that its fixes need. */
function completeChoice(context: ProposalContext, status: ProposalStatus, given: Partial<Choice>): Required<Choice> {
  const { changes, accepted, rejected } = status;
  const known = new Set(listHunkIds(changes));
  const named = [given.accept, given.reject, given.reopen, given.resolve].flatMap((ids) => ids ?? []);
  if (!named.every((id) => known.has(id))) throw new UserError(OUTDATED);

  const fixes = [...new Set(given.fixes)].filter((finding) => !status.takenFixes.includes(finding));
  const required = fixes.flatMap((index) => {
    const fix = status.fixes.find(({ finding }) => finding === index);
    if (!fix) throw new UserError(OUTDATED);
    const protection = context.findProtection(fix.path);
    if (protection) throw new UserError(`This fix cannot be taken: ${fix.path} ${protection}. Edit it yourself.`);
    return findRequiredHunks(fix, changes);
  });
  const resolve = new Set(given.resolve?.filter((id) => !accepted.has(id)));
  const toAccept = new Set([...(given.accept ?? []), ...required]);
  const reopen = new Set(given.reopen?.filter((id) => (accepted.has(id) || rejected.has(id)) && !toAccept.has(id)));
  const accept = [...toAccept].filter((id) => !accepted.has(id) && !resolve.has(id));
  const isOpen = (id: string): boolean => reopen.has(id) || !(accepted.has(id) || rejected.has(id));
  const reject = [...new Set(given.reject)].filter((id) => isOpen(id) && !toAccept.has(id) && !resolve.has(id));
  return { accept, reject, fixes, reopen: [...reopen], resolve: [...resolve] };
}

function findUnfinishedMerges({ changes, withMarkers }: ProposalStatus, ids: readonly string[]): Conflict[] {
  return changes
    .filter(({ path, hunks }) => withMarkers.has(path) && hunks.some(({ id }) => ids.includes(id)))
    .map(({ path }) => ({ path, reason: "it still has conflict markers", ids: [] }));
}

/** A fix goes out of the file before the hunks that it lies on. */
function planFixRemovals({ fixes, takenFixes, changes }: ProposalStatus, reopened: readonly string[]): Step[] {
  const affected = fixes.filter((fix) => findRequiredHunks(fix, changes).some((id) => reopened.includes(id)));
  const findings = takenFixes.filter((index) => affected.some(({ finding }) => finding === index));
  return planFixSteps(fixes, [], findings).steps.map(reverseStep).reverse();
}

/** Makes a choice, all or nothing. What is decided already is passed over, unless the choice reopens it. */
export async function decide(context: ApplyContext, given: Partial<Choice>): Promise<Applied> {
  await closeInterrupted(context);
  const status = await readStatus(context);
  if (!status) throw new UserError("This run has proposed no changes, so there is nothing to decide.");
  const choice = completeChoice(context, status, given);
  const { accept, reopen, resolve } = choice;
  if (Object.values(choice).every((list) => list.length === 0)) return { written: [], conflicts: [] };

  const fixing = planFixSteps(status.fixes, status.takenFixes, choice.fixes);
  const conflicts = [...findUnfinishedMerges(status, [...accept, ...reopen, ...resolve]), ...fixing.conflicts];
  if (conflicts.length > 0) return toFailedResult(conflicts);
  const wanted = new Set([...status.accepted, ...accept]);
  for (const id of reopen) wanted.delete(id);
  const hunkSteps = await planSteps(status.changes, status.accepted, wanted);
  const steps = [...planFixRemovals(status, reopen), ...hunkSteps, ...fixing.steps];
  return executePlan(
    context,
    await planWrites(context, steps),
    (writes) => ({ type: "hunks_decided", revision: status.revision.number, ...choice, writes }),
    () => true,
  );
}

/** The undecided hunks that could not be accepted as the folder is now. */
export async function findConflicts(context: ProposalContext): Promise<string[]> {
  const status = await readStatus(context);
  if (!status) return [];
  const { changes, accepted, withMarkers } = status;
  const undecided = listUndecided(status);
  const steps = await planSteps(changes, accepted, new Set([...accepted, ...undecided]));
  const { conflicts } = await planWrites(context, steps);
  const beingMerged = steps.filter(({ path }) => withMarkers.has(path));
  return [...new Set([...conflicts, ...beingMerged].flatMap(({ ids }) => ids))];
}

/** The user's file with each of its conflicts between markers. Undefined if it has none that lines can show. */
export async function markConflicts(context: ProposalContext, path: string): Promise<Uint8Array | undefined> {
  const status = await readStatus(context);
  const change = status?.changes.find((candidate) => candidate.path === path);
  if (!status || !change?.text || !change.form || status.withMarkers.has(path)) return undefined;
  const now = findUserFile(change, status.files);
  const present = now && toLines(now.content);
  if (!present) return undefined;
  const undecided = new Set(listUndecided(status));
  const toggles = planToggles(change, change.text, status.accepted);
  const splices = toggles.filter((_, index) => undecided.has(change.hunks[index]?.id ?? ""));
  const placements = placeSplices(buildLines(change, change.text, status.accepted), splices, present.lines);
  const conflicts = placements.filter(({ outcome }) => outcome === "conflict");
  if (conflicts.length === 0) return undefined;
  return toBytes({ form: present.form, text: addMarkers(present.lines, conflicts).join("") });
}
