import { findAuthor } from "../run/state/queries";
import type { RunState } from "../run/state/state";

/** How one task went, for the planner to route by. */
export interface TaskRecord {
  role: string;
  done: boolean;
  attempts: number;
  findings: number;
}

export function collectTaskRecords(state: RunState): TaskRecord[] {
  const blocking = state.reviews.flatMap(({ findings }) => findings).filter(({ severity }) => severity === "blocking");
  return state.tasks
    .filter(({ status }) => status === "done" || status === "failed")
    .map(({ spec, status, pass }) => ({
      role: spec.role,
      done: status === "done",
      attempts: pass,
      findings: blocking.filter(({ path }) => findAuthor(state, path) === spec.id).length,
    }));
}

export function trackRecord(records: readonly TaskRecord[], role: string): string | undefined {
  const own = records.filter((record) => record.role === role);
  if (own.length === 0) return undefined;
  const sum = (count: (record: TaskRecord) => number): number =>
    own.reduce((total, record) => total + count(record), 0);
  const done = sum((r) => Number(r.done));
  const attempts = sum((r) => r.attempts);
  const findings = sum((r) => r.findings);
  return `${role} finished ${done} of ${own.length} tasks in ${attempts} attempts, with ${findings} blocking findings.`;
}
