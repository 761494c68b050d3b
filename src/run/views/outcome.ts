import type { Review } from "../schema/verdicts";
import { checkResults, currentReview, findTask, listChecks } from "../state/queries";
import type { RunState, Spend, TaskState } from "../state/state";

// What a run came to, as the panel's Result view and the report both tell it.

/** The plan's tasks, and the integrator once it was needed. */
export function shownTasks(state: RunState): TaskState[] {
  const { tasks, integrator } = state;
  return integrator.pass > 0 || integrator.status !== "done" ? [...tasks, integrator] : tasks;
}

export function spendByRole(state: RunState): { role: string; spend: Spend[] }[] {
  const roles = [...new Set(state.spend.map(({ role }) => role))];
  return roles.map((role) => ({ role, spend: state.spend.filter((line) => line.role === role) }));
}

export type Requirement = Omit<Review["requirements"][number], "met"> & { met?: boolean };

/** The reviewer's verdict on each requirement. Without `met`, it has not been judged on the head as it is now. */
export function listRequirements(state: RunState): Requirement[] {
  const judged = currentReview(state)?.requirements ?? [];
  const planned = state.plan?.requirements ?? [];
  // A reviewer that judged as many as were planned may have reworded them.
  if (judged.length >= planned.length) return judged;
  const passedOver = planned.filter((text) => !judged.some(({ requirement }) => requirement === text));
  return [...judged, ...passedOver.map((requirement) => ({ requirement }))];
}

export interface Concern {
  text: string;
  path?: string;
  task?: string;
}

function taskConcern(state: RunState, { spec, status, stop, waived, partial }: TaskState): string | undefined {
  const taken = partial?.fate === "taken" ? " Its incomplete work is in the proposal." : "";
  if (status === "failed") return `"${spec.title}" failed. ${stop?.message ?? ""}${taken}`.trim();
  if (status === "cancelled") return `"${spec.title}" was stopped.${taken}`;
  if (status !== "skipped") return undefined;
  const missing = spec.depends_on.filter((id) => findTask(state, id)?.status !== "done");
  const why = waived || missing.length === 0 ? "" : `, because it needs ${missing.join(" and ")}`;
  return `"${spec.title}" was skipped${why}.${taken}`;
}

/** What deserves a look before anything is accepted, besides the checks and the review. */
export function listConcerns(state: RunState): Concern[] {
  const conflicts = new Set(state.dropped.filter(({ why }) => why === "conflict").map(({ path }) => path));
  return [
    ...shownTasks(state).flatMap((task) => {
      const text = taskConcern(state, task);
      return text ? [{ text, task: task.spec.id }] : [];
    }),
    ...state.flags.map(({ path, message }) => ({ path, text: message })),
    ...[...conflicts].map((path) => ({ path, text: "An earlier change no longer fitted this file and was dropped." })),
    ...[...new Set(state.notices)].map((text) => ({ text })),
  ];
}

/** Why no check vouches for the head, if none does. */
export function whyUnverified(state: RunState): string | undefined {
  if (listChecks(state).length === 0) return "Not verified: this run has no checks.";
  return checkResults(state, state.head?.tree) ? undefined : "Not verified: the checks have not run on this result.";
}
