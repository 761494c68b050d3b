import { CHARACTERS_PER_TOKEN, type Conversation, closeOpenCalls, foldConversation } from "../../agent/conversation";
import type { SelectedModel } from "../../models/choose";
import { listObservations, type Observation } from "../../roles/observations";
import type { Role } from "../../roles/role";
import { roleNamed } from "../../roles/roster";
import { BUILDING } from "../../roles/tool-names";
import { PLANNER } from "../../run/schema/agents";
import type { RunEvent } from "../../run/schema/events";
import type { RunState, TaskState } from "../../run/state/state";
import { type RunContext, selectModel } from "../context";

// A worker starts with what the planner knew. On the planner's model it goes on from the planner's conversation, which
// is in the prompt cache already. On another model it gets what the planner read, as text.

export interface Inheritance {
  /** The planner's conversation, if the worker can go on from it. */
  fork?: Conversation;
  observations: Observation[];
  /** The files that may no longer be as the planner read them. */
  changed: string[];
}

/** Every request of every worker carries what it inherits. */
const MOST_TOKENS = 100_000;

/** Agents share a prompt cache only if all of this is equal. */
function isSameModel(one: SelectedModel, other: SelectedModel): boolean {
  return one.destination === other.destination && one.effort === other.effort;
}

function selectPlannersModel(context: RunContext): Promise<SelectedModel> {
  return selectModel(context, roleNamed(context.promptContext.guidance.roles, PLANNER));
}

/** A role with fewer tools would be shown the planner's. */
function hasEveryTool({ tools, denied }: Role): boolean {
  return tools.includes(BUILDING) && denied.length === 0;
}

/** Whether the planner's conversation must list the workers' tools too, since a fork cannot add any. */
export async function mayBeForked(context: RunContext): Promise<boolean> {
  const builder = roleNamed(context.promptContext.guidance.roles, "generalist");
  const [planners, builders] = await Promise.all([selectPlannersModel(context), selectModel(context, builder)]);
  return isSameModel(planners, builders);
}

/** The same for every task of a plan, whatever the planner has been told since. */
function listEventsUntilPlan(events: RunEvent[]): RunEvent[] {
  const planned = events.findLastIndex((event) => event.type === "plan_proposed" && event.by === PLANNER);
  // The result of submit_plan is the next event.
  return planned < 0 ? [] : events.slice(0, planned + 2);
}

/** The part of the planner's conversation that earlier runs left. What it read there may have changed in any of them. */
function countEarlierTurns(events: RunEvent[]): number {
  const starts = events.filter((event) => event.type === "conversation_started");
  return starts.findLast(({ agent }) => agent === PLANNER)?.history?.length ?? 0;
}

function listChangedFiles({ skeleton, authors }: RunState, events: RunEvent[]): string[] {
  // The planner's reading began with the first snapshot.
  const snapshots = events.filter((event) => event.type === "snapshot_taken").slice(1);
  const byUser = snapshots.flatMap(({ changed = [] }) => changed);
  return [...new Set([...skeleton, ...byUser, ...authors.map(({ path }) => path)])];
}

/** A second attempt, and the integrator, start away from whatever misled the first. */
export async function inherit(
  context: RunContext,
  task: TaskState,
  role: Role,
  model: SelectedModel,
): Promise<Inheritance> {
  const events = [...context.journal.events()];
  const planning = listEventsUntilPlan(events);
  const conversation = foldConversation(planning, PLANNER);
  closeOpenCalls(conversation);
  const changed = listChangedFiles(context.journal.state, events);
  const mostTokens = Math.min(MOST_TOKENS, model.model.contextTokens / 3);
  const ownTurns = conversation.turns.slice(countEarlierTurns(planning));
  const observations = listObservations(ownTurns, mostTokens * CHARACTERS_PER_TOKEN);
  const fits = conversation.turns.length > 0 && conversation.tokens <= mostTokens;
  const isFresh = task.causes.length === 0 && hasEveryTool(role);
  const mayFork = fits && isFresh && isSameModel(model, await selectPlannersModel(context));
  return { observations, changed, fork: mayFork ? conversation : undefined };
}
