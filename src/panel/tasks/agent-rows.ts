import { PLANNER, REVIEWER } from "../../run/schema/agents";
import { findAgent, findTask } from "../../run/state/queries";
import type { RunState, TaskState } from "../../run/state/state";
import { shownTasks } from "../../run/views/outcome";
import { costText, durationText } from "../../run/views/wording";
import { type Progress, plannerProgress, reviewerProgress, taskProgress } from "./progress";

/** The planner, a task's worker or the reviewer, as the Tasks view shows each. */
export interface AgentRow extends Progress {
  id: string;
  title: string;
  role: string;
  task?: TaskState;
  model?: string;
  touched: string[];
  time?: string;
  cost?: string;
}

export function listAgentRows(state: RunState): AgentRow[] {
  function toRow(id: string, title: string, progress: Progress, task?: TaskState): AgentRow {
    const agent = findAgent(state, id);
    const spend = state.spend.filter((line) => line.agent === id);
    return {
      id,
      title,
      task,
      ...progress,
      role: task?.spec.role ?? id,
      model: agent?.model,
      touched: agent?.touched ?? [],
      time: agent?.ms ? durationText(agent.ms) : undefined,
      cost: spend.length > 0 && state.settings.replay === undefined ? costText(spend) : undefined,
    };
  }
  return [
    ...((findAgent(state, PLANNER) || state.planner.awake) && !findTask(state, PLANNER)
      ? [toRow(PLANNER, "Lead the conversation", plannerProgress(state))]
      : []),
    ...shownTasks(state).map((task) => toRow(task.spec.id, task.spec.title, taskProgress(state, task), task)),
    ...(state.planStage === "approved" || findAgent(state, REVIEWER)
      ? [toRow(REVIEWER, "Review the result", reviewerProgress(state))]
      : []),
  ];
}
