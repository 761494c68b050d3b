import type { Ask } from "../schema/asks";
import type { EventOf, RunEvent, RunStatus } from "../schema/events";
import { configured, ENGINE, INTEGRATOR, type TaskSpec } from "../schema/plan";
import { checksAsText, reviewAsText } from "../views/verdict-text";
import { foldAgent } from "./fold-agents";
import { ensureAgent, foldBoard, post } from "./fold-board";
import { cutRevision, foldProposal, resetRounds } from "./fold-proposal";
import { foldTask, moveHead, newTask, reopen } from "./fold-tasks";
import { allTasks, hasApplied, isActive } from "./queries";
import type { RunState } from "./state";

const INTEGRATION: TaskSpec = {
  id: INTEGRATOR,
  role: INTEGRATOR,
  title: "Make the parts work together",
  description: "Repair what is described below, and nothing else.",
  owns: ["**"],
  depends_on: [],
  uses: [],
  acceptance: [],
};

const WORKING: RunStatus[] = ["building", "checking", "reviewing"];
const ENDS: RunStatus[] = ["ready", "paused", "needs_attention", "failed"];
const MOVES: Record<RunStatus, RunStatus[]> = {
  planning: ["awaiting_approval", "building", "ready", "paused", "failed", "cancelled"],
  awaiting_approval: ["planning", "building", "paused", "failed", "cancelled"],
  building: [...WORKING, ...ENDS],
  checking: [...WORKING, ...ENDS],
  reviewing: [...WORKING, ...ENDS],
  paused: ["planning", "awaiting_approval", "cancelled", ...WORKING, ...ENDS],
  failed: ["planning", "awaiting_approval", "cancelled", ...WORKING, ...ENDS],
  needs_attention: [...WORKING, ...ENDS],
  ready: [...WORKING, ...ENDS],
  cancelled: [],
};

export function initialState({
  run,
  folder,
  request,
  after,
  settings,
  roles,
  seq,
  at,
}: EventOf<"run_started">): RunState {
  return {
    id: run,
    folder,
    request,
    after,
    settings,
    roles,
    seq,
    startedAt: at,
    updatedAt: at,
    status: "planning",
    wantsSnapshot: true,
    decidedSinceSnapshot: false,
    withheld: [],
    oversized: [],
    dropped: [],
    configured: {},
    planStage: "drafting",
    planFeedback: [],
    epoch: 0,
    tasks: [],
    integrator: newTask(INTEGRATION, "done"),
    authors: [],
    agents: [],
    spend: [],
    board: [],
    contractsInHead: [],
    messages: [],
    asks: [],
    allowedHosts: [],
    notices: [],
    remembered: [],
    checkRuns: [],
    repairs: [],
    flags: [],
    reviews: [],
    reviewRounds: 0,
    comments: [],
    unrouted: [],
    revisions: [],
    decisions: [],
  };
}

function lapseAsks(state: RunState, pick: (ask: Ask) => boolean): void {
  for (const ask of state.asks) if (ask.answer === undefined && pick(ask)) ask.answer = null;
}

/** The user may have installed, set or allowed what a check was missing. */
function forgetFailedChecks(state: RunState): void {
  state.checkRuns = state.checkRuns.filter(({ results }) => results.every(({ outcome }) => outcome === "passed"));
}

function resume(state: RunState, { settings, roles, retry }: EventOf<"run_resumed">): void {
  Object.assign(state, { settings, roles, halt: undefined });
  // The command that wanted a permission may not come again, or may need none now. If it does, it asks anew.
  lapseAsks(state, ({ kind }) => ["host", "path", "command", "consent"].includes(kind));
  if (state.planStage === "proposed") forgetFailedChecks(state);
  if (!retry) return;
  for (const task of allTasks(state)) if (task.status === "failed") reopen(task);
  if (state.status !== "needs_attention" && state.status !== "failed") return;
  resetRounds(state);
  forgetFailedChecks(state);
  const review = state.reviews.at(-1);
  if (review && !review.approved && !review.findings.some(({ severity }) => severity === "blocking")) {
    review.stale = true;
    state.epoch++;
  }
}

function changeStatus(state: RunState, { status, stop }: EventOf<"status_changed">): void {
  if (!MOVES[state.status].includes(status)) throw new Error(`A run cannot go from ${state.status} to ${status}.`);
  Object.assign(state, { status, stop });
  if (isActive(status)) return;
  state.halt = undefined;
  lapseAsks(state, () => status !== "paused" && status !== "failed");
  for (const agent of state.agents) agent.doing = undefined;
  cutRevision(state);
}

function approvePlan(state: RunState, { by, at }: EventOf<"plan_approved">): void {
  Object.assign(state, { planStage: "approved", approvedBy: by });
  state.tasks = state.plan?.tasks.map((spec) => newTask(spec)) ?? [];
  for (const { key, value, path } of state.plan?.contracts ?? [])
    Object.assign(post(state, key, { value, author: "planner", at }), { contract: true, path });
}

/** Brings the state up to date with the next event, in place. Throws on a move that the run cannot make. */
export function fold(state: RunState, event: RunEvent): void {
  if ("task" in event) foldTask(state, event);
  else foldRun(state, event);
  state.seq = event.seq;
  state.updatedAt = event.at;
}

function foldRun(state: RunState, event: Exclude<RunEvent, { task: string }>): void {
  switch (event.type) {
    case "run_started":
      throw new Error("A run starts once.");
    case "run_resumed":
      resume(state, event);
      break;
    case "settings_changed":
      state.settings = event.settings;
      break;
    case "commands_configured":
      Object.assign(state, { configured: event.commands, approvedBy: undefined });
      state.plan &&= configured(state.plan, event.commands);
      break;
    case "run_halted":
      state.halt = event.stop;
      break;
    case "status_changed":
      changeStatus(state, event);
      break;
    case "snapshot_taken":
      if (state.head) moveHead(state, event.head);
      if (state.decidedSinceSnapshot && hasApplied(state)) state.remembered = [];
      Object.assign(state, { base: event.base, head: event.head, wantsSnapshot: false, decidedSinceSnapshot: false });
      Object.assign(state, { withheld: event.withheld, oversized: event.oversized });
      state.dropped.push(...event.dropped);
      break;
    case "plan_proposed":
      Object.assign(state, { plan: event.plan, planStage: "proposed" });
      ensureAgent(state, "planner").doing = undefined;
      break;
    case "plan_approved":
      approvePlan(state, event);
      break;
    case "plan_returned":
      state.planStage = "drafting";
      state.planFeedback.push(event.feedback);
      state.epoch++;
      break;
    case "request_answered":
      state.answer = event.text;
      break;
    case "task_added":
      state.tasks.push(newTask(event.spec));
      break;
    case "contracts_written":
      moveHead(state, event.head);
      state.contractsInHead = event.versions;
      break;
    case "checks_ran":
      state.checkRuns.push({ tree: event.tree, setup: event.setup, results: event.results });
      if (event.tree === state.head?.tree && allTasks(state).some(({ merged }) => merged))
        post(state, "checks/latest", { value: checksAsText(event.results), author: ENGINE, at: event.at });
      break;
    case "changes_flagged":
      state.flags = event.flags;
      break;
    case "review_submitted":
      state.reviews.push({ ...event.review, tree: event.tree, stale: event.tree !== state.head?.tree });
      state.reviewRounds++;
      ensureAgent(state, "reviewer").doing = undefined;
      post(state, "reviews/latest", { value: reviewAsText(event.review), author: "reviewer", at: event.at });
      break;
    case "stage_failed":
      state.stageFailure = event.stop;
      break;
    case "asked":
      state.asks = [...state.asks.filter(({ id }) => id !== event.ask.id), { ...event.ask }];
      break;
    case "answered":
      for (const ask of state.asks) if (ask.id === event.id) ask.answer = event.answer;
      break;
    case "host_allowed":
      state.allowedHosts.push(event.host);
      state.checkRuns = state.checkRuns.filter(({ results }) =>
        results.every(({ blocked_hosts }) => !blocked_hosts.includes(event.host)),
      );
      break;
    case "noticed":
      state.notices.push(event.text);
      break;
    case "note_remembered":
      state.remembered.push(event.note);
      break;
    case "board_written":
    case "board_read":
    case "message_sent":
      foldBoard(state, event);
      break;
    case "conversation_started":
    case "prompted":
    case "model_called":
    case "model_retrying":
    case "call_started":
    case "call_marked":
    case "call_finished":
      foldAgent(state, event);
      break;
    case "hunks_decided":
    case "decisions_undone":
    case "files_written":
    case "changes_requested":
      foldProposal(state, event);
      break;
  }
}

export function foldAll(events: Iterable<RunEvent>): RunState {
  let state: RunState | undefined;
  for (const event of events) {
    if (state) fold(state, event);
    else if (event.type === "run_started") state = initialState(event);
  }
  if (!state) throw new Error("The journal does not start a run.");
  return state;
}
