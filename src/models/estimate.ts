import type { Reply, Turn, Usage } from "../run/schema/conversation";
import type { ModelRequest } from "./model";
import { listImages } from "./wire";

/** Fewer than is usual, so that a limit on tokens is reached early rather than late. */
const BYTES_PER_TOKEN = 3;
const TOKENS_PER_IMAGE = 1_500;

/** For a service that does not say what a request used. `counted` is what it had said before the reply ended. */
export function estimateUsage(request: ModelRequest, reply: Reply, counted?: Usage): Usage {
  const images = request.turns.flatMap(listImages);
  const replyBytes = countBytes([reply.thinking ?? "", ...collectTexts({ role: "assistant", ...reply })]);
  const output = Math.ceil(replyBytes / BYTES_PER_TOKEN);
  if (counted) return { ...counted, output: Math.max(counted.output, output), estimated: true };
  return {
    input: Math.ceil(promptBytes(request) / BYTES_PER_TOKEN) + images.length * TOKENS_PER_IMAGE,
    output,
    cache_read: 0,
    cache_write: 0,
    estimated: true,
  };
}

/** For a reply that was stopped after `text`. `counted` is what the service had said by then. */
export function stoppedUsage(request: ModelRequest, text: string, counted: Usage | undefined): Usage {
  return estimateUsage(request, { text, calls: [] }, counted);
}

/** The size of a request's text, without images and thinking. */
export function promptBytes({ system, tools, turns }: ModelRequest): number {
  return countBytes([system, JSON.stringify(tools), ...turns.flatMap(collectTexts)]);
}

function collectTexts(turn: Turn): string[] {
  return turn.role === "user"
    ? [...turn.texts, ...turn.results.map((result) => result.text)]
    : [turn.text, ...turn.calls.map((call) => JSON.stringify(call))];
}

function countBytes(texts: string[]): number {
  return texts.reduce((sum, text) => sum + Buffer.byteLength(text), 0);
}
