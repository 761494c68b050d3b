import { randomUUID } from "node:crypto";
import type { GenerateContentResponse, GenerateContentResponseUsageMetadata, Part } from "@google/genai/web";
import type { Reply, Usage } from "../../run/schema/conversation";
import { CUT_OFF, refusal } from "../failures";
import type { Failure, Listener } from "../model";

const FILTERS = /SAFETY|RECITATION|LANGUAGE|BLOCKLIST|PROHIBITED_CONTENT|SPII/;

/** A reply so far. */
export interface PartialReply {
  started: boolean;
  parts: Part[];
  /** Why the reply ended. */
  finish?: string;
  /** Why the prompt got no reply at all. */
  blocked?: string;
  usage?: Usage;
}

export function addChunk(partial: PartialReply, chunk: GenerateContentResponse, listener: Listener): void {
  if (chunk.usageMetadata?.promptTokenCount) partial.usage = toUsage(chunk.usageMetadata);
  if (!partial.started) listener.onStart(partial.usage);
  partial.started = true;
  const { content, finishReason } = chunk.candidates?.[0] ?? {};
  partial.finish ??= finishReason;
  partial.blocked ??= chunk.promptFeedback?.blockReason;
  for (const part of content?.parts ?? []) {
    if (part.text) listener.onText(part.thought ? "thinking" : "text", part.text);
    if (part.functionCall?.name)
      listener.onInput?.(part.functionCall.name, JSON.stringify(part.functionCall.args ?? {}));
    addPart(partial.parts, part);
  }
}

/** Pieces of text are joined. A part with a signature must go back as it came, even if its text is empty. */
function addPart(parts: Part[], part: Part): void {
  const last = parts.at(-1);
  if (!isUnsignedText(part)) parts.push(part);
  else if (last && isUnsignedText(last) && Boolean(last.thought) === Boolean(part.thought)) last.text += part.text;
  else if (part.text) parts.push({ ...part });
}

function isUnsignedText(part: Part): part is Part & { text: string } {
  return part.text !== undefined && !part.thoughtSignature;
}

/** The prompt's count includes what was cached. Thinking is counted apart, and billed as output. */
function toUsage(counts: GenerateContentResponseUsageMetadata): Usage {
  const {
    promptTokenCount = 0,
    cachedContentTokenCount = 0,
    candidatesTokenCount = 0,
    thoughtsTokenCount = 0,
  } = counts;
  return {
    input: Math.max(0, promptTokenCount - cachedContentTokenCount),
    output: candidatesTokenCount + thoughtsTokenCount,
    cache_read: cachedContentTokenCount,
    cache_write: 0,
  };
}

/** For a reply that has ended. */
export function findFailure({ finish = "", blocked }: PartialReply): Failure | undefined {
  if (blocked || FILTERS.test(finish)) return refusal(blocked ?? finish);
  if (finish === "MAX_TOKENS" || finish === "CONTINUATION") return CUT_OFF;
  return finish === "STOP" ? undefined : { kind: "malformed", message: `The model's reply ended in ${finish}.` };
}

/** Only newer models give a call an id, so every call gets one of ours. The service's own stays in `raw`. */
export function toReply({ parts }: PartialReply, api: string): Reply {
  const join = (some: Part[]): string => some.map((part) => part.text ?? "").join("");
  const thinking = join(parts.filter((part) => part.thought));
  return {
    text: join(parts.filter((part) => !part.thought)),
    ...(thinking && { thinking }),
    calls: parts
      .flatMap((part) => part.functionCall ?? [])
      .map(({ name = "", args = {} }) => ({ id: `call_${randomUUID().slice(0, 8)}`, name, input: args })),
    raw: { api, content: parts },
  };
}
