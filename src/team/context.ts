import type { Models, SelectedModel } from "../models/choose";
import type { PromptContext } from "../roles/prompt-context";
import type { Role } from "../roles/role";
import type { Image } from "../run/schema/conversation";
import type { RunState } from "../run/state/state";
import type { McpServers } from "./agents/mcp-servers";
import type { CommandContext } from "./site";

/** What the stages of a run work with. */
export interface RunContext extends CommandContext {
  models: Models;
  promptContext: PromptContext;
  servers: McpServers;
  /** The pictures that came with the request. */
  images: Image[];
  /** The run that this one follows. */
  earlier?: RunState;
  /** Runs `move` when no other is under way. Whoever moves the head reads it and records it in there. */
  withHead<Result>(move: () => Promise<Result>): Promise<Result>;
}

/** One piece of work that the scheduler wants done. It is over when the signal aborts. */
export interface JobContext {
  job: string;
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
  const picked = await models.pick({ role: role.name, tier: task?.fallback ? "fallback" : role.tier, model });
  const room = chosen?.max_output_tokens ? undefined : role.maxOutputTokens;
  return {
    ...picked,
    effort: chosen?.effort ?? role.effort ?? picked.effort,
    maxOutputTokens: room ?? picked.maxOutputTokens,
  };
}
