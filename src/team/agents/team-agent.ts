import type { Agent, Opening } from "../../agent/agent";
import { runAgent } from "../../agent/loop";
import type { Tool } from "../../agent/tool";
import { newsFor, withMessages } from "../../board/news";
import type { SelectedModel } from "../../models/choose";
import { type Handoff, handoffAsText } from "../../roles/handoff";
import type { Role } from "../../roles/role";
import { until } from "../../run/journal";
import { LIMITS } from "../../run/limits";
import type { Image } from "../../run/schema/conversation";
import type { EventBody } from "../../run/schema/events";
import { ENGINE } from "../../run/schema/plan";
import type { Stop } from "../../run/schema/stops";
import type { BoardEntry } from "../../run/state/state";
import { truncateMiddle } from "../../text/truncate";
import type { JobContext, RunContext } from "../context";
import { selectTools } from "../tools/tool-lists";
import { hasHosts } from "./read-access";

interface Brief {
  system: string;
  text: string;
  /** The board entries that the text shows. */
  entries?: BoardEntry[];
  images?: Image[];
  /** Posted on the board, so that the user can see why the agent was sent to work. */
  handoff?: Handoff;
}

export interface AgentSpec<Context> extends Pick<Agent<Context>, "id" | "task" | "context"> {
  role: Role;
  model: SelectedModel;
  offered: readonly Tool<Context>[];
  brief(moment: { compacting: boolean }): Brief;
}

/** Runs an agent as a member of the team: with its role's tools, the board's news, and its messages. */
export async function runTeamAgent<Context>(
  context: RunContext,
  { job, signal }: JobContext,
  member: AgentSpec<Context>,
): Promise<Stop | undefined> {
  const { journal, models } = context;
  const { id, task, role, model, offered } = member;
  const opening = (moment: { compacting: boolean }): Opening => {
    const { system, text, entries = [], images, handoff } = member.brief(moment);
    const value = handoff && truncateMiddle(handoffAsText(handoff), LIMITS.boardValueCharacters);
    const events: EventBody[] = value ? [{ type: "board_written", key: `handoffs/${id}`, value, author: ENGINE }] : [];
    return { system, prompt: { ...withMessages(journal.state, id, text, entries), images }, events };
  };
  const waiter = { agent: id, key: job, signal, until: (holds: () => boolean) => until(journal, holds, signal) };
  const tools = [...selectTools(role, offered, hasHosts(context)), ...(await context.servers.toolsFor(role, waiter))];
  return runAgent({
    id,
    job,
    task,
    role: role.name,
    journal,
    signal,
    model,
    models,
    context: member.context,
    opening,
    tools,
    closingTool: offered.at(-1)?.name ?? "",
    news: () => newsFor(journal.state, id),
  });
}
