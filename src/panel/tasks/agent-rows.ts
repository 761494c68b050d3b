import { findAgent } from "../../run/state/queries";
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
  function member(id: string, title: string, progress: Progress, task?: TaskState): AgentRow {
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
    ...(findAgent(state, "planner") || state.planStage === "drafting"
      ? [member("planner", "Plan the work", plannerProgress(state))]
      : []),
    ...shownTasks(state).map((task) => member(task.spec.id, task.spec.title, taskProgress(state, task), task)),
    ...(state.planStage === "approved" ? [member("reviewer", "Review the result", reviewerProgress(state))] : []),
  ];
}
