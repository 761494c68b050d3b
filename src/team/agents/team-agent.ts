import type { Agent, Opening } from "../../agent/agent";
import { runAgent } from "../../agent/loop";
import { newsFor, withMessages } from "../../board/news";
import { hasAnyServer } from "../../language/servers";
import type { SelectedModel } from "../../models/choose";
import { type Handoff, handoffAsText } from "../../roles/handoff";
import type { Role } from "../../roles/role";
import { until, type Waiter } from "../../run/journal";
import { LIMITS } from "../../run/limits";
import type { Image } from "../../run/schema/conversation";
import type { EventBody, ShownWork } from "../../run/schema/events";
import { ENGINE } from "../../run/schema/plan";
import type { Stop } from "../../run/schema/stops";
import { identifyAgent } from "../../run/state/queries";
import type { BoardEntry } from "../../run/state/state";
import { truncateMiddle } from "../../text/truncate";
import type { JobContext, RunContext } from "../context";
import { selectTools, type ToolSet } from "../tools/tool-lists";
import { hasHosts } from "./read-access";

interface Brief {
  system: string;
  text: string;
  /** The board entries that the text shows. */
  entries?: BoardEntry[];
  images?: Image[];
  shown?: ShownWork;
  /** Posted on the board, so that the user can see why the agent was sent to work. */
  handoff?: Handoff;
}

export interface AgentSpec<Context>
  extends Pick<Agent<Context>, "id" | "context" | "continuity" | "fork" | "toolsOfForks" | "afterCalls"> {
  role: Role;
  model: SelectedModel;
  tools: ToolSet<Context>;
  brief(moment: { compacting: boolean }): Brief;
}

export function postHandoff(agent: string, handoff: Handoff): EventBody {
  const value = truncateMiddle(handoffAsText(handoff), LIMITS.boardValueCharacters);
  return { type: "board_written", key: `handoffs/${agent}`, value, author: ENGINE };
}

/** Runs an agent as part of the team: with its role's tools, the board's news, and its messages. */
export async function runTeamAgent<Context>(
  context: RunContext,
  { key, signal }: JobContext,
  spec: AgentSpec<Context>,
): Promise<Stop | undefined> {
  const { journal, models, budget, servers, workspace, languages } = context;
  const { id, role } = spec;

  function opening(moment: { compacting: boolean }): Opening {
    const { system, text, entries = [], images, shown, handoff } = spec.brief(moment);
    const events = handoff ? [postHandoff(id, handoff)] : [];
    return { system, prompt: { ...withMessages(journal.state, id, text, entries), images, shown }, events };
  }

  const waiter: Waiter = { agent: id, key, signal, until: (holds) => until(journal, holds, signal) };
  const serverTools = await servers.toolsFor(role, waiter);
  const hasLanguageServer = journal.state.settings.sandbox && hasAnyServer(workspace, languages.env);
  return runAgent({
    id,
    identity: identifyAgent(journal.state, id),
    job: key,
    role: role.name,
    journal,
    budget,
    slot: context.agentSlots?.createSlot(),
    signal,
    model: spec.model,
    models,
    tools: [...selectTools(role, spec.tools, { hasHosts: hasHosts(context), hasLanguageServer }), ...serverTools],
    closingTools: spec.tools.closing.map(({ name }) => name),
    context: spec.context,
    opening,
    continuity: spec.continuity,
    fork: spec.fork,
    toolsOfForks: spec.toolsOfForks,
    afterCalls: spec.afterCalls,
    news: () => newsFor(journal.state, id),
  });
}
