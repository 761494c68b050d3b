import { matcher } from "../../run/glob";
import type { CheckSpec } from "../../run/schema/config";

export interface OrderedCheck {
  command: string;
  /** Its place in the run's list of checks, which is also its result's. */
  index: number;
  /** The user's config says that it need not run for this change. */
  isExempt: boolean;
}

interface Knowledge {
  /** From the user's config. Only their `paths` can exempt a check. */
  configured: readonly CheckSpec[];
  /** From the recipe. Their `paths` only decide the order. */
  detected: readonly CheckSpec[];
  /** The files that differ from the base. With none, every check runs. */
  changed: readonly string[];
}

/**
 * Divides the checks into stages, which run one after another. The checks of a stage run side by side, and those that
 * the change concerns start first. A check that is not independent keeps its place and has a stage to itself.
 */
export function orderChecks(
  commands: readonly string[],
  { configured, detected, changed }: Knowledge,
): OrderedCheck[][] {
  const isUntouched = (paths: string[] | undefined): boolean =>
    paths !== undefined && changed.length > 0 && !changed.some(matcher(paths));
  const stages: { isOpen: boolean; concerned: OrderedCheck[]; others: OrderedCheck[] }[] = [];
  for (const [index, command] of commands.entries()) {
    const own = configured.find((check) => check.command === command);
    const found = detected.find((check) => check.command === command);
    const isIndependent = own?.independent ?? found?.independent ?? false;
    let stage = stages.at(-1);
    if (!stage?.isOpen || !isIndependent) {
      stage = { isOpen: isIndependent, concerned: [], others: [] };
      stages.push(stage);
    }
    const check = { command, index, isExempt: isUntouched(own?.paths) };
    if (isUntouched(own?.paths ?? found?.paths)) stage.others.push(check);
    else stage.concerned.push(check);
  }
  return stages.map(({ concerned, others }) => [...concerned, ...others]);
}
