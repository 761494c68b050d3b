import type { RunStatus } from "../schema/events";
import type { Stop } from "../schema/stops";
import type { Finding, Flag } from "../schema/verdicts";
import { checkResults, failedBefore, sumSpend } from "../state/queries";
import type { RunState, TaskStatus } from "../state/state";

/** How a run stands, for programs. */
export interface RunResult {
  type: "result";
  run: string;
  status: RunStatus;
  tasks: { id: string; status: TaskStatus }[];
  checks: { command: string; passed: boolean; failed_before: boolean }[];
  review: { approved: boolean; rounds: number; score: number; findings: Finding[] } | null;
  files: string[];
  cost_usd: number | null;
  tokens: number;
  /** Whether there were checks, and all passed on the proposal. */
  verified: boolean;
  flags: Flag[];
  stop: Stop | null;
  /** The reply to a request that was only a question. */
  answer: string | null;
  replay: boolean;
}

export function resultOf(state: RunState, files: string[]): RunResult {
  const built = state.tasks.some(({ merged }) => merged);
  const checks = ((built && checkResults(state, state.head?.tree)) || []).map(({ command, outcome }, index) => ({
    command,
    passed: outcome === "passed",
    failed_before: failedBefore(state, index),
  }));
  const review = state.reviews.at(-1);
  const { cost_usd, tokens } = sumSpend(state.spend);
  return {
    type: "result",
    run: state.id,
    status: state.status,
    tasks: state.tasks.map(({ spec, status }) => ({ id: spec.id, status })),
    checks,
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
    verified: checks.length > 0 && checks.every(({ passed }) => passed),
    flags: state.flags,
    stop: state.stop ?? null,
    answer: state.answer ?? null,
    replay: state.settings.replay !== undefined,
  };
}
