import { type AgentIdentity, INTEGRATOR, PLANNER, REVIEWER } from "../schema/agents";
import type { Ask } from "../schema/asks";
import { countTokens } from "../schema/conversation";
import type { RunStatus, ShownWork } from "../schema/events";
import { type Commands, EVERYONE, identifySurroundings, USER } from "../schema/plan";
import type { Version } from "../schema/revision";
import type { CheckResult, CheckRun } from "../schema/verdicts";
import type { AgentState, BoardEntry, Message, RunState, Spend, TaskState } from "./state";

export function isActive(status: RunStatus): boolean {
  return ["planning", "awaiting_approval", "building", "checking", "reviewing"].includes(status);
}

/** Whether a drive would have anything to do. Comments and messages to a ready run wait for one. */
export function hasWorkLeft({ status, unrouted, messages }: RunState): boolean {
  return status === "ready" ? unrouted.length > 0 || messages.some(isUnread) : status !== "cancelled";
}

/** Whether this is a message of the user's that no agent has read. */
export function isUnread({ from, readBy }: Message): boolean {
  return from === USER && readBy.length === 0;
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

/** Who the agent with this id is, in the pass that it has now. */
export function identifyAgent(state: RunState, id: string): AgentIdentity {
  if (id === PLANNER) return { kind: PLANNER, attempt: state.planner.round + 1 };
  if (id === REVIEWER) return { kind: REVIEWER, attempt: state.reviews.length + 1 };
  if (id === INTEGRATOR) return { kind: INTEGRATOR, attempt: state.integrator.pass };
  const task = findTask(state, id);
  return { kind: "worker", task: id, attempt: task?.pass ?? 0, parent: task?.author };
}

/** Whether the run is a review of the user's own changes. A message can wake the planner, and make it an ordinary one. */
export function isCritique({ purpose, planner }: RunState): boolean {
  return purpose?.kind === "critique" && planner.round === 0;
}

/** Whether the planner made the change itself, with no team. */
export function isPlannerAlone({ tasks }: RunState): boolean {
  return tasks.length === 1 && tasks[0]?.spec.id === PLANNER;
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

export function getPlanAskId({ planFeedback }: RunState): string {
  return `plan:${planFeedback.length}`;
}

export function openAsks(state: RunState): Ask[] {
  return state.asks.filter(({ answer }) => answer === undefined);
}

/** The plan's setup. Until there is a plan, the project's own, or else the one that the conversation last used. */
export function getSetup({ plan, configured, after }: RunState): Commands {
  return plan ?? (configured.setup ? configured : (after?.commands ?? {}));
}

/** What the checks run with. */
export function getCheckCommands({ plan, expected }: RunState): Commands {
  return plan ?? expected ?? {};
}

export function listChecks(state: RunState): string[] {
  return state.settings.checks ?? getCheckCommands(state).checks ?? [];
}

/** What the checks are tried on while a plan awaits approval. A skeleton is not meant to pass them. */
export function getTrialVersion({ skeleton, base, head }: RunState): Version | undefined {
  return skeleton.length > 0 ? base : head;
}

/** The latest run of today's setup and checks on a tree. */
export function findCheckRun(state: RunState, tree: string | undefined): CheckRun | undefined {
  const commands = listChecks(state);
  const given = getCheckCommands(state);
  const surroundings = identifySurroundings(given);
  return state.checkRuns.findLast(
    (run) =>
      run.tree === tree &&
      run.setup === given.setup &&
      (run.surroundings ?? surroundings) === surroundings &&
      run.results.length === commands.length &&
      run.results.every(({ command }, index) => command === commands[index]),
  );
}

/** What today's setup and checks gave on a tree, if they have run there. */
export function checkResults(state: RunState, tree: string | undefined): CheckResult[] | undefined {
  return listChecks(state).length === 0 ? [] : findCheckRun(state, tree)?.results;
}

/** Whether checks ran, all passed, and none of them changed the files that it was given. */
export function isVerified({ checkRuns }: RunState, results: readonly CheckResult[]): boolean {
  const { rewrites = [] } = checkRuns.find((run) => run.results === results) ?? {};
  const hasRun = results.some(({ skipped }) => !skipped);
  return hasRun && rewrites.length === 0 && results.every(({ outcome }) => outcome === "passed");
}

/** The review of the head as it is now. */
export function currentReview(state: RunState): RunState["reviews"][number] | undefined {
  const review = state.reviews.at(-1);
  return review?.stale ? undefined : review;
}

/** Whether the reviewer is at work, which it may be beside the last tasks and the checks. */
export function isUnderReview({ status, lastingReview }: RunState): boolean {
  return status === "reviewing" || (lastingReview !== undefined && isActive(status));
}

/** A reviewer that began early waits for the tasks and the checks before its verdict counts. */
export function isVerdictDue({ status }: RunState): boolean {
  return status === "reviewing";
}

/** What a reviewer has before it when it is shown these files now. */
export function toShownWork(state: RunState, files: Version): ShownWork {
  const { probing, messages, asks } = state;
  // It hears the other messages as they come.
  const toOthers = messages.filter(({ to }) => to !== REVIEWER && to !== EVERYONE);
  const answers = asks.filter(({ kind, agent, answer }) => kind === "question" && agent !== REVIEWER && answer);
  const said = toOthers.length + answers.length;
  return { ...files, edition: probing.edition, said, lacks_evidence: !isVerdictDue(state) };
}

/** Whether the checks and the probes have ended, and the reviewer has not been given their results. */
export function isEvidenceUntold(state: RunState): boolean {
  return isVerdictDue(state) && state.shownToReviewer?.lacks_evidence === true;
}

/** Whether a reviewer that began early has yet to be shown something. */
export function isReviewerBehind(state: RunState): boolean {
  const { lastingReview, shownToReviewer: shown, head } = state;
  if (!shown || !head) return false;
  const { tree, edition, said } = toShownWork(state, head);
  const hasNews = shown.edition !== edition || shown.said !== said;
  return shown.tree !== tree || (lastingReview !== undefined && hasNews);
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
