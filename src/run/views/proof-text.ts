import type { CheckResult, Flag } from "../schema/verdicts";
import { compareFailures, subtract } from "../state/evidence";
import { getProof, type Proof, type Requirement } from "../state/proof";
import { allTasks, checkResults, isVerified, listChecks } from "../state/queries";
import type { RunState } from "../state/state";
import type { ChoiceStatus } from "./choice-text";
import { counted } from "./wording";

// The proof as people and the reviewer read it.

type Choice = Pick<ChoiceStatus, "checks" | "altered" | "differences">;

const NO_PROOF: Proof = {
  level: "unverified",
  tests: [],
  import_only: [],
  lost_tests: [],
  probes: [],
  failed_probes: [],
  lost_probes: [],
  unproven_requirements: [],
};
const NAMED_TESTS = 5;

export const STALE_PROOF =
  "The evidence is for the proposal as it was made, and not for your files with what you chose.";

export function isProofStale(state: RunState, choice: Choice | undefined): boolean {
  if (!choice) return false;
  if (listChecks(state).length === 0) return choice.altered || choice.differences.length > 0;
  return choice.checks !== checkResults(state, state.head?.tree);
}

/** Proof belongs to the whole proposal. Any other choice of hunks is checked at best. */
export function getChoiceProof(state: RunState, choice?: Choice): Proof {
  if (!allTasks(state).some(({ merged }) => merged)) return NO_PROOF;
  const proof = getProof(state);
  if (!isProofStale(state, choice)) return proof;
  const isChecked = isVerified(state, choice?.checks ?? []) && proof.failed_probes.length === 0;
  return { ...proof, level: isChecked ? "checked" : "unverified", tests: [], import_only: [], probes: [] };
}

export function toLostTestFlag(id: string): Flag {
  const [path = ""] = /^[^\s:]+\.\w+(?= > |::)/.exec(id) ?? [];
  return { path, kind: "lost_test", message: `The test "${id}" passed before, and is now gone or skipped.` };
}

export function nameTests(ids: readonly string[], most = NAMED_TESTS): string {
  const more = ids.length > most ? `; and ${ids.length - most} more` : "";
  return ids.slice(0, most).join("; ") + more;
}

export const LEVEL_WORDS: Record<Proof["level"], string> = {
  proven: "Proven",
  checked: "Checked",
  unverified: "Unverified",
};

/** What follows the level: the evidence in figures, and what is missing. */
export function summarizeProof(proof: Proof): string {
  const { level, tests, probes, failed_probes, lost_tests, lost_probes, unproven_requirements } = proof;
  const countEach = (someProbes: string[], someTests: string[]): string =>
    [
      someProbes.length > 0 && counted(someProbes.length, "probe"),
      someTests.length > 0 && counted(someTests.length, "test"),
    ]
      .filter(Boolean)
      .join(" and ");
  const evidence = countEach(probes, tests);
  const lost = countEach(lost_probes, lost_tests);
  const sentences = [
    failed_probes.length > 0 && `${counted(failed_probes.length, "probe")} failed in the running app.`,
    level === "unverified" && failed_probes.length === 0 && "The checks did not pass, or none ran.",
    evidence && `${evidence} failed without the change and passed with it.`,
    !evidence && level === "checked" && "The checks pass, but no test or probe fails without the change.",
    lost && `The change loses ${lost}.`,
    evidence &&
      unproven_requirements.length > 0 &&
      `Nothing shows ${counted(unproven_requirements.length, "requirement")}.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

/** Sentences that name the tests of the proof. */
export function describeTests({ tests, import_only }: Proof, most = NAMED_TESTS): string[] {
  const direct = subtract(tests, import_only);
  const sentences = [
    direct.length > 0 && `Tests that failed without the change, and passed with it: ${nameTests(direct, most)}.`,
    import_only.length > 0 &&
      `Tests that failed without it only because something could not be imported: ${nameTests(import_only, most)}.`,
  ];
  return sentences.flatMap((sentence) => sentence || []);
}

export function describeEvidence({ status, tests, probes }: Requirement, most = NAMED_TESTS): string {
  switch (status) {
    case "shown": {
      const sentences = [
        probes.length > 0 && `${probes.length > 1 ? "Probes" : "Probe"}: ${nameTests(probes, most)}.`,
        tests.length > 0 && `${tests.length > 1 ? "Tests" : "Test"}: ${nameTests(tests, most)}.`,
      ];
      return sentences.filter(Boolean).join(" ");
    }
    case "exempt":
      return "It needs no evidence, as the reviewer found that it changes no behaviour.";
    case "unshown":
      return "No evidence.";
    case "unmet":
      return "Not met.";
    case "unreviewed":
      return "Not reviewed.";
  }
}

/** Sentences on a check's new, old and flaky failures. */
export function describeFailures(now: CheckResult, before: CheckResult | undefined, most = NAMED_TESTS): string[] {
  const { fresh = [], old = [] } = compareFailures(now, before) ?? {};
  const sentences = [
    fresh.length > 0 && `Newly failing: ${nameTests(fresh, most)}.`,
    old.length > 0 && `Failing before this run too: ${nameTests(old, most)}.`,
    now.flaky?.length && `Flaky, as a second run passed: ${nameTests(now.flaky, most)}.`,
  ];
  return sentences.flatMap((sentence) => sentence || []);
}
