import { CHARACTERS_PER_TOKEN, type Conversation, closeOpenCalls, foldConversation } from "../../agent/conversation";
import type { SelectedModel } from "../../models/choose";
import { listObservations, type Observation } from "../../roles/observations";
import type { Role } from "../../roles/role";
import { roleNamed } from "../../roles/roster";
import { BUILDING } from "../../roles/tool-names";
import type { RunJournal } from "../../run/journal";
import { PLANNER } from "../../run/schema/agents";
import type { RunState, TaskState } from "../../run/state/state";
import { type RunContext, selectModel } from "../context";

// A worker starts with what the planner knew. On the planner's model it goes on from the planner's conversation, which
// is in the prompt cache already. On another model it gets what the planner read, as text.

export interface Inheritance {
  /** The planner's conversation, if the worker can go on from it. */
  fork?: Conversation;
  observations: Observation[];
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
function readConversationAtPlan(journal: RunJournal): Conversation {
  const events = [...journal.events()];
  const planned = events.findLastIndex((event) => event.type === "plan_proposed" && event.by === PLANNER);
  // The result of submit_plan is the next event.
  const conversation = foldConversation(planned < 0 ? [] : events.slice(0, planned + 2), PLANNER);
  closeOpenCalls(conversation);
  return conversation;
}

/** The files that may no longer be as the planner read them. */
export function listChangedSincePlan({ skeleton, changedFiles, authors }: RunState): string[] {
  return [...new Set([...skeleton, ...changedFiles, ...authors.map(({ path }) => path)])];
}

/** A second attempt, and the integrator, start away from whatever misled the first. */
export async function inherit(
  context: RunContext,
  task: TaskState,
  role: Role,
  model: SelectedModel,
): Promise<Inheritance> {
  const conversation = readConversationAtPlan(context.journal);
  const mostTokens = Math.min(MOST_TOKENS, model.model.contextTokens / 3);
  const observations = listObservations(conversation.turns, mostTokens * CHARACTERS_PER_TOKEN);
  const fits = conversation.turns.length > 0 && conversation.tokens <= mostTokens;
  const isFresh = task.causes.length === 0 && hasEveryTool(role);
  const mayFork = fits && isFresh && isSameModel(model, await selectPlannersModel(context));
  return { observations, fork: mayFork ? conversation : undefined };
}
