import { PLANNER } from "../schema/agents";
import type { EventOf, RunEvent } from "../schema/events";
import { ensureAgent, markSeen } from "./fold-board";
import { identifyAgent } from "./queries";
import type { AgentState, RunState } from "./state";

export type AgentEvent = Extract<
  RunEvent,
  { type: `conversation_${string}` | "prompted" | `model_${string}` | `call_${string}` }
>;

const THINKING = "Thinking";

function charge(state: RunState, { agent, role, model, usage, cost_usd }: EventOf<"model_called">): void {
  const line = state.spend.find((spend) => spend.agent === agent && spend.role === role && spend.model === model);
  if (!line) {
    state.spend.push({ agent, role, model, calls: 1, usage: { ...usage }, cost_usd });
    return;
  }
  line.calls++;
  for (const kind of ["input", "output", "cache_read", "cache_write"] as const) line.usage[kind] += usage[kind];
  line.usage.estimated ||= usage.estimated;
  if (usage.replayed_usd) line.usage.replayed_usd = (line.usage.replayed_usd ?? 0) + usage.replayed_usd;
  line.cost_usd = line.cost_usd === null || cost_usd === null ? null : line.cost_usd + cost_usd;
}

function startJob(
  state: RunState,
  agent: AgentState,
  event: EventOf<"conversation_started" | "conversation_continued">,
): void {
  agent.identity = event.identity ?? identifyAgent(state, agent.id);
  agent.job = event.job;
  agent.doing = THINKING;
  if (agent.identity.kind === PLANNER) state.changedFiles = [];
}

function countReply(state: RunState, agent: AgentState, model: string): void {
  agent.model = model;
  agent.replies++;
  for (const index of agent.heard) {
    const readBy = state.messages[index]?.readBy;
    if (readBy && !readBy.includes(agent.id)) readBy.push(agent.id);
  }
}

export function foldAgent(state: RunState, event: AgentEvent): void {
  const agent = ensureAgent(state, event.agent);
  switch (event.type) {
    case "conversation_started":
      agent.role = event.role;
      startJob(state, agent, event);
      break;
    case "conversation_continued":
      startJob(state, agent, event);
      break;
    case "prompted":
      agent.heard = [...new Set([...agent.heard, ...(event.heard ?? [])])];
      for (const seen of event.seen ?? []) markSeen(agent, seen);
      if (event.shown) state.shownToReviewer = event.shown;
      if (event.shown?.lacks_evidence) state.lastingReview = agent.job;
      break;
    case "model_called":
      charge(state, event);
      agent.ms += event.ms;
      if (event.reply) countReply(state, agent, event.model);
      break;
    case "model_retrying":
      agent.doing = `Trying again in ${Math.ceil(event.wait_ms / 1000)} s: ${event.reason}`;
      break;
    case "call_started":
      agent.doing = event.label;
      break;
    case "call_marked":
      break;
    case "call_finished":
      agent.ms += event.ms;
      agent.acted = true;
      if (agent.identity.kind === PLANNER && state.planner.awake && event.changed?.length)
        state.planner.hasEdits = true;
      // A closing call's result follows the event that ended the agent's work.
      agent.doing &&= THINKING;
      for (const path of event.changed ?? []) if (!agent.touched.includes(path)) agent.touched.push(path);
      break;
  }
}
