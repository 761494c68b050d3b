import type { CheckResult, TestReport, Trial } from "../schema/verdicts";
import { checkResults, listChecks } from "./queries";
import type { RunState } from "./state";

// What the tests say of a change: which failures are new, and which tests were lost.

/** A name that is in the first list twice and in the second once is left once. */
export function subtract(names: readonly string[], others: readonly string[]): string[] {
  const counts = new Map<string, number>();
  for (const name of others) counts.set(name, (counts.get(name) ?? 0) + 1);
  return names.filter((name) => {
    const count = counts.get(name) ?? 0;
    counts.set(name, count - 1);
    return count <= 0;
  });
}

export function listFailures({ failed, unloaded }: TestReport): string[] {
  return [...failed, ...unloaded];
}

type Reported = Pick<CheckResult, "outcome" | "tests">;

/** Nothing where the tests cannot be told apart, or where the check failed for another reason than a test. */
export function compareFailures(
  now: Reported,
  before: Reported | undefined,
): { fresh: string[]; old: string[] } | undefined {
  if (!now.tests) return undefined;
  if (now.outcome === "passed") return { fresh: [], old: [] };
  const failures = listFailures(now.tests);
  if (!before || failures.length === 0) return undefined;
  const fresh = subtract(failures, before.tests ? listFailures(before.tests) : []);
  return { fresh, old: subtract(failures, fresh) };
}

export function failsOnlyAsBefore(now: Reported, before: Reported | undefined): boolean {
  return now.outcome === "failed" && compareFailures(now, before)?.fresh.length === 0;
}

/** Whether a check that does not pass on the head came to the same on the snapshot, with no test newly failing. */
export function failedBefore(state: RunState, index: number): boolean {
  const [before, now] = [state.base, state.head].map((side) => checkResults(state, side?.tree)?.[index]);
  if (!now || now.outcome === "passed" || now.outcome !== before?.outcome) return false;
  return (compareFailures(now, before)?.fresh.length ?? 0) === 0;
}

function listLost(now: CheckResult, before: CheckResult | undefined): string[] {
  if (!before?.tests || now.skipped || now.outcome === "not_started") return [];
  const { passed = [], failed = [], skipped = [] } = now.tests ?? {};
  const missing = subtract(before.tests.passed, [...passed, ...failed]);
  // A new failure can keep other tests from running, and those are not gone.
  const ranAll = now.outcome === "passed" || failsOnlyAsBefore(now, before);
  return ranAll ? missing : missing.filter((id) => skipped.includes(id));
}

export function listLostTests(state: RunState): string[] {
  const before = checkResults(state, state.base?.tree);
  return (checkResults(state, state.head?.tree) ?? []).flatMap((now, at) => listLost(now, before?.[at]));
}

/** The checks whose tests can be told apart, on the base or on the head. */
export function listTestedChecks(state: RunState): string[] {
  const sides = [state.base, state.head].map((side) => checkResults(state, side?.tree));
  return listChecks(state).filter((_, at) => sides.some((results) => results?.[at]?.tests));
}

/** The trial of the head's test files on the base, unless more checks have turned out to have tests since. */
export function findTrial(state: RunState): Trial | undefined {
  const { trials, base, head } = state;
  const trial = trials.findLast((one) => one.base === base?.tree && one.head === head?.tree);
  const tested = listTestedChecks(state);
  return subtract(tested, trial?.commands ?? tested).length === 0 ? trial : undefined;
}
