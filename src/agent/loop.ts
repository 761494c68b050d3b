import type { Stop } from "../run/schema/stops";
import type { Agent } from "./agent";
import { runCalls } from "./calls";
import { isNearlyFull, summarise } from "./compaction";
import { adviceFor, stopFor } from "./guards";
import { openJobThread, startConversation } from "./opening";
import { request } from "./request";

const MOST_BAD_REPLIES = 3;
const CUT_OFF =
  "Your last reply ran out of room and was dropped, with its calls. Do less in one reply, and write a long file in parts.";

async function runSteps<Context>(agent: Agent<Context>): Promise<Stop | undefined> {
  const { id, role, journal, model } = agent;
  const thread = openJobThread(agent);
  const { conversation } = thread;
  const compact = async (): Promise<void> => startConversation(agent, thread, await summarise(agent, thread));

  let { maxOutputTokens } = model;
  let badReplies = 0;
  for (;;) {
    // Giving the slot back at each step lets other conversations have their turn.
    agent.slot?.release();
    await agent.slot?.acquire(agent.signal);
    const { ended, changed } = await runCalls(agent, thread);
    if (ended) return undefined;
    const { settings } = journal.state;
    const stop = stopFor(conversation, settings);
    if (stop) return stop;
    if (isNearlyFull(conversation, model.model.contextTokens)) await compact();

    const advice = conversation.prompted
      ? undefined
      : adviceFor(conversation.steps, settings, agent.closingTools.join(" or "));
    const effects = await agent.afterCalls?.(changed);
    if (effects) thread.record({ type: "prompted", agent: id, ...effects });
    const news = agent.news();
    if (news) thread.record({ type: "prompted", agent: id, ...news });
    if (advice) thread.record({ type: "prompted", agent: id, text: advice });

    const { system, tools, turns, sharedTurns } = conversation;
    const outcome = await request(agent, thread, { model, role, system, tools, turns, sharedTurns, maxOutputTokens });
    if ("reply" in outcome) {
      badReplies = 0;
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
        if (badReplies === 0) thread.record({ type: "prompted", agent: id, text: CUT_OFF });
        break;
      case "malformed":
        break;
    }
    badReplies++;
    if (badReplies > MOST_BAD_REPLIES) return { name: "bad_reply", message };
  }
}

/**
 * Runs an agent until a tool ends its work, or gives the reason why it cannot go on.
 * It throws when the run stops or pauses, and a later call with the same job goes on from there.
 */
export function runAgent<Context>(agent: Agent<Context>): Promise<Stop | undefined> {
  return runSteps(agent).finally(() => agent.slot?.release());
}
