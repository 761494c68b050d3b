import type { Budget } from "../agent/budget";
import type { Conversation } from "../agent/conversation";
import type { AgentSlots } from "../agent/slots";
import type { ServerPool } from "../language/pool";
import type { Models, SelectedModel } from "../models/choose";
import type { Recipe } from "../recipe/recipe";
import type { PromptContext } from "../roles/prompt-context";
import type { Role } from "../roles/role";
import type { RunJournal } from "../run/journal";
import type { ProjectConfig } from "../run/schema/config";
import type { Image } from "../run/schema/conversation";
import type { RunState } from "../run/state/state";
import type { Workspace } from "../workspace/workspace";
import type { McpServers } from "./agents/mcp-servers";
import type { CommandRunner } from "./policy/command-runner";
import type { ConsentCard } from "./policy/consent-card";
import type { ProjectAccess } from "./policy/project-access";

/** What it takes to run commands for a run. It needs no model. */
export interface CommandContext {
  journal: RunJournal;
  workspace: Workspace;
  config: ProjectConfig;
  card: ConsentCard;
  access: ProjectAccess;
  recipe?: Recipe;
  runner: CommandRunner;
  /** The run's cap on language servers, and the user's variables, by which they are found. */
  languages: { pool: ServerPool; env: NodeJS.ProcessEnv };
}

/** What a follow-up takes over from the turns before it. */
export interface LastTurn {
  state: RunState;
  /** The run whose undecided hunks are carried over. A turn that only answered a question is passed over. */
  proposing: RunState;
  readPlannerConversation(): Conversation | undefined;
}

/** What the jobs of a run work with. */
export interface RunContext extends CommandContext {
  models: Models;
  budget: Budget;
  agentSlots?: AgentSlots;
  promptContext: PromptContext;
  servers: McpServers;
  /** The pictures that came with the request. */
  images: Image[];
  readLastTurn(): LastTurn | undefined;
  /** Runs `move` when no other is under way. Whoever moves the head reads it and records it in there. */
  withHead<Result>(move: () => Promise<Result>): Promise<Result>;
}

/** One piece of work that the scheduler wants done. It is over when the signal aborts. */
export interface JobContext {
  key: string;
  signal: AbortSignal;
}

/** The user's settings win over the role's file. */
export async function selectModel(
  { models, journal }: RunContext,
  role: Role,
  task?: { model?: string; fallback: boolean },
): Promise<SelectedModel> {
  const { settings } = journal.state;
  const chosen = settings.models[role.name];
  const model = task?.model ?? ((chosen?.model ?? settings.model) ? undefined : role.model);
  const selected = await models.pick({ role: role.name, tier: task?.fallback ? "fallback" : role.tier, model });
  const roleLimit = chosen?.max_output_tokens ? undefined : role.maxOutputTokens;
  return {
    ...selected,
    effort: chosen?.effort ?? role.effort ?? selected.effort,
    maxOutputTokens: roleLimit ?? selected.maxOutputTokens,
  };
}
