import { PLANNER } from "../schema/agents";
import { PLAN_ANSWERS } from "../schema/asks";
import type { EventOf, RunEvent } from "../schema/events";
import { configured, ENGINE, Plan, type TaskSpec, USER } from "../schema/plan";
import type { Stop } from "../schema/stops";
import { post } from "./fold-board";
import { moveHead, moveTask, newTask, reopen } from "./fold-tasks";
import { restPlanner, wakePlanner } from "./planner-rounds";
import { findTask } from "./queries";
import type { RunState } from "./state";

export type PlanningEvent = Extract<
  RunEvent,
  { type: `plan_${string}` | `planner_${string}` | "skeleton_merged" | "request_answered" }
>;

/** The task that stands for a change which the planner makes itself. */
export const PLANNER_TASK: TaskSpec = {
  id: PLANNER,
  role: PLANNER,
  title: "Make the change",
  description: "The planner makes this change itself.",
  owns: ["**"],
  depends_on: [],
  uses: [],
  acceptance: [],
};

function addReply(state: RunState, text: string, at: number): void {
  state.messages.push({ from: PLANNER, to: USER, text, at, readBy: [] });
}

function wake(state: RunState, { forwarded }: EventOf<"planner_woke">): void {
  for (const index of forwarded) {
    const message = state.messages[index];
    if (message) message.forwarded = true;
  }
  // The run's answer is the planner's last word, so an earlier one becomes a message.
  if (state.answer !== undefined) addReply(state, state.answer, state.answeredAt ?? state.updatedAt);
  state.answer = undefined;
  wakePlanner(state);
}

function approve(state: RunState, { by, at }: EventOf<"plan_approved">): void {
  state.planStage = "approved";
  state.approvedBy = by;
  state.tasks = state.plan?.tasks.map((spec) => newTask(spec, PLANNER)) ?? [];
  for (const { key, value, path } of state.plan?.contracts ?? []) {
    const entry = post(state, key, { value, author: PLANNER, at });
    entry.contract = true;
    entry.path = path;
  }
}

function takeTask(state: RunState, { commands }: EventOf<"planner_took_task">): void {
  if (state.planStage !== "approved") state.plan = Plan.parse({ summary: "", tasks: [PLANNER_TASK] });
  state.plan &&= configured({ ...state.plan, ...commands }, state.configured);
  state.planStage = "approved";
  // The user has not seen these commands.
  state.approvedBy = ENGINE;

  let task = findTask(state, PLANNER);
  if (!task) {
    task = newTask(PLANNER_TASK);
    state.tasks.push(task);
  }
  if (task.status === "running") return;
  reopen(task);
  moveTask(task, "running");
  task.pass++;
}

/** An approval that was given while the planner was at work is not for the plan that it then hands in. */
function forgetApproval(state: RunState): void {
  state.asks = state.asks.filter(({ kind, answer }) => kind !== "plan" || answer !== PLAN_ANSWERS.approve);
}

export function failPlanner(state: RunState, stop: Stop): void {
  if (state.planStage === "drafting") {
    // It keeps its copy, for a resume.
    state.planner.awake = false;
    state.stageFailure = stop;
  } else {
    // Only its reply to a message is missing.
    restPlanner(state);
    state.notices.push(stop.message);
  }
}

export function foldPlanning(state: RunState, event: PlanningEvent): void {
  switch (event.type) {
    case "planner_woke":
      wake(state, event);
      break;
    case "planner_replied":
      addReply(state, event.text, event.at);
      restPlanner(state);
      break;
    case "request_answered":
      state.answer = event.text;
      state.answeredAt = event.at;
      restPlanner(state);
      break;
    case "planner_expects":
      state.expected = event.commands;
      break;
    case "planner_took_task":
      takeTask(state, event);
      break;
    case "skeleton_merged":
      moveHead(state, event.head);
      state.skeleton = [...new Set([...state.skeleton, ...event.files])];
      break;
    case "plan_proposed":
      // The user may edit a plan while the planner is answering a question about it.
      if (event.by === PLANNER || state.planStage === "drafting") restPlanner(state);
      if (event.by === PLANNER) forgetApproval(state);
      state.plan = event.plan;
      state.planAuthor = event.by;
      state.planStage = "proposed";
      break;
    case "plan_approved":
      approve(state, event);
      break;
    case "plan_restored":
      state.status = "awaiting_approval";
      state.stop = undefined;
      state.asks = state.asks.filter(({ kind }) => kind !== "plan");
      break;
    case "plan_returned":
      state.planStage = "drafting";
      state.planFeedback.push(event.feedback);
      state.epoch++;
      wakePlanner(state);
      break;
  }
}
