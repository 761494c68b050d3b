import type { Stop } from "../run/schema/stops";
import type { Agent } from "./agent";
import { runCalls } from "./calls";
import { isNearlyFull, summarise } from "./compaction";
import { openThread, type Thread } from "./conversation";
import { adviceFor, stopFor } from "./guards";
import { request } from "./request";

const MISFIRES = 3;
const CUT_OFF =
  "Your last reply ran out of room and was dropped, with its calls. Do less in one reply, and write a long file in parts.";

function startConversation<Context>(agent: Agent<Context>, thread: Thread, summary?: string): void {
  const { id, job, role } = agent;
  const { system, prompt, events = [] } = agent.opening({ compacting: summary !== undefined });
  const tools = agent.tools.map((tool) => tool.spec());
  const soFar = `# Your work so far\nYour conversation grew too long and was replaced by these notes. Your files are as you left them.\n\n${summary}`;
  agent.signal.throwIfAborted();
  thread.record(
    { type: "conversation_started", agent: id, job, role, system, tools },
    { type: "prompted", agent: id, ...prompt },
    ...(summary ? [{ type: "prompted" as const, agent: id, text: soFar }] : events),
  );
}

/**
 * Runs an agent until a tool ends its work, or gives the reason why it cannot go on.
 * It throws when the run stops or pauses, and a later call with the same job goes on from there.
 */
export async function runAgent<Context>(agent: Agent<Context>): Promise<Stop | undefined> {
  const { id, role, journal, model } = agent;
  const thread = openThread(journal, id, agent.job);
  const { conversation } = thread;
  const compact = async (): Promise<void> => startConversation(agent, thread, await summarise(agent, thread));
  if (conversation.turns.length === 0) startConversation(agent, thread);

  let { maxOutputTokens } = model;
  let misfires = 0;
  while (!(await runCalls(agent, thread))) {
    const { settings } = journal.state;
    const stop = stopFor(conversation, settings);
    if (stop) return stop;
    if (isNearlyFull(conversation, model.model.contextTokens)) await compact();

    const advice = conversation.prompted ? undefined : adviceFor(conversation.steps, settings, agent.closingTool);
    for (const prompt of [agent.news(), advice && { text: advice }])
      if (prompt) thread.record({ type: "prompted", agent: id, ...prompt });

    const { system, tools, turns } = conversation;
    const outcome = await request(agent, thread, { model, role, system, tools, turns, maxOutputTokens });
    if ("reply" in outcome) {
      misfires = 0;
      continue;
    }
    const { kind, message } = outcome.failure;
    switch (kind) {
      case "refused":
      case "bad_request":
        return { name: kind, message };
      case "overflow":
        if (turns.length === 1)
          return { name: "bad_request", message: `The brief alone is too long for ${model.model.id}: ${message}` };
        await compact();
        break;
      case "cut_off":
        maxOutputTokens = Math.min(maxOutputTokens * 2, model.model.maxOutputTokens);
        if (misfires === 0) thread.record({ type: "prompted", agent: id, text: CUT_OFF });
        break;
      case "malformed":
        break;
    }
    if (++misfires > MISFIRES) return { name: "bad_reply", message };
  }
  return undefined;
}
