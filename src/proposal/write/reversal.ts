import type { Decision } from "../../run/schema/revision";
import type { Objects } from "../../workspace/workspace";
import { forEachYielding } from "../../workspace/yielding";
import { type FileReader, sameContent } from "../content";
import { applyStep, indexByPath, listPaths, readWrittenSteps, reverseStep, type Step } from "./steps";

/** What it would take to reverse one decision. */
export interface Reversal {
  decision: Decision;
  /** Those that change a file, or meet a conflict. */
  steps: Step[];
  /** The paths that no longer hold what the decision wrote, so that there is nothing to take out. */
  absent: string[];
}

/**
 * Tries the decisions backwards on some files, newest first, to find what of each is really there.
 * `lacks` says that a path does not hold a decision's hunks, where the attempt alone would give a conflict.
 */
export async function* planReversals(
  objects: Objects,
  decisions: readonly Decision[],
  readFiles: FileReader,
  lacks: (decision: Decision, path: string) => Promise<boolean> = async () => false,
): AsyncGenerator<Reversal> {
  const written = await readWrittenSteps(objects, decisions);
  const steps = written.flat();
  const files = await readFiles(listPaths(steps), indexByPath(steps.flatMap(({ from, to }) => [from, to])));
  for (const [index, decision] of [...decisions.entries()].reverse()) {
    const reversal: Reversal = { decision, steps: [], absent: [] };
    await forEachYielding(written[index]?.map(reverseStep).reverse() ?? [], async (step) => {
      const before = listPaths([step]).map((path) => ({ path, content: files.get(path) }));
      const conflict = applyStep(files, step);
      const isUnchanged = before.every(
        ({ path, content }) => content !== undefined && sameContent(content, files.get(path) ?? null),
      );
      const isAbsent = conflict ? await lacks(decision, step.path) : isUnchanged;
      if (isAbsent) reversal.absent.push(step.path);
      else reversal.steps.push(step);
    });
    yield reversal;
  }
}
