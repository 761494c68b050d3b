import { hasApplied } from "../state/queries";
import type { RunState } from "../state/state";
import { LEVEL_WORDS } from "./proof-text";
import { type RunResult, resultOf } from "./result";

/** One of several runs of a request, for comparing them. */
export interface AttemptSummary {
  run: string;
  /** The model for every role, if one was named. */
  model: string | null;
  status: RunResult["status"];
  level: RunResult["proof"]["level"];
  score: number | null;
  cost_usd: number | null;
}

const LEVELS: AttemptSummary["level"][] = ["unverified", "checked", "proven"];

/** Most important first, and more is better. The user's choice stands, and the reviewer only breaks a tie. */
export function listMerits(state: RunState): number[] {
  const { status, checks, proof, review, tokens } = resultOf(state, []);
  const hasBuilt = state.tasks.some(({ merged }) => merged);
  const broken = checks.filter(({ passed, failed_before }) => !passed && !failed_before);
  return [
    Number(hasApplied(state)),
    Number(hasBuilt && status === "ready"),
    Number(hasBuilt),
    Number(checks.length > 0),
    -broken.length,
    LEVELS.indexOf(proof.level),
    -proof.lost_tests.length,
    Number(status === "ready"),
    Number(review?.approved ?? false),
    review?.score ?? 0,
    -tokens,
  ];
}

/** Sorts the better first. */
export function compareMerits(one: readonly number[], other: readonly number[]): number {
  return other.map((merit, at) => merit - (one[at] ?? 0)).find(Boolean) ?? 0;
}

/** The best first. */
export function rankAttempts<Attempt extends { state: RunState }>(attempts: readonly Attempt[]): Attempt[] {
  const rated = attempts.map((attempt) => ({ attempt, merits: listMerits(attempt.state) }));
  rated.sort((one, other) => compareMerits(one.merits, other.merits));
  return rated.map(({ attempt }) => attempt);
}

export function summarizeAttempt(state: RunState): AttemptSummary {
  const { run, status, proof, review, cost_usd } = resultOf(state, []);
  return {
    run,
    model: state.settings.model ?? null,
    status,
    level: proof.level,
    score: review?.score ?? null,
    cost_usd,
  };
}

export function describeVerdicts({ level, score }: AttemptSummary): string {
  return `${LEVEL_WORDS[level]} · ${score === null ? "not reviewed" : `${score}/10`}`;
}
