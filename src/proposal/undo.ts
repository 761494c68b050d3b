import type { Decision, Version } from "../run/schema/revision";
import { currentRevision } from "../run/state/fold-proposal";
import type { ApplyContext } from "./apply-context";
import { summarizeDecisions } from "./decision-summary";
import type { Applied } from "./proposal";
import { readWrittenSteps, type Step } from "./steps";
import { applyToVersion } from "./versions";
import { executePlan, planWrites } from "./write-plan";
import { finishWrites } from "./writes";

async function planReverseSteps({ objects }: ApplyContext, decisions: readonly Decision[]): Promise<Step[]> {
  return (await readWrittenSteps(objects, decisions))
    .map((step) => ({ ...step, from: step.to, to: step.from }))
    .reverse();
}

/** What an earlier revision applied is in this one's base. Taken out of that too, it is offered as hunks again. */
async function buildBaseWithout(context: ApplyContext, undone: readonly Decision[]): Promise<Version | undefined> {
  const revision = currentRevision(context.state);
  if (!revision) return undefined;
  const earlier = summarizeDecisions(context.state, revision).earlier.filter((decision) => undone.includes(decision));
  const steps = await planReverseSteps(context, earlier);
  if (steps.length === 0) return undefined;
  return (await applyToVersion(context.objects, { base: revision.base, onto: revision.base }, steps, [])).version;
}

/** Takes back the last decision or all of them, and keeps what the user has changed since. All or nothing. */
export async function undo(context: ApplyContext, which: "last" | "all"): Promise<Applied> {
  await finishWrites(context);
  const undone = context.state.decisions.slice(which === "last" ? -1 : 0);
  if (undone.length === 0) return { written: [], conflicts: [] };
  const [steps, base] = await Promise.all([planReverseSteps(context, undone), buildBaseWithout(context, undone)]);
  const made = new Set(
    undone.flatMap(({ writes }) => writes.flatMap(({ after, folders }) => (after && folders) ?? [])),
  );
  return executePlan(
    context,
    await planWrites(context, steps),
    (writes) => ({ type: "decisions_undone", decisions: undone.map(({ id }) => id), writes, base }),
    (folder) => made.has(folder),
  );
}
