import type { EventOf, RunEvent } from "../schema/events";
import { ensureAgent, markSeen } from "./fold-board";
import type { RunState } from "./state";

export type AgentEvent = Extract<
  RunEvent,
  { type: "conversation_started" | "prompted" | `model_${string}` | `call_${string}` }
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
  line.cost_usd = line.cost_usd === null || cost_usd === null ? null : line.cost_usd + cost_usd;
}

export function foldAgent(state: RunState, event: AgentEvent): void {
  const agent = ensureAgent(state, event.agent);
  switch (event.type) {
    case "conversation_started":
      Object.assign(agent, { role: event.role, job: event.job, doing: THINKING });
      break;
    case "prompted":
      agent.heard = [...new Set([...agent.heard, ...(event.heard ?? [])])];
      for (const seen of event.seen ?? []) markSeen(agent, seen);
      break;
    case "model_called":
      charge(state, event);
      agent.ms += event.ms;
      if (event.reply) Object.assign(agent, { model: event.model, replies: agent.replies + 1 });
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
      // A closing call's result follows the event that ended the agent's work.
      agent.doing &&= THINKING;
      for (const path of event.changed ?? []) if (!agent.touched.includes(path)) agent.touched.push(path);
      break;
  }
}
