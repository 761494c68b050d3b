import { matcher } from "../../run/glob";
import { LIMITS } from "../../run/limits";
import type { EventBody } from "../../run/schema/events";
import { hasFailed, type ProbeReport } from "../../run/schema/probes";
import type { Version } from "../../run/schema/revision";
import type { Stop } from "../../run/schema/stops";
import { type CheckResult, isProgramMissing } from "../../run/schema/verdicts";
import { failsOnlyAsBefore } from "../../run/state/evidence";
import { findProbeRun, nameProbes } from "../../run/state/probes";
import { allTasks, checkResults, currentReview, findCheckRun } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { checkJob, findBaseJob, listEarlyTestJobs, listProbeJobs } from "./evidence";
import { type Job, type Next, record } from "./next";
import { scheduleReview } from "./review";
import { findRepairer, mayRepair, routeFindings } from "./routing";

// The scheduler's rules for a head on which no task is open: check, probe, repair, review, and what to call the result.

const ALL_DROPPED: Stop = { name: "tasks_unfinished", message: "Every task was dropped from the plan." };
const NOT_APPROVED: Stop = { name: "not_approved", message: "The reviewer did not approve." };

const HAS_FINDINGS: Stop = { name: "has_findings", message: "The reviewer found something to mend in your changes." };

function scheduleProbes(state: RunState, early: Job[]): Next | undefined {
  const jobs = listProbeJobs(state);
  return jobs.length > 0 ? { status: "checking", run: [...jobs, ...early] } : undefined;
}

function scheduleTrial(state: RunState, base: Version, head: Version, results: CheckResult[]): Next | undefined {
  const job = results.some(({ tests }) => tests) && base.tree !== head.tree ? findBaseJob(state) : undefined;
  return job && { status: "checking", run: [job] };
}

/** A planner that is dealing with a message may be changing files, so no task is reopened until it is done. */
function reopen(state: RunState, reopenings: EventBody[]): Next {
  return state.planner.awake ? { status: "building", run: [] } : record(...reopenings);
}

function describeUnfinished(state: RunState): Stop | undefined {
  const sentences = allTasks(state)
    .filter(({ status, dropped }) => status !== "done" && !dropped)
    .map(({ spec, status, stop }) =>
      status === "failed" ? `Task ${spec.id} failed: ${stop?.message}` : `Task ${spec.id} was ${status}.`,
    );
  return sentences.length > 0 ? { name: "tasks_unfinished", message: sentences.join(" ") } : undefined;
}

function nameFailure(state: RunState, results: readonly CheckResult[]): Stop | undefined {
  if (results.some(({ setup_failed }) => setup_failed))
    return { name: "setup_failed", message: `The setup fails, so no check could run: ${state.plan?.setup}.` };
  const nameChecks = (outcome: CheckResult["outcome"]): string =>
    results.flatMap((result) => (result.outcome === outcome ? [result.command] : [])).join("; ");
  const notStarted = nameChecks("not_started");
  if (notStarted) return { name: "checks_not_started", message: `A check could not start: ${notStarted}.` };
  const failed = nameChecks("failed");
  if (failed) return { name: "checks_failed", message: `A check fails: ${failed}.` };
  const failedProbes = nameProbes(state, "fails").map((name) => `“${name}”`);
  if (failedProbes.length === 0) return undefined;
  return { name: "checks_failed", message: `A probe fails: ${failedProbes.join("; ")}.` };
}

export function describeCheckFailure(state: RunState, results: readonly CheckResult[]): Stop | undefined {
  const stop = nameFailure(state, results);
  const runs = [...results, findProbeRun(state, state.head?.tree)];
  const remedies = [...new Set(runs.flatMap((run) => run?.remedy ?? []))].join(" ");
  const allowing = remedies && `The sandbox kept something from it. To allow that, resume with ${remedies}.`;
  const lacks = new Set(results.map(({ lack }) => lack));
  return stop && { ...stop, message: [stop.message, allowing, ...lacks].filter(Boolean).join(" ") };
}

/** Makes the proposal hold what the setup or a check rewrote, unless that command rewrites its files every time. */
function adoptRewrites(state: RunState, head: Version): Next | undefined {
  const { rewrites = [], rewritten } = findCheckRun(state, head.tree) ?? {};
  const isRepeat = rewrites.some(({ command }) => state.rewrites.some((adopted) => adopted.command === command));
  return rewritten && !isRepeat ? record({ type: "rewrites_adopted", head: rewritten, rewrites }) : undefined;
}

function changesSetupInputs({ plan, authors }: RunState): boolean {
  const isInput = matcher(plan?.setup_inputs ?? []);
  return plan?.setup_inputs === undefined || authors.some(({ path }) => isInput(path));
}

function isRepairable(state: RunState, result: CheckResult, before: CheckResult | undefined): boolean {
  if (failsOnlyAsBefore(result, before)) return false;
  // No agent can mend what the sandbox withholds, or the machine lacks, for the snapshot too.
  if (result.remedy && result.remedy === before?.remedy) return false;
  if (result.lack && result.lack === before?.lack) return false;
  if (result.outcome !== "not_started") return result.outcome === "failed";
  if (result.blocked_hosts.length > 0) return false;
  if (result.setup_failed && before?.setup_failed && !changesSetupInputs(state)) return false;
  if (result.setup_failed && result.exit !== null && !isProgramMissing(result.exit)) return true;
  // It started on the snapshot, so the team broke it.
  return before?.outcome !== "not_started";
}

function findProbeFailures(state: RunState, head: Version): ProbeReport | undefined {
  const { results = [], app_output = "", remedy } = findProbeRun(state, head.tree) ?? {};
  const cannotStart = results.every(({ outcome }) => outcome === "not_started");
  // No agent can mend an app that lacks, on the snapshot too, what the sandbox withholds.
  if (cannotStart && remedy && remedy === findProbeRun(state, state.base?.tree)?.remedy) return undefined;
  const failures = results.filter(hasFailed).map((result) => ({ ...result, screenshot: undefined }));
  return failures.length > 0 ? { results: failures, app_output } : undefined;
}

function scheduleRepair(state: RunState, base: Version, head: Version, results: CheckResult[]): Next | undefined {
  const allPassed = results.every(({ outcome }) => outcome === "passed");
  const before = allPassed ? [] : checkResults(state, base.tree);
  if (!before) return { status: "checking", run: [checkJob(state, base)] };
  const probes = findProbeFailures(state, head);
  const hasCheckToRepair = results.some((result, at) => isRepairable(state, result, before[at]));
  if (!hasCheckToRepair && !probes) return undefined;
  const task = findRepairer(state, hasCheckToRepair ? "checks" : "probes");
  if (!task || state.repairs.length >= LIMITS.repairs || !mayRepair(state)) return undefined;
  return reopen(state, [{ type: "task_reopened", task, cause: { kind: "checks", results, before, probes } }]);
}

export function scheduleVerification(state: RunState, base: Version, head: Version): Next {
  if (!state.tasks.some(({ merged }) => merged))
    return { end: "failed", stop: describeUnfinished(state) ?? ALL_DROPPED };
  const results = checkResults(state, head.tree);
  const early = base.tree === head.tree ? [] : listEarlyTestJobs(state);
  if (!results) return { status: "checking", run: [checkJob(state, head), ...listProbeJobs(state), ...early] };
  const beforeReview =
    adoptRewrites(state, head) ??
    scheduleProbes(state, early) ??
    scheduleRepair(state, base, head, results) ??
    scheduleTrial(state, base, head, results);
  if (beforeReview) return beforeReview;

  const review = currentReview(state);
  if (!review && !state.stageFailure) return scheduleReview(state);
  const mayRoute = review && !review.routed && state.reviewRounds < LIMITS.reviews;
  const reopenings = mayRoute ? routeFindings(state, review) : [];
  if (reopenings.length > 0) return reopen(state, reopenings);

  const disapproval = review?.approved ? undefined : NOT_APPROVED;
  const stop = describeUnfinished(state) ?? describeCheckFailure(state, results) ?? state.stageFailure ?? disapproval;
  return { end: stop ? "needs_attention" : "ready", stop };
}

/** A review of the user's own changes. Its findings are for the user, and no agent is set to work on them. */
export function scheduleCritique(state: RunState): Next {
  if (state.stageFailure) return { end: "failed", stop: state.stageFailure };
  const review = state.reviews.at(-1);
  if (!review) return scheduleReview(state);
  return review.approved ? { end: "ready" } : { end: "needs_attention", stop: HAS_FINDINGS };
}
