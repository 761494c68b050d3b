import type { Turn } from "../run/schema/conversation";
import { truncateMiddle } from "../text/truncate";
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

const capped = (part: string): string => truncateMiddle(part, PART_CHARACTERS);

/** What was said stays whole, since it may be an earlier summary. The brief need not: it is given again. */
function describeTurn(turn: Turn, index: number): string[] {
  if (turn.role === "assistant")
    return [
      turn.text && `Agent: ${turn.text}`,
      ...turn.calls.map(({ name, input }) => capped(`Call: ${name} ${JSON.stringify(input)}`)),
    ];
  return [
    ...turn.results.map(({ text, failed }) => capped(`${failed ? "Error" : "Result"}: ${text}`)),
    ...turn.texts.map((text, at) => `Told: ${index === 0 && at === 0 ? capped(text) : text}`),
  ];
}

/** The conversation in a few paragraphs. Where no model can write them, its last steps stand in. */
export async function summarise<Context>(agent: Agent<Context>, thread: Thread): Promise<string> {
  const model = await agent.models.pick({ role: "summary", tier: "cheap" });
  const transcript = thread.conversation.turns.flatMap(describeTurn).filter(Boolean).join("\n\n");
  const room = Math.min(TRANSCRIPT_TOKENS, model.model.contextTokens / 2) * CHARACTERS_PER_TOKEN;
  const outcome = await request(agent, thread, {
    model,
    role: "summary",
    isSummary: true,
    system: instructions,
    tools: [],
    maxOutputTokens: model.maxOutputTokens,
    turns: [{ role: "user", results: [], texts: [truncateMiddle(transcript, Math.floor(room))], images: [] }],
  });
  return ("reply" in outcome && outcome.reply.text.trim()) || transcript.slice(-PART_CHARACTERS);
}
