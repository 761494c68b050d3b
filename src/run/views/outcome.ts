import { findCheckRun, findTask, listChecks } from "../state/queries";
import type { RunState, Spend, TaskState } from "../state/state";
import { getChoiceProof, nameTests } from "./proof-text";
import { describeRewrites } from "./verdict-text";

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

export interface Concern {
  text: string;
  path?: string;
  task?: string;
}

function taskConcern(state: RunState, { spec, status, stop, waived, dropped, partial }: TaskState): string | undefined {
  const taken = partial?.status === "taken" ? " Its incomplete work is in the proposal." : "";
  if (status === "failed") return `"${spec.title}" failed. ${stop?.message ?? ""}${taken}`.trim();
  if (status === "cancelled") return `"${spec.title}" was stopped.${taken}`;
  if (status !== "skipped" || dropped) return undefined;
  const missing = spec.depends_on.filter((id) => findTask(state, id)?.status !== "done");
  const why = waived || missing.length === 0 ? "" : `, because it needs ${missing.join(" and ")}`;
  return `"${spec.title}" was skipped${why}.${taken}`;
}

function listUnproposedRewrites(state: RunState): Concern[] {
  const { rewrites = [], rewritten } = findCheckRun(state, state.head?.tree) ?? {};
  if (rewrites.length === 0 || state.planStage !== "approved") return [];
  const why = rewritten ? "That happens on every run" : "A protected file cannot join the proposal";
  return [
    { text: `Not verified: ${describeRewrites(rewrites)} ${why}, so the checks did not see exactly these files.` },
  ];
}

function listAlteredProbes({ probing: { altered } }: RunState): Concern[] {
  if (altered.length === 0) return [];
  return [{ text: `An agent rewrote or removed probes that had failed, or were not its own: ${nameTests(altered)}.` }];
}

/** What deserves a look before anything is accepted, besides the checks and the review. */
export function listConcerns(state: RunState): Concern[] {
  const lost = getChoiceProof(state).lost_tests;
  const conflicts = new Set(state.dropped.filter(({ why }) => why === "conflict").map(({ path }) => path));
  return [
    ...shownTasks(state).flatMap((task) => {
      const text = taskConcern(state, task);
      return text ? [{ text, task: task.spec.id }] : [];
    }),
    ...state.flags.map(({ path, message }) => ({ path, text: message })),
    ...[...conflicts].map((path) => ({ path, text: "An earlier change no longer fitted this file and was dropped." })),
    ...(lost.length > 0 ? [{ text: `Tests that passed before are now gone or skipped: ${nameTests(lost)}.` }] : []),
    ...listAlteredProbes(state),
    ...listUnproposedRewrites(state),
    ...[...new Set(state.notices)].map((text) => ({ text })),
  ];
}

/** Why no check vouches for the head, if none does. */
export function whyUnverified(state: RunState): string | undefined {
  if (listChecks(state).length === 0) return "Not verified: this run has no checks.";
  const run = findCheckRun(state, state.head?.tree);
  if (!run) return "Not verified: the checks have not run on this result.";
  const isAllSkipped = run.results.every(({ skipped }) => skipped);
  return isAllSkipped ? "Not verified: the change touches no check's paths." : undefined;
}
