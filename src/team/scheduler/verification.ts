import { LIMITS } from "../../run/limits";
import { INTEGRATOR } from "../../run/schema/plan";
import type { Version } from "../../run/schema/revision";
import type { Stop } from "../../run/schema/stops";
import type { CheckResult } from "../../run/schema/verdicts";
import { checkResults, currentReview, listChecks } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { type Job, type Next, record } from "./next";
import { mayIntegrate, routeFindings } from "./routing";

// The scheduler's rules for a head on which no task is open: check, repair, review, and what to call the result.

export function checkJob(state: RunState, version: Version): Job {
  const key = `check:${JSON.stringify([version.tree, state.plan?.setup, listChecks(state), state.allowedHosts])}`;
  return { kind: "check", key, lane: "checks", version };
}

function unfinished({ tasks, integrator }: RunState): Stop | undefined {
  const short = [...tasks, ...(integrator.status === "done" ? [] : [integrator])].filter(
    ({ status }) => status !== "done",
  );
  const each = short.map(
    ({ spec, status, stop }) =>
      `Task ${spec.id} ${status === "failed" ? `failed: ${stop?.message}` : `was ${status}.`}`,
  );
  return short.length > 0 ? { name: "tasks_unfinished", message: each.join(" ") } : undefined;
}

export function describeCheckFailure(results: readonly CheckResult[]): Stop | undefined {
  const named = (outcome: CheckResult["outcome"]): string =>
    results.flatMap((result) => (result.outcome === outcome ? [result.command] : [])).join("; ");
  if (named("not_started"))
    return { name: "checks_not_started", message: `A check could not start: ${named("not_started")}.` };
  return named("failed") ? { name: "checks_failed", message: `A check fails: ${named("failed")}.` } : undefined;
}

function repair(state: RunState, base: Version, head: Version, results: readonly CheckResult[]): Next | undefined {
  if (results.every(({ outcome }) => outcome === "passed")) return undefined;
  const before = checkResults(state, base.tree);
  if (!before) return { status: "checking", run: [checkJob(state, base)] };
  // A check that started on the snapshot and no longer does was broken by the team, unless it needs a new host.
  const repairable = results.some(
    ({ outcome, blocked_hosts }, at) =>
      outcome === "failed" ||
      (outcome === "not_started" && blocked_hosts.length === 0 && before[at]?.outcome !== "not_started"),
  );
  const worthIt = state.repairs.length < LIMITS.repairs && !state.repairs.includes(head.tree);
  if (!repairable || !worthIt || !mayIntegrate(state)) return undefined;
  return record({ type: "task_reopened", task: INTEGRATOR, cause: { kind: "checks", results: [...results], before } });
}

export function scheduleVerification(state: RunState, base: Version, head: Version): Next {
  if (!state.tasks.some(({ merged }) => merged)) return { end: "failed", stop: unfinished(state) };
  const results = checkResults(state, head.tree);
  if (!results) return { status: "checking", run: [checkJob(state, head)] };
  const repairing = repair(state, base, head, results);
  if (repairing) return repairing;

  const review = currentReview(state);
  if (!review && !state.stageFailure)
    return { status: "reviewing", run: [{ kind: "review", key: `review:${state.epoch}`, lane: "reviewer" }] };
  const reopenings =
    review && !review.routed && state.reviewRounds < LIMITS.reviews ? routeFindings(state, review.findings) : [];
  if (reopenings.length > 0) return record(...reopenings);

  const disapproval: Stop | undefined = review?.approved
    ? undefined
    : { name: "not_approved", message: "The reviewer did not approve." };
  const stop = unfinished(state) ?? describeCheckFailure(results) ?? state.stageFailure ?? disapproval;
  return { end: stop ? "needs_attention" : "ready", stop };
}
