import type { EventBody } from "../run/schema/events";
import { findAgent } from "../run/state/queries";
import type { Agent } from "./agent";
import { type Conversation, closeOpenCalls, openThread, type Thread } from "./conversation";

// How an agent's conversation starts, or goes on, when a job begins.

/** `summary` is given for a compaction. */
export function startConversation<Context>(agent: Agent<Context>, thread: Thread, summary?: string): void {
  const { id, identity, job, role } = agent;
  const { system, prompt, events = [] } = agent.opening({ compacting: summary !== undefined });
  const tools = [...agent.tools.map((tool) => tool.spec()), ...(agent.toolsOfForks ?? [])];
  const soFar = `# Your work so far\nYour conversation grew too long and was replaced by these notes. Your files are as you left them.\n\n${summary}`;
  const rest: EventBody[] = summary ? [{ type: "prompted", agent: id, text: soFar }] : events;
  agent.signal.throwIfAborted();
  thread.record(
    { type: "conversation_started", agent: id, identity, job, role, system, tools },
    { type: "prompted", agent: id, ...prompt },
    ...rest,
  );
}

/** A conversation's tools are fixed, since its thinking blocks and its cache are bound to them. */
function canContinue<Context>(agent: Agent<Context>, { turns, tools }: Conversation): boolean {
  return turns.length > 0 && agent.tools.every(({ name }) => tools.some((listed) => listed.name === name));
}

/** False if there is no other agent's conversation that this one can go on from. */
function forkConversation<Context>(agent: Agent<Context>, thread: Thread): boolean {
  const { id, identity, job, role, fork } = agent;
  if (!fork || !canContinue(agent, fork.conversation)) return false;
  const { system, tools, turns: history, tokens: history_tokens } = fork.conversation;
  const inherited = { system, tools, history, history_tokens, forked: true };
  agent.signal.throwIfAborted();
  thread.record(
    { type: "conversation_started", agent: id, identity, job, role, ...inherited },
    { type: "prompted", agent: id, ...fork.prompt() },
  );
  return true;
}

/** False if there is no conversation that can go on. */
function continueConversation<Context>(agent: Agent<Context>, thread: Thread): boolean {
  const { id, identity, job, role, continuity } = agent;
  const newTurn = thread.conversation.turns.length === 0;
  const conversation = newTurn ? continuity?.readLastTurn?.() : thread.conversation;
  if (!continuity || !conversation || !canContinue(agent, conversation)) return false;

  const { prompt, events = [] } = continuity.prompt(conversation, { newTurn });
  const told: EventBody[] = [{ type: "prompted", agent: id, ...prompt }, ...events];
  agent.signal.throwIfAborted();
  if (!newTurn) {
    thread.record({ type: "conversation_continued", agent: id, identity, job }, ...told);
    return true;
  }
  closeOpenCalls(conversation);
  const { system, tools, turns: history, tokens: history_tokens } = conversation;
  thread.record(
    { type: "conversation_started", agent: id, identity, job, role, system, tools, history, history_tokens },
    ...told,
  );
  return true;
}

/** The thread of the agent's job: where the journal left it, or else newly opened. */
export function openJobThread<Context>(agent: Agent<Context>): Thread {
  const { id, job, journal, continuity } = agent;
  const lastJob = findAgent(journal.state, id)?.job;
  const hasPast = lastJob === job || (lastJob !== undefined && continuity !== undefined);
  const thread = openThread(journal, id, hasPast ? journal.events() : []);
  if (lastJob === job) return thread;
  const continued = continueConversation(agent, thread) || forkConversation(agent, thread);
  if (!continued) startConversation(agent, thread);
  return thread;
}
