import type { CheckResult, Flag } from "../schema/verdicts";
import { compareFailures, getProof, type Proof } from "../state/evidence";
import { allTasks, checkResults, isVerified } from "../state/queries";
import type { RunState } from "../state/state";
import type { ChoiceStatus } from "./choice-text";
import { counted } from "./wording";

// The proof as people and the reviewer read it.

const NO_PROOF: Proof = { level: "unverified", tests: [], import_only: [], lost_tests: [], unproven_requirements: [] };
const NAMED_TESTS = 5;

/** Proof belongs to the whole proposal. Any other choice of hunks is checked at best. */
export function getChoiceProof(state: RunState, choice?: ChoiceStatus): Proof {
  if (!allTasks(state).some(({ merged }) => merged)) return NO_PROOF;
  const proof = getProof(state);
  if (!choice || choice.checks === checkResults(state, state.head?.tree)) return proof;
  return {
    ...proof,
    level: isVerified(state, choice.checks ?? []) ? "checked" : "unverified",
    tests: [],
    import_only: [],
  };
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

/** Sentences on what the tests show, and on what they do not. */
export function describeProof(
  { level, tests, import_only, unproven_requirements }: Proof,
  most = NAMED_TESTS,
): string[] {
  const imported = new Set(import_only);
  const direct = tests.filter((id) => !imported.has(id));
  const sentences = [
    direct.length > 0 && `Failed without the change, and passed with it: ${nameTests(direct, most)}.`,
    import_only.length > 0 &&
      `Failed without it only because something could not be imported: ${nameTests(import_only, most)}.`,
    tests.length === 0 && level === "checked" && "No test fails without the change.",
    tests.length > 0 &&
      unproven_requirements.length > 0 &&
      `No such test shows ${counted(unproven_requirements.length, "requirement")}: ${unproven_requirements.join(" ")}`,
  ];
  return sentences.flatMap((sentence) => sentence || []);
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
