import { INTEGRATOR, PLANNER } from "../../run/schema/agents";
import type { EventBody } from "../../run/schema/events";
import type { Finding, Review } from "../../run/schema/verdicts";
import { nameProbes } from "../../run/state/probes";
import { findAuthor, findTask, isPlannerAlone } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";

// Which task gets a failing check, a finding or a comment.

/** Who mends what is no one task's fault. */
function chooseRepairer(state: RunState): string {
  return isPlannerAlone(state) ? PLANNER : INTEGRATOR;
}

/** Whoever wrote a probe knows the app's start and its pages, and still has that conversation. */
function listProbeAuthors(state: RunState): string[] {
  const failing = nameProbes(state, "fails");
  const authors = state.probing.probes.filter(({ name }) => failing.includes(name)).map(({ author }) => author);
  return authors.filter((author) => findTask(state, author)?.status === "done");
}

/** Nobody gets the same failure twice. */
export function findRepairer(state: RunState, failed: "checks" | "probes"): string | undefined {
  const { repairs, head, probing } = state;
  const tried = repairs.filter(({ tree, edition }) => tree === head?.tree && edition === probing.edition);
  const candidates = [...(failed === "probes" ? listProbeAuthors(state) : []), chooseRepairer(state)];
  return candidates.find((candidate) => !tried.some(({ task }) => task === candidate));
}

/** With a part missing, the repairer would only be asked to build it, so it is left alone. */
export function mayRepair({ tasks, integrator }: RunState): boolean {
  return integrator.status === "done" && tasks.every(({ status, waived }) => status === "done" || waived);
}

/** Each remark goes to the task that last wrote its file, and else to the repairer. */
function groupByTask<Remark extends { path?: string }>(
  state: RunState,
  remarks: readonly Remark[],
): [string, Remark[]][] {
  const groups = new Map<string, Remark[]>();
  for (const remark of remarks) {
    const owner = (remark.path && findAuthor(state, remark.path)) || chooseRepairer(state);
    groups.set(owner, [...(groups.get(owner) ?? []), remark]);
  }
  return [...groups];
}

export function routeComments(state: RunState): EventBody[] {
  return groupByTask(state, state.unrouted).map(([task, comments]) => ({
    type: "task_reopened",
    task,
    cause: { kind: "comments", comments },
  }));
}

/** A requirement that is not met names no file. So it goes to the plan's only task, or else to the repairer. */
function groupUnmet(state: RunState, { requirements }: Review): [string, Finding[]][] {
  const findings = requirements
    .filter(({ met }) => !met)
    .map(({ requirement, evidence = "" }): Finding => {
      return { path: "", severity: "blocking", message: `Not met: ${requirement} ${evidence}`.trim() };
    });
  const [first, second] = state.tasks;
  const task = first && !second ? first.spec.id : chooseRepairer(state);
  return findings.length > 0 ? [[task, findings]] : [];
}

export function routeFindings(state: RunState, review: Review): EventBody[] {
  const blocking = review.findings.filter(({ severity }) => severity === "blocking");
  const groups = blocking.length > 0 ? groupByTask(state, blocking) : groupUnmet(state, review);
  return groups
    .filter(([task]) => (task === INTEGRATOR ? mayRepair(state) : findTask(state, task)?.status === "done"))
    .map(([task, findings]) => ({ type: "task_reopened", task, cause: { kind: "findings", findings } }));
}
