import { PLANNER } from "../schema/agents";
import { ensureAgent } from "./fold-board";
import { findAgent } from "./queries";
import type { RunState } from "./state";

/** Starts the planner's next round. */
export function wakePlanner(state: RunState): void {
  state.planner.awake = true;
  state.planner.round++;
  ensureAgent(state, PLANNER).refusals = [];
}

/** The planner has handed in its work. */
export function restPlanner(state: RunState): void {
  state.planner.awake = false;
  state.planner.handIns++;
  state.planner.hasEdits = false;
  const agent = findAgent(state, PLANNER);
  if (agent) agent.doing = undefined;
}
