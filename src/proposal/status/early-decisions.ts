import type { Decision, Revision } from "../../run/schema/revision";
import type { Objects } from "../../workspace/workspace";
import { type FileReader, readCommit, sameContent } from "../content";
import { readChanges } from "../diff/changes";
import { cutIntoHunks, type FileChange } from "../diff/hunks";
import { planSteps, type Step } from "../write/steps";
import { locateHunks, type Recorded } from "./locate";

interface Context {
  objects: Objects;
  revision: Revision;
  /** Those on the revision's base. */
  decisions: Decision[];
  recorded: Recorded;
  readFiles: FileReader;
}

/** By path, the step that put an accepted hunk into the user's file which the proposal no longer has in that form. */
async function findOvertaken(context: Context, proposed: readonly FileChange[]): Promise<Map<string, Step>> {
  const { objects, revision, decisions, recorded, readFiles } = context;
  const current = new Set(proposed.flatMap(({ hunks }) => hunks.map(({ id }) => id)));
  const isOvertaken = (id: string): boolean => recorded.accepted.has(id) && !current.has(id);
  const steps = new Map<string, Step>();
  for (const decision of decisions) {
    if (decision.head.tree === revision.head.tree || !decision.accept.some(isOvertaken)) continue;
    const changes = (await readChanges(objects, decision)).filter(({ hunks }) =>
      hunks.some(({ id }) => isOvertaken(id)),
    );
    const files = await readFiles(changes.flatMap(({ path, before }) => [path, before?.path ?? path]));
    const present = changes.flatMap((change) => locateHunks(change, files, recorded).present);
    for (const step of await planSteps(changes, new Set(), new Set(present)))
      if (step.ids.some(isOvertaken)) steps.set(step.path, step);
  }
  return steps;
}

/**
 * The user may accept a file while the team works, and a repair may change it afterwards. Its hunks then start from
 * the text that was accepted, so that the repair is offered as a change and not as a conflict.
 */
export async function rebaseOnEarlyDecisions(
  context: Context,
  proposed: FileChange[],
): Promise<{ changes: FileChange[]; steps: Step[] }> {
  const steps = await findOvertaken(context, proposed);
  if (steps.size === 0) return { changes: proposed, steps: [] };
  const heads = await readCommit(context.objects, context.revision.head.commit, [...steps.keys()]);
  const rebased = [...steps].flatMap(([path, { to: accepted }]) => {
    const content = heads.get(path) ?? null;
    if (sameContent(accepted?.content ?? null, content)) return [];
    return [cutIntoHunks(path, accepted, content && { path, content })];
  });
  return { changes: [...proposed.filter(({ path }) => !steps.has(path)), ...rebased], steps: [...steps.values()] };
}
