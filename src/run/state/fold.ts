import { INTEGRATOR, PLANNER, REVIEWER } from "../schema/agents";
import type { Ask } from "../schema/asks";
import type { EventOf, RunEvent, RunStatus } from "../schema/events";
import { configured, type TaskSpec } from "../schema/plan";
import { foldAgent } from "./fold-agents";
import { ensureAgent, foldBoard } from "./fold-board";
import { failPlanner, foldPlanning } from "./fold-planning";
import { addProbeRun, changeProbes, forgetUnpassedProbes } from "./fold-probes";
import { cutRevision, foldProposal, resetRounds } from "./fold-proposal";
import { foldTask, moveHead, newTask, reopen } from "./fold-tasks";
import { failReview, foldVerdict } from "./fold-verdicts";
import { wakePlanner } from "./planner-rounds";
import { allTasks, findAgent, hasApplied, isActive, isCritique } from "./queries";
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
  planning: ["awaiting_approval", "cancelled", ...WORKING, ...ENDS],
  awaiting_approval: ["planning", "building", "paused", "failed", "cancelled"],
  building: [...WORKING, ...ENDS],
  checking: [...WORKING, ...ENDS],
  reviewing: ["planning", ...WORKING, ...ENDS],
  paused: ["planning", "awaiting_approval", "cancelled", ...WORKING, ...ENDS],
  failed: ["planning", "awaiting_approval", "cancelled", ...WORKING, ...ENDS],
  needs_attention: ["planning", ...WORKING, ...ENDS],
  ready: ["planning", ...WORKING, ...ENDS],
  cancelled: [],
};

export function initialState(event: EventOf<"run_started">): RunState {
  const { run, folder, prefix = "", request, after, purpose, session, attempts, settings, roles, seq, at } = event;
  return {
    id: run,
    folder,
    prefix,
    request,
    after,
    purpose,
    session,
    attempts,
    settings,
    roles,
    seq,
    startedAt: at,
    updatedAt: at,
    status: "planning",
    snapshots: 0,
    wantsSnapshot: true,
    decidedSinceSnapshot: false,
    withheld: [],
    oversized: [],
    dropped: [],
    changedFiles: [],
    planner: { awake: purpose?.kind !== "critique", round: 0, handIns: 0, hasEdits: false },
    skeleton: [],
    configured: {},
    planStage: "drafting",
    planFeedback: [],
    epoch: 0,
    tasks: [],
    integrator: { ...newTask(INTEGRATION), status: "done" },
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
    trials: [],
    probing: { probes: [], edition: 0, altered: [], runs: [] },
    rewrites: [],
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
  state.settings = settings;
  state.roles = roles;
  state.halt = undefined;
  state.checking = undefined;
  // The command that wanted a permission may not come again, or may need none now. If it does, it asks anew.
  lapseAsks(state, ({ kind }) => ["host", "path", "command", "consent"].includes(kind));
  if (state.planStage === "proposed") forgetFailedChecks(state);
  if (!retry) return;
  for (const task of allTasks(state)) if (task.status === "failed") reopen(task);
  if (state.status !== "needs_attention" && state.status !== "failed") return;
  if (state.stageFailure && state.planStage === "drafting" && !isCritique(state)) wakePlanner(state);
  resetRounds(state);
  forgetFailedChecks(state);
  forgetUnpassedProbes(state);
  const review = state.reviews.at(-1);
  if (review && !review.approved && !review.findings.some(({ severity }) => severity === "blocking")) {
    review.stale = true;
    state.epoch++;
  }
}

function changeStatus(state: RunState, { status, stop }: EventOf<"status_changed">): void {
  if (!MOVES[state.status].includes(status)) throw new Error(`A run cannot go from ${state.status} to ${status}.`);
  state.status = status;
  state.stop = stop;
  // Unless it is a lasting one, a review ends without a verdict when a task is set to work.
  const reviewer = findAgent(state, REVIEWER);
  if (reviewer && status === "building" && !state.lastingReview) reviewer.doing = undefined;
  if (status === "checking" && state.shownToReviewer)
    state.shownToReviewer = { ...state.shownToReviewer, lacks_evidence: true };
  if (isActive(status)) return;
  state.checking = undefined;
  state.halt = undefined;
  lapseAsks(state, () => status !== "paused" && status !== "failed");
  for (const agent of state.agents) agent.doing = undefined;
  cutRevision(state);
}

function takeSnapshot(state: RunState, event: EventOf<"snapshot_taken">): void {
  if (state.head) moveHead(state, event.head);
  state.lastingReview = undefined;
  if (state.decidedSinceSnapshot && hasApplied(state)) state.remembered = [];
  state.base = event.base;
  state.head = event.head;
  state.carried = event.carried;
  state.snapshots++;
  state.wantsSnapshot = false;
  state.decidedSinceSnapshot = false;
  state.withheld = event.withheld;
  state.oversized = event.oversized;
  state.dropped.push(...event.dropped);
  state.changedFiles = [...new Set([...state.changedFiles, ...(event.changed ?? [])])];
}

function answer(state: RunState, event: EventOf<"answered">): void {
  const ask = state.asks.find(({ id }) => id === event.id);
  if (!ask) return;
  ask.answer = event.answer;
  ask.feedback = event.feedback;
}

/** Brings the state up to date with the next event, in place. Throws on a move that the run cannot make. */
export function fold(state: RunState, event: RunEvent): void {
  if (event.type === "finish_refused")
    ensureAgent(state, event.task).refusals.push({ reason: event.reason, files: event.files });
  else if ("task" in event) foldTask(state, event);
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
      state.configured = event.commands;
      state.approvedBy = undefined;
      state.plan &&= configured(state.plan, event.commands);
      break;
    case "run_halted":
      state.halt = event.stop;
      break;
    case "status_changed":
      changeStatus(state, event);
      break;
    case "snapshot_requested":
      state.wantsSnapshot = true;
      break;
    case "snapshot_taken":
      takeSnapshot(state, event);
      break;
    case "planner_woke":
    case "planner_replied":
    case "planner_expects":
    case "planner_took_task":
    case "request_answered":
    case "skeleton_merged":
    case "plan_proposed":
    case "plan_approved":
    case "plan_returned":
    case "plan_restored":
      foldPlanning(state, event);
      break;
    case "task_added":
      state.tasks.push(newTask(event.spec, event.by));
      state.lastingReview = undefined;
      break;
    case "contracts_written":
      moveHead(state, event.head);
      state.contractsInHead = event.versions;
      break;
    case "check_started":
    case "check_finished":
    case "checks_ran":
    case "tests_tried":
    case "rewrites_adopted":
    case "changes_flagged":
    case "review_submitted":
      foldVerdict(state, event);
      break;
    case "probes_changed":
      changeProbes(state, event);
      break;
    case "probes_ran":
      addProbeRun(state, event);
      break;
    case "stage_failed":
      if (event.agent === PLANNER) failPlanner(state, event.stop);
      else failReview(state, event.stop);
      break;
    case "asked":
      state.asks = [...state.asks.filter(({ id }) => id !== event.ask.id), { ...event.ask }];
      break;
    case "answered":
      answer(state, event);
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
    case "conversation_continued":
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
