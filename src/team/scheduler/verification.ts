import { LIMITS } from "../../run/limits";
import { REVIEWER } from "../../run/schema/agents";
import type { EventBody } from "../../run/schema/events";
import type { Version } from "../../run/schema/revision";
import type { Stop } from "../../run/schema/stops";
import { type CheckResult, isProgramMissing } from "../../run/schema/verdicts";
import { failsOnlyAsBefore, findTrial } from "../../run/state/evidence";
import { allTasks, checkResults, currentReview, findCheckRun, listChecks } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { type Job, type Next, record } from "./next";
import { chooseRepairer, mayRepair, routeFindings } from "./routing";

// The scheduler's rules for a head on which no task is open: check, repair, review, and what to call the result.

const RUNS_TESTS = /\b(test|tests|pytest|unittest|jest|vitest|verify)\b(?! +[-!"'$])/;
const ALL_DROPPED: Stop = { name: "tasks_unfinished", message: "Every task was dropped from the plan." };
const NOT_APPROVED: Stop = { name: "not_approved", message: "The reviewer did not approve." };

const HAS_FINDINGS: Stop = { name: "has_findings", message: "The reviewer found something to mend in your changes." };

export function checkJob(state: RunState, version: Version): Job {
  const key = `check:${JSON.stringify([version.tree, state.plan?.setup, listChecks(state), state.allowedHosts])}`;
  const isBase = version.tree === state.base?.tree;
  return { kind: "check", key, lane: isBase ? "base" : "checks", version };
}

/** A head's tests are compared with the base's. Where there will be tests, those run early, beside other work. */
export function listEarlyJobs(state: RunState): Job[] {
  const { base, settings } = state;
  const hasTests = listChecks(state).some((command) => RUNS_TESTS.test(command));
  return base && hasTests && settings.sandbox && !checkResults(state, base.tree) ? [checkJob(state, base)] : [];
}

function scheduleEvidence(state: RunState, base: Version, head: Version, results: CheckResult[]): Next | undefined {
  if (!results.some(({ tests }) => tests) || base.tree === head.tree) return undefined;
  if (!checkResults(state, base.tree)) return { status: "checking", run: [checkJob(state, base)] };
  if (findTrial(state)) return undefined;
  return {
    status: "checking",
    run: [{ kind: "trial", key: `trial:${base.tree}:${head.tree}:${state.epoch}`, lane: "base", version: head }],
  };
}

function scheduleReview({ epoch }: RunState): Next {
  return { status: "reviewing", run: [{ kind: "review", key: `review:${epoch}`, lane: REVIEWER }] };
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
  return failed ? { name: "checks_failed", message: `A check fails: ${failed}.` } : undefined;
}

export function describeCheckFailure(state: RunState, results: readonly CheckResult[]): Stop | undefined {
  const stop = nameFailure(state, results);
  const remedies = [...new Set(results.flatMap(({ remedy }) => remedy ?? []))].join(" ");
  if (!stop || !remedies) return stop;
  return {
    ...stop,
    message: `${stop.message} The sandbox kept something from it. To allow that, resume with ${remedies}.`,
  };
}

/** Makes the proposal hold what the setup or a check rewrote, unless that command rewrites its files every time. */
function adoptRewrites(state: RunState, head: Version): Next | undefined {
  const { rewrites = [], rewritten } = findCheckRun(state, head.tree) ?? {};
  const isRepeat = rewrites.some(({ command }) => state.rewrites.some((adopted) => adopted.command === command));
  return rewritten && !isRepeat ? record({ type: "rewrites_adopted", head: rewritten, rewrites }) : undefined;
}

function isRepairable(result: CheckResult, before: CheckResult | undefined): boolean {
  if (failsOnlyAsBefore(result, before)) return false;
  // No agent can mend what the sandbox withholds from the snapshot too.
  if (result.remedy && result.remedy === before?.remedy) return false;
  if (result.outcome !== "not_started") return result.outcome === "failed";
  if (result.blocked_hosts.length > 0) return false;
  if (result.setup_failed && result.exit !== null && !isProgramMissing(result.exit)) return true;
  // It started on the snapshot, so the team broke it.
  return before?.outcome !== "not_started";
}

function scheduleRepair(state: RunState, base: Version, head: Version, results: CheckResult[]): Next | undefined {
  if (results.every(({ outcome }) => outcome === "passed")) return undefined;
  const before = checkResults(state, base.tree);
  if (!before) return { status: "checking", run: [checkJob(state, base)] };
  const repairable = results.some((result, at) => isRepairable(result, before[at]));
  const hasTriesLeft = state.repairs.length < LIMITS.repairs && !state.repairs.includes(head.tree);
  if (!repairable || !hasTriesLeft || !mayRepair(state)) return undefined;
  return reopen(state, [
    { type: "task_reopened", task: chooseRepairer(state), cause: { kind: "checks", results, before } },
  ]);
}

export function scheduleVerification(state: RunState, base: Version, head: Version): Next {
  if (!state.tasks.some(({ merged }) => merged))
    return { end: "failed", stop: describeUnfinished(state) ?? ALL_DROPPED };
  const results = checkResults(state, head.tree);
  const early = base.tree === head.tree ? [] : listEarlyJobs(state);
  if (!results) return { status: "checking", run: [checkJob(state, head), ...early] };
  const beforeReview =
    adoptRewrites(state, head) ??
    scheduleRepair(state, base, head, results) ??
    scheduleEvidence(state, base, head, results);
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
