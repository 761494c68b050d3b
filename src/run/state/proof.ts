import { type CheckResult, listUnjudged, type TestReport } from "../schema/verdicts";
import { findTrial, listLostTests, subtract } from "./evidence";
import { listLostProbes, nameProbes } from "./probes";
import { checkResults, currentReview, isVerified } from "./queries";
import type { RunState } from "./state";

// What shows that a change does what was asked, and the level that follows from it.

export interface Proof {
  level: "proven" | "checked" | "unverified";
  /** They fail on the base and pass on the head. */
  tests: string[];
  /** Those of them that failed only because something could not be imported or compiled. */
  import_only: string[];
  /** They passed on the base, and are now gone or skipped. */
  lost_tests: string[];
  /** They fail on the base and pass on the head. */
  probes: string[];
  /** They fail on the head. */
  failed_probes: string[];
  /** They were removed, or rewritten so that they prove nothing, after they had failed or by another agent. */
  lost_probes: string[];
  /** The requirements that change behaviour, and that none of `tests` and `probes` shows. */
  unproven_requirements: string[];
}

export type Evidence = Pick<Proof, "tests" | "probes">;

export interface Requirement extends Evidence {
  requirement: string;
  /** `unreviewed`: it has not been judged on the head as it is now. `exempt`: it changes no behaviour. */
  status: "shown" | "exempt" | "unshown" | "unmet" | "unreviewed";
  /** The reviewer's own words on it. */
  remark?: string;
}

function intersect(names: readonly string[], others: readonly string[]): string[] {
  return subtract(names, subtract(names, others));
}

/** A test's id begins with its file, or in Go with its package. */
function isInFile(id: string, path: string): boolean {
  const [first = ""] = id.split(/::| /);
  if (path.endsWith("_test.go")) return first.endsWith(`/${path.replace(/\/[^/]*$/, "")}`);
  return first !== id && `/${path}`.endsWith(`/${first}`);
}

/** The new tests of the files that did not compile without the change. Of any other, nothing is known. */
function listUncompiledTests(passed: readonly string[], before: TestReport, files: readonly string[]): string[] {
  const added = subtract(passed, [...before.passed, ...before.failed, ...before.skipped]);
  return added.filter((id) => files.some((path) => isInFile(id, path)));
}

/** The trial runs only the changed test files. Any other test stands as it did on the base itself. */
function findProvingTests(
  now: CheckResult,
  before: CheckResult | undefined,
  trial: CheckResult | undefined,
): Pick<Proof, "tests" | "import_only"> {
  const passed = subtract(now.tests?.passed ?? [], now.flaky ?? []);
  const tried = (trial ?? before)?.tests;
  if (!tried) {
    const tests = before?.tests ? listUncompiledTests(passed, before.tests, trial?.uncompiled ?? []) : [];
    return { tests, import_only: tests };
  }
  const failedInTrial = intersect(subtract(passed, tried.passed), tried.failed);
  const untried = subtract(passed, [...tried.passed, ...tried.failed, ...tried.skipped]);
  const { passed: passedOnBase = [], failed: failedOnBase = [], skipped: skippedOnBase = [] } = before?.tests ?? {};
  const mended = intersect(untried, failedOnBase);
  const absent = subtract(untried, [...passedOnBase, ...failedOnBase, ...skippedOnBase]);
  const import_only = tried.unloaded.length > 0 ? absent : [];
  return { tests: [...failedInTrial, ...mended, ...import_only], import_only };
}

/** A reviewer that has only the diff knows a test's own name, and not the file, suite or parameters in its id. */
function hasOwnName(id: string, name: string): boolean {
  if (id === name) return true;
  if (id.includes(" > ")) return id.endsWith(` > ${name}`);
  const [, goTest] = /^\S+ ((?:Test|Example|Fuzz)\S*)$/.exec(id) ?? [];
  if (goTest) return `/${goTest}/`.includes(`/${name}/`);
  const withoutParameters = id.replace(/ ?[[(].*/s, "");
  if (/\s/.test(withoutParameters)) return false;
  return [id, withoutParameters].some((whole) => whole.endsWith(`::${name}`) || whole.endsWith(`.${name}`));
}

/** The reviewer only points at a test or a probe. Whether that proves anything is not its to say. */
export function listRequirements(
  state: RunState,
  evidence: Evidence,
  judged = currentReview(state)?.requirements ?? [],
): Requirement[] {
  const passed = new Set((checkResults(state, state.head?.tree) ?? []).flatMap(({ tests }) => tests?.passed ?? []));
  const isCitedBy = (name: string, id: string): boolean => (passed.has(name) ? id === name : hasOwnName(id, name));
  const reviewed = judged.map((verdict): Requirement => {
    const cited = [...(verdict.tests ?? []), ...(verdict.probes ?? [])];
    const tests = [...new Set(evidence.tests)].filter((id) => cited.some((name) => isCitedBy(name, id)));
    const probes = evidence.probes.filter((name) => cited.includes(name));
    const common = { requirement: verdict.requirement, remark: verdict.evidence, tests, probes };
    if (!verdict.met) return { ...common, status: "unmet" };
    if (tests.length + probes.length > 0) return { ...common, status: "shown" };
    return { ...common, status: verdict.needs_no_test ? "exempt" : "unshown" };
  });
  const passedOver = listUnjudged(state.plan?.requirements ?? [], judged).map(
    (requirement): Requirement => ({ requirement, status: "unreviewed", tests: [], probes: [] }),
  );
  return [...reviewed, ...passedOver];
}

/** The proof of the whole proposal, as the team made it. */
export function getProof(state: RunState): Proof {
  const results = checkResults(state, state.head?.tree) ?? [];
  const before = checkResults(state, state.base?.tree);
  const trial = findTrial(state);
  const proving = results.map((now, at) => {
    const tried = trial?.results.find(({ command }) => command === now.command);
    // Without a trial of the changed tests, the base's own results may be of tests that have been rewritten.
    const isKnown = tried !== undefined || (trial !== undefined && trial.tried === undefined);
    return findProvingTests(now, isKnown ? before?.[at] : undefined, tried);
  });
  const tests = proving.flatMap((found) => found.tests);
  const probes = nameProbes(state, "proves");
  const unproven = listRequirements(state, { tests, probes }).filter(
    ({ status }) => status !== "shown" && status !== "exempt",
  );
  const facts = {
    tests,
    import_only: proving.flatMap((found) => found.import_only),
    lost_tests: listLostTests(state),
    probes,
    failed_probes: nameProbes(state, "fails"),
    lost_probes: listLostProbes(state),
    unproven_requirements: unproven.map(({ requirement }) => requirement),
  };
  if (!isVerified(state, results) || facts.failed_probes.length > 0) return { level: "unverified", ...facts };
  const gaps = [...facts.lost_tests, ...facts.lost_probes, ...nameProbes(state, "not_run"), ...unproven];
  return { level: tests.length + probes.length > 0 && gaps.length === 0 ? "proven" : "checked", ...facts };
}
