import { UserError } from "../run/errors";
import type { Decision, Restored, Revision } from "../run/schema/revision";
import { currentRevision } from "../run/state/fold-proposal";
import { isActive } from "../run/state/queries";
import type { ApplyContext } from "./apply-context";
import type { FileReader } from "./content";
import { readChanges } from "./diff/changes";
import type { Undone } from "./proposal";
import { summarizeDecisions } from "./status/decision-summary";
import { listHunkIds, type ProposalStatus, readStatus } from "./status/status";
import { applyToVersion, identifyDroppedHunk, toDroppedHunk } from "./versions";
import { closeInterrupted } from "./write/interrupted";
import { planReversals, type Reversal } from "./write/reversal";
import { planSteps } from "./write/steps";
import { readUserFiles } from "./write/user-files";
import { executePlan, planWrites } from "./write/write-plan";

/** Whether none of the hunks that a decision accepted in a file is there now. */
function lacksHunks({ changes, accepted }: ProposalStatus, decision: Decision, path: string): boolean {
  const hunks = changes.find((change) => change.path === path)?.hunks ?? [];
  const own = hunks.filter(({ id }) => decision.accept.includes(id));
  return own.length > 0 && !own.some(({ id }) => accepted.has(id));
}

/** Work that is stashed, or on another branch, may come back. Its decision stays, so that it can be undone then. */
function isUsedUp({ decision, absent }: Reversal): boolean {
  return absent.length === 0 || decision.reject.length > 0;
}

/** A revision leaves rejected hunks out of its head. This puts those of the decisions back, where they still fit. */
async function restoreRejected(
  { objects, state }: ApplyContext,
  revision: Revision,
  decisions: readonly Decision[],
): Promise<{ restored?: Restored; lost: string[] }> {
  const leftOut = new Map(state.dropped.map((hunk) => [identifyDroppedHunk(hunk), hunk]));
  const restored: Restored = { head: revision.head, hunks: [] };
  const lost = new Set<string>();
  for (const decision of decisions) {
    if (decision.reject.length === 0 || decision.head.commit === revision.head.commit) continue;
    const changes = await readChanges(objects, decision);
    const dropped = changes.flatMap((change) =>
      change.hunks.flatMap((span) => {
        const hunk = leftOut.get(identifyDroppedHunk(toDroppedHunk(change, span, "rejected")));
        return hunk ? [{ id: span.id, hunk }] : [];
      }),
    );
    const wanted = dropped.filter(({ id }) => decision.reject.includes(id));
    const kept = new Set(listHunkIds(changes));
    for (const { id } of dropped) kept.delete(id);
    const steps = await planSteps(changes, kept, new Set([...kept, ...wanted.map(({ id }) => id)]));
    const { version, conflicts } = await applyToVersion(
      objects,
      { base: decision.base, onto: restored.head },
      steps,
      [],
    );
    restored.head = version;
    for (const { id, hunk } of wanted) {
      leftOut.delete(identifyDroppedHunk(hunk));
      if (conflicts.includes(id)) lost.add(hunk.path);
      else restored.hunks.push(hunk);
    }
  }
  return { restored: restored.hunks.length > 0 ? restored : undefined, lost: [...lost] };
}

/**
 * Takes back the last decision that the files still show, or all of them, and keeps what the user has changed since.
 * All or nothing.
 */
export async function undo(context: ApplyContext, which: "last" | "all"): Promise<Undone> {
  await closeInterrupted(context);
  const { objects, state } = context;
  const revision = currentRevision(state);
  if (!revision) return { written: [], conflicts: [], absent: [], lost: [] };

  const reversals: Reversal[] = [];
  const absent = new Set<string>();
  // Only a conflict needs it, and it costs as much as showing the proposal.
  let status: ProposalStatus | undefined;
  const lacks = async (decision: Decision, path: string): Promise<boolean> => {
    status ??= await readStatus(context);
    return status !== undefined && lacksHunks(status, decision, path);
  };
  const readFiles: FileReader = (paths, expected) => readUserFiles(context, paths, expected);
  for await (const reversal of planReversals(objects, state.decisions, readFiles, lacks)) {
    for (const path of reversal.absent) absent.add(path);
    if (reversal.steps.length === 0 && !isUsedUp(reversal)) continue;
    reversals.push(reversal);
    if (which === "last") break;
  }
  const steps = reversals.flatMap((reversal) => reversal.steps);
  for (const { path } of steps) absent.delete(path);
  if (reversals.length === 0) return { written: [], conflicts: [], absent: [...absent], lost: [] };

  const usedUp = reversals.filter(isUsedUp).map(({ decision }) => decision);
  const { restored, lost } = await restoreRejected(context, revision, usedUp);
  const { earlier } = summarizeDecisions(state, revision);
  // What an earlier revision applied is in this one's base. Taken out of that too, it is offered as hunks again.
  const inBase = reversals.filter(({ decision }) => earlier.includes(decision)).flatMap((one) => one.steps);
  const { base: onto } = revision;
  const base =
    inBase.length > 0 ? (await applyToVersion(objects, { base: onto, onto }, inBase, [])).version : undefined;
  if ((base || restored) && isActive(state.status))
    throw new UserError("The team is working on top of that decision. Wait for it, or stop it first.");

  const writes = reversals.flatMap(({ decision }) => decision.writes);
  const madeFolders = new Set(writes.flatMap(({ after, folders }) => (after && folders) ?? []));
  const applied = await executePlan(
    context,
    await planWrites(context, steps),
    (writes) => ({ type: "decisions_undone", decisions: usedUp.map(({ id }) => id), writes, base, restored }),
    (folder) => madeFolders.has(folder),
  );
  return { ...applied, absent: [...absent], lost };
}
