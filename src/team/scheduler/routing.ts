import type { EventBody } from "../../run/schema/events";
import { INTEGRATOR } from "../../run/schema/plan";
import type { Finding } from "../../run/schema/verdicts";
import { findAuthor, findTask } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";

/** Each remark goes to the task that last wrote its file, and else to the integrator. */
function byOwner<Remark extends { path?: string }>(state: RunState, remarks: readonly Remark[]): [string, Remark[]][] {
  const groups = new Map<string, Remark[]>();
  for (const remark of remarks) {
    const owner = (remark.path && findAuthor(state, remark.path)) || INTEGRATOR;
    groups.set(owner, [...(groups.get(owner) ?? []), remark]);
  }
  return [...groups];
}

export function routeComments(state: RunState): EventBody[] {
  return byOwner(state, state.unrouted).map(([task, comments]) => ({
    type: "task_reopened",
    task,
    cause: { kind: "comments", comments },
  }));
}

/** With a part missing, the integrator would only be asked to build it, so it is left alone. */
export function mayIntegrate({ tasks, integrator }: RunState): boolean {
  return integrator.status === "done" && tasks.every(({ status, waived }) => status === "done" || waived);
}

export function routeFindings(state: RunState, all: readonly Finding[]): EventBody[] {
  const blocking = all.filter(({ severity }) => severity === "blocking");
  return byOwner(state, blocking)
    .filter(([task]) => (task === INTEGRATOR ? mayIntegrate(state) : findTask(state, task)?.status === "done"))
    .map(([task, findings]) => ({ type: "task_reopened", task, cause: { kind: "findings", findings } }));
}
