import type { Failure } from "./model";

const TRANSIENT_RETRIES = 5;
const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 60_000;

/**
 * How many milliseconds to wait before asking again, or undefined to give up.
 * `jitter`, from 0 to 1, keeps agents that failed together from coming back together.
 */
export function retryDelay(failure: Failure, retriesSoFar: number, jitter: number = Math.random()): number | undefined {
  if (failure.kind !== "transient" || retriesSoFar >= TRANSIENT_RETRIES) return undefined;
  const backoff = FIRST_WAIT_MS * 2 ** retriesSoFar * (0.75 + jitter / 2);
  return Math.round(Math.min(Math.max(backoff, failure.retryAfterMs ?? 0), LONGEST_WAIT_MS));
}
