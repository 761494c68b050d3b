import { identifySurroundings } from "../../run/schema/plan";
import type { Version } from "../../run/schema/revision";
import { findTrial, listTestedChecks } from "../../run/state/evidence";
import { findProbeRun, hasProbes } from "../../run/state/probes";
import { allTasks, checkResults, getCheckCommands, isOpen, listChecks } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import type { Job } from "./next";

// The jobs that gather evidence. A head is compared with the base, whose part is done early, beside other work.

const NAMES_TESTS = /\b(test|tests|pytest|unittest|jest|vitest|verify)\b/;
/** The shell's own `test`, which only looks at a file or a text. */
const SHELL_TEST = /(^|[;&|(!]|\b(if|then|do)\b)\s*test\b/g;

export function checkJob(state: RunState, version: Version): Job {
  const commands = getCheckCommands(state);
  const inputs = [version.tree, commands.setup, identifySurroundings(commands), listChecks(state), state.allowedHosts];
  const key = `check:${JSON.stringify(inputs)}`;
  const isBase = version.tree === state.base?.tree;
  return { kind: "check", key, lane: isBase ? "base" : "checks", version };
}

/** The base's own results come first, and then those of the head's test files on it. */
export function findBaseJob(state: RunState): Job | undefined {
  const { base, head, epoch, tasks } = state;
  if (!base || !head) return undefined;
  if (!checkResults(state, base.tree)) return checkJob(state, base);
  const commands = listTestedChecks(state);
  const hasChange = base.tree !== head.tree && tasks.some(({ merged }) => merged);
  // A trial of half the work would take the machine from the tasks, and be needed again.
  if (!hasChange || allTasks(state).some(isOpen) || commands.length === 0 || findTrial(state)) return undefined;
  const key = `trial:${JSON.stringify([base.tree, head.tree, epoch, commands])}`;
  return { kind: "trial", key, lane: "base", version: head };
}

function findBaseProbeJob(state: RunState): Job | undefined {
  const { base, probing, snapshots } = state;
  if (!base || !hasProbes(state) || findProbeRun(state, base.tree)) return undefined;
  const key = `probe-base:${JSON.stringify([base.tree, probing.edition, snapshots])}`;
  return { kind: "probe", key, lane: "probe-base", version: base };
}

function findHeadProbeJob(state: RunState): Job | undefined {
  const { base, head, probing, epoch } = state;
  if (!head || head.tree === base?.tree || !hasProbes(state) || findProbeRun(state, head.tree)) return undefined;
  const key = `probe-head:${JSON.stringify([head.tree, probing.edition, epoch])}`;
  return { kind: "probe", key, lane: "probe-head", version: head };
}

/** The head's replay waits for the base's only if it needs its data or its port. */
export function listProbeJobs(state: RunState): Job[] {
  const { app, probes } = state.probing;
  const onBase = findBaseProbeJob(state);
  const mustWait = app?.port !== undefined || probes.some(({ seed }) => seed);
  if (onBase && mustWait) return [onBase];
  return [onBase, findHeadProbeJob(state)].filter((job) => job !== undefined);
}

/** The base's tests run early only where the checks look as if they will have some. */
export function listEarlyTestJobs(state: RunState): Job[] {
  const hasTests = listChecks(state).some((command) => NAMES_TESTS.test(command.replace(SHELL_TEST, "")));
  const job = hasTests && state.settings.sandbox ? findBaseJob(state) : undefined;
  return job ? [job] : [];
}

export function listEarlyJobs(state: RunState): Job[] {
  const onBase = state.settings.sandbox ? findBaseProbeJob(state) : undefined;
  return onBase ? [...listEarlyTestJobs(state), onBase] : listEarlyTestJobs(state);
}
