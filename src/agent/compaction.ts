import type { Turn } from "../run/conversation";
import { keepEnds } from "../text/truncate";
import type { Agent } from "./agent";
import { CHARACTERS_PER_TOKEN, type Conversation, type Thread } from "./conversation";
import { request } from "./request";
import instructions from "./summary.md";

/** Past this, each step costs more than a summary would, whatever the model could still take. */
const LONGEST_TOKENS = 300_000;
const TRANSCRIPT_TOKENS = 80_000;
const PART_CHARACTERS = 4_000;

export function isNearlyFull({ tokens, turns }: Conversation, contextTokens: number): boolean {
  // A conversation of a step or two would be no shorter for a summary.
  return turns.length > 5 && tokens > Math.min(contextTokens * 0.75, LONGEST_TOKENS);
}

function partsOf(turn: Turn): string[] {
  if (turn.role === "assistant")
    return [
      turn.text && `Agent: ${turn.text}`,
      ...turn.calls.map(({ name, input }) => `Call: ${name} ${JSON.stringify(input)}`),
    ];
  return [
    ...turn.results.map(({ text, failed }) => `${failed ? "Error" : "Result"}: ${text}`),
    ...turn.texts.map((text) => `Told: ${text}`),
  ];
}

/** The conversation in a few paragraphs. Where no model can write them, its last steps stand in. */
export async function summarise<Context>(agent: Agent<Context>, thread: Thread): Promise<string> {
  const model = await agent.models.pick({ role: "summary", tier: "cheap" });
  const parts = thread.talk.turns.flatMap(partsOf).filter(Boolean);
  const transcript = parts.map((part) => keepEnds(part, PART_CHARACTERS)).join("\n\n");
  const room = Math.min(TRANSCRIPT_TOKENS, model.model.contextTokens / 2) * CHARACTERS_PER_TOKEN;
  const outcome = await request(agent, thread, {
    ...{ model, role: "summary", aside: true, system: instructions, tools: [], maxOutputTokens: model.maxOutputTokens },
    turns: [{ role: "user", results: [], texts: [keepEnds(transcript, Math.floor(room))], images: [] }],
  });
  return ("reply" in outcome && outcome.reply.text.trim()) || transcript.slice(-PART_CHARACTERS);
}
