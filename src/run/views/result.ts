import type { RunStatus } from "../schema/events";
import type { DroppedHunk } from "../schema/revision";
import type { Stop } from "../schema/stops";
import type { Finding, Flag } from "../schema/verdicts";
import { compareFailures, failedBefore } from "../state/evidence";
import type { Proof } from "../state/proof";
import { checkResults, isVerified, sumSpend } from "../state/queries";
import type { RunState, TaskStatus } from "../state/state";
import type { ChoiceStatus } from "./choice-text";
import { getChoiceProof, toLostTestFlag } from "./proof-text";

/** How a run stands, for programs. */
export interface RunResult {
  type: "result";
  run: string;
  status: RunStatus;
  tasks: { id: string; status: TaskStatus }[];
  checks: {
    command: string;
    passed: boolean;
    /** Present if the config's `paths` kept it from running. */
    skipped?: boolean;
    failed_before: boolean;
    /** Null where its tests cannot be told apart. */
    new_failures: string[] | null;
    old_failures: string[] | null;
    flaky: string[];
  }[];
  proof: Proof;
  review: { approved: boolean; rounds: number; score: number; findings: Finding[] } | null;
  files: string[];
  cost_usd: number | null;
  tokens: number;
  /** Whether there were checks, and all passed on exactly the proposal's bytes. */
  verified: boolean;
  flags: Flag[];
  /** The paths in which the user's folder differs from what the proposal was built on, where that was looked at. */
  differences: string[];
  /** The hunks that a revision left out: those that the user rejected, and those that no longer fitted their files. */
  dropped: DroppedHunk[];
  stop: Stop | null;
  /** The reply to a request that was only a question. */
  answer: string | null;
  replay: boolean;
}

/** With `choice`, the checks and `verified` are about what the user has chosen, and not about the whole proposal. */
export function resultOf(state: RunState, files: string[], choice?: ChoiceStatus): RunResult {
  const built = state.tasks.some(({ merged }) => merged);
  const results = choice?.checks ?? ((built && checkResults(state, state.head?.tree)) || []);
  const isStale = choice !== undefined && choice.checks === undefined;
  const before = checkResults(state, state.base?.tree);
  const checks = results.map((result, index) => {
    const failures = compareFailures(result, before?.[index]);
    return {
      command: result.command,
      passed: result.outcome === "passed",
      skipped: result.skipped,
      failed_before: result.outcome !== "passed" && failedBefore(state, index) && !failures?.fresh.length,
      new_failures: failures?.fresh ?? null,
      old_failures: failures?.old ?? null,
      flaky: result.flaky ?? [],
    };
  });
  const proof = getChoiceProof(state, choice);
  const review = state.reviews.at(-1);
  const { cost_usd, tokens } = sumSpend(state.spend);
  return {
    type: "result",
    run: state.id,
    status: state.status,
    tasks: state.tasks.map(({ spec, status }) => ({ id: spec.id, status })),
    checks,
    proof,
    review: review
      ? {
          approved: review.approved && !review.stale,
          rounds: state.reviews.length,
          score: review.score,
          findings: review.findings,
        }
      : null,
    files,
    cost_usd: cost_usd === null ? null : Number(cost_usd.toFixed(6)),
    tokens,
    verified: !isStale && isVerified(state, results),
    flags: [...state.flags, ...proof.lost_tests.map(toLostTestFlag), ...(choice?.flags ?? [])],
    differences: choice?.differences ?? [],
    dropped: state.dropped,
    stop: state.stop ?? null,
    answer: state.answer ?? null,
    replay: state.settings.replay !== undefined,
  };
}
