import type { Ask } from "../schema/asks";
import { countTokens } from "../schema/conversation";
import type { RunStatus } from "../schema/events";
import { INTEGRATOR } from "../schema/plan";
import type { CheckResult } from "../schema/verdicts";
import type { AgentState, BoardEntry, RunState, Spend, TaskState } from "./state";

export function isActive(status: RunStatus): boolean {
  return ["planning", "awaiting_approval", "building", "checking", "reviewing"].includes(status);
}

/** Whether a drive would have anything to do. Comments on a ready run wait for one. */
export function hasWorkLeft({ status, unrouted }: RunState): boolean {
  return status === "ready" ? unrouted.length > 0 : status !== "cancelled";
}

/** The plan's tasks and the integrator. */
export function allTasks(state: RunState): TaskState[] {
  return [...state.tasks, state.integrator];
}

export function findTask(state: RunState, id: string): TaskState | undefined {
  return id === INTEGRATOR ? state.integrator : state.tasks.find(({ spec }) => spec.id === id);
}

export function getTask(state: RunState, id: string): TaskState {
  const task = findTask(state, id);
  if (!task) throw new Error(`The run has no task "${id}".`);
  return task;
}

export function isOpen({ status }: TaskState): boolean {
  return status === "pending" || status === "running";
}

export function findAgent(state: RunState, id: string): AgentState | undefined {
  return state.agents.find((agent) => agent.id === id);
}

export function findAuthor(state: RunState, path: string): string | undefined {
  return state.authors.find((author) => author.path === path)?.task;
}

export function findEntry(state: RunState, key: string): BoardEntry | undefined {
  return state.board.find((entry) => entry.key === key);
}

export function currentValue(entry: BoardEntry): string {
  return entry.history.at(-1)?.value ?? "";
}

/** The entries that have changed since an agent that follows them was last shown them. */
export function unseenEntries(state: RunState, agent: string): BoardEntry[] {
  const seen = findAgent(state, agent)?.seen ?? [];
  return seen.flatMap(({ key, version }) => {
    const entry = findEntry(state, key);
    return entry && entry.history.length > version ? [entry] : [];
  });
}

export function openAsks(state: RunState): Ask[] {
  return state.asks.filter(({ answer }) => answer === undefined);
}

export function listChecks(state: RunState): string[] {
  return state.settings.checks ?? state.plan?.checks ?? [];
}

/** What today's setup and checks gave on a tree, if they have run there. */
export function checkResults(state: RunState, tree: string | undefined): CheckResult[] | undefined {
  const commands = listChecks(state);
  if (commands.length === 0) return [];
  return state.checkRuns.findLast(
    (run) =>
      run.tree === tree &&
      run.setup === state.plan?.setup &&
      run.results.length === commands.length &&
      run.results.every(({ command }, index) => command === commands[index]),
  )?.results;
}

/** Whether a check that does not pass on the head came to the same on the snapshot. */
export function failedBefore(state: RunState, index: number): boolean {
  const [before, now] = [state.base, state.head].map((side) => checkResults(state, side?.tree)?.[index]?.outcome);
  return now !== undefined && now !== "passed" && now === before;
}

/** The review of the head as it is now. */
export function currentReview(state: RunState): RunState["reviews"][number] | undefined {
  const review = state.reviews.at(-1);
  return review?.stale ? undefined : review;
}

/** Whether the user has taken anything of the latest revision. */
export function hasApplied({ decisions, revisions }: RunState): boolean {
  return decisions.some(
    ({ revision, accept, fixes }) => revision === revisions.length && accept.length + fixes.length > 0,
  );
}

export interface Total {
  tokens: number;
  /** What the calls with a known price cost. */
  known_usd: number;
  /** Null if any price is unknown. */
  cost_usd: number | null;
}

export function sumSpend(spend: readonly Spend[]): Total {
  const known = spend.reduce((sum, { cost_usd }) => sum + (cost_usd ?? 0), 0);
  return {
    tokens: spend.reduce((sum, { usage }) => sum + countTokens(usage), 0),
    known_usd: known,
    cost_usd: spend.some(({ cost_usd }) => cost_usd === null) ? null : known,
  };
}
