import type { Agent, Opening } from "../agent/agent";
import { runAgent } from "../agent/loop";
import type { Tool } from "../agent/tool";
import { newsFor, withMessages } from "../board/news";
import type { Picked } from "../models/choose";
import { type Handoff, handoffAsText } from "../roles/handoff";
import type { Role } from "../roles/role";
import type { Image } from "../run/conversation";
import type { EventBody } from "../run/events";
import { until } from "../run/ledger";
import { LIMITS } from "../run/limits";
import { ENGINE } from "../run/plan";
import type { BoardEntry } from "../run/state";
import type { Stop } from "../run/stops";
import { keepEnds } from "../text/truncate";
import type { Crew, Shift } from "./crew";
import { hasHosts } from "./reach";
import { toolsOf } from "./toolbox";

interface Brief {
  system: string;
  text: string;
  /** The board entries that the text shows. */
  entries?: BoardEntry[];
  images?: Image[];
  /** Posted on the board, so that the user can see why the agent was sent to work. */
  handoff?: Handoff;
}

export interface Member<Context> extends Pick<Agent<Context>, "id" | "task" | "context"> {
  role: Role;
  model: Picked;
  offered: readonly Tool<Context>[];
  brief(moment: { compacting: boolean }): Brief;
}

/** Runs an agent as a member of the team: with its role's tools, the board's news, and its messages. */
export async function runMember<Context>(
  crew: Crew,
  { job, signal }: Shift,
  member: Member<Context>,
): Promise<Stop | undefined> {
  const { ledger, models } = crew;
  const { id, task, role, model, offered, context } = member;
  const opening = (moment: { compacting: boolean }): Opening => {
    const { system, text, entries = [], images, handoff } = member.brief(moment);
    const value = handoff && keepEnds(handoffAsText(handoff), LIMITS.boardValueCharacters);
    const events: EventBody[] = value ? [{ type: "board_written", key: `handoffs/${id}`, value, author: ENGINE }] : [];
    return { system, prompt: { ...withMessages(ledger.state, id, text, entries), images }, events };
  };
  const waiter = { agent: id, key: job, signal, until: (holds: () => boolean) => until(ledger, holds, signal) };
  const tools = [...toolsOf(role, offered, hasHosts(crew)), ...(await crew.servers.toolsFor(role, waiter))];
  return runAgent({
    ...{ id, job, task, role: role.name, ledger, signal, model, models, context, opening },
    tools,
    closingTool: offered.at(-1)?.name ?? "",
    news: () => newsFor(ledger.state, id),
  });
}
