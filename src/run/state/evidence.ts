import type { CheckResult, TestReport } from "../schema/verdicts";
import { checkResults, currentReview, isVerified } from "./queries";
import type { RunState } from "./state";

// What the tests say of a change: which failures are new, which tests were lost, and which prove it.

export interface Proof {
  level: "proven" | "checked" | "unverified";
  /** They fail on the base and pass on the head. */
  tests: string[];
  /** Those of them that failed only because something could not be imported or compiled. */
  import_only: string[];
  /** They passed on the base, and are now gone or skipped. */
  lost_tests: string[];
  /** The plan's requirements that change behaviour, and that none of `tests` shows. */
  unproven_requirements: string[];
}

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

function listLostTests(state: RunState): string[] {
  const before = checkResults(state, state.base?.tree);
  return (checkResults(state, state.head?.tree) ?? []).flatMap((now, at) => listLost(now, before?.[at]));
}

/** The checks as they ran on the base with the proposal's test files laid over it. */
export function findTrial({ trials, base, head }: RunState): CheckResult[] | undefined {
  return trials.findLast((trial) => trial.base === base?.tree && trial.head === head?.tree)?.results;
}

function findProvingTests(state: RunState): Pick<Proof, "tests" | "import_only"> {
  const before = checkResults(state, state.base?.tree);
  const proving = (checkResults(state, state.head?.tree) ?? []).map((now, at) => {
    const tried = (findTrial(state)?.find(({ command }) => command === now.command) ?? before?.[at])?.tests;
    const passed = subtract(now.tests?.passed ?? [], now.flaky ?? []);
    if (!tried) return { failed: [], unloaded: [] };
    const notPassedThere = subtract(passed, tried.passed);
    const absent = subtract(notPassedThere, [
      ...tried.failed,
      ...tried.skipped,
      ...(before?.[at]?.tests?.passed ?? []),
    ]);
    const failedThere = new Set(tried.failed);
    return {
      failed: notPassedThere.filter((id) => failedThere.has(id)),
      unloaded: tried.unloaded.length > 0 ? absent : [],
    };
  });
  const import_only = proving.flatMap(({ unloaded }) => unloaded);
  return { tests: [...proving.flatMap(({ failed }) => failed), ...import_only], import_only };
}

/** The reviewer only points at a test. Whether that test proves anything is not its to say. */
function listUnproven(state: RunState, tests: readonly string[]): string[] {
  const planned = state.plan?.requirements ?? [];
  const judged = currentReview(state)?.requirements;
  if (planned.length === 0 || !judged) return planned;
  const unproven = judged.filter(
    ({ met, needs_no_test, tests: cited = [] }) => !met || !(needs_no_test || cited.some((id) => tests.includes(id))),
  );
  return unproven.map(({ requirement }) => requirement);
}

function computeProof(state: RunState, verified: boolean): Proof {
  const { tests, import_only } = findProvingTests(state);
  const lost_tests = listLostTests(state);
  const unproven_requirements = listUnproven(state, tests);
  const isProven = tests.length > 0 && lost_tests.length === 0 && unproven_requirements.length === 0;
  const passedLevel = isProven ? "proven" : "checked";
  return { level: verified ? passedLevel : "unverified", tests, import_only, lost_tests, unproven_requirements };
}

/** The proof of the whole proposal, as the team made it. */
export function getProof(state: RunState): Proof {
  return computeProof(state, isVerified(state, checkResults(state, state.head?.tree) ?? []));
}
