import { randomUUID } from "node:crypto";
import type { Reply, Usage } from "../../run/schema/conversation";
import type { Listener } from "../model";
import { parseInput } from "../wire";
import { toUsage } from "./client";

// The SDK's own accumulator loses reasoning and fuses calls on servers other than OpenAI's, so chunks are joined here.

type Loose<Shape> = { [Key in keyof Shape]?: Shape[Key] | null };
type CallPiece = Loose<{
  index: number;
  id: string;
  function: Loose<{ name: string; arguments: string }>;
  extra_content: unknown;
}>;
type Detail = Record<string, unknown>;

/** A chunk as servers really send it: any field may be missing or null. */
export type Chunk = Loose<{
  choices: Loose<{
    finish_reason: string;
    delta: Loose<{
      content: string;
      refusal: string;
      reasoning: string;
      reasoning_content: string;
      reasoning_details: Detail[];
      tool_calls: CallPiece[];
    }>;
  }>[];
  usage: Loose<{
    prompt_tokens: number;
    completion_tokens: number;
    total_tokens: number;
    prompt_tokens_details: Loose<{ cached_tokens: number; cache_write_tokens: number }>;
    prompt_cache_hit_tokens: number;
    cost: number;
    is_byok: boolean;
    cost_details: Loose<{ upstream_inference_cost: number }>;
  }>;
}>;

/** The fields beyond the standard ones, which a server wants back as it gave them. */
export interface Extras {
  message: { reasoning?: string; reasoning_content?: string; reasoning_details?: Detail[] };
  calls: { extra_content?: unknown }[];
}

/** A reply so far. */
export interface PartialReply {
  started: boolean;
  text: string;
  refusal: string;
  reasoning: Extras["message"];
  calls: { index?: number | null; id: string; name: string; json: string; extra_content?: unknown }[];
  finish?: string;
  usage?: Usage;
}

export function createPartialReply(): PartialReply {
  return { started: false, text: "", refusal: "", reasoning: {}, calls: [] };
}

export function addChunk(partial: PartialReply, { choices, usage }: Chunk, listener: Listener): void {
  if (!partial.started) listener.onStart();
  partial.started = true;
  if (usage?.prompt_tokens) {
    const cache = { cached_tokens: usage.prompt_cache_hit_tokens, ...usage.prompt_tokens_details };
    // Some services bill thinking, but count it only in the total.
    const output = Math.max(usage.completion_tokens ?? 0, (usage.total_tokens ?? 0) - usage.prompt_tokens);
    partial.usage = toUsage(usage.prompt_tokens, output, cache);
    const billed = readBilledCost(usage);
    if (billed !== undefined) partial.usage.billed_usd = billed;
  }
  const { delta, finish_reason } = choices?.[0] ?? {};
  if (finish_reason) partial.finish = finish_reason;
  if (!delta) return;

  for (const field of ["reasoning", "reasoning_content"] as const) {
    if (delta[field]) partial.reasoning[field] = (partial.reasoning[field] ?? "") + delta[field];
  }
  const thought = delta.reasoning_content || delta.reasoning;
  if (thought) listener.onText("thinking", thought);
  if (delta.content) listener.onText("text", delta.content);
  partial.text += delta.content ?? "";
  partial.refusal += delta.refusal ?? "";
  for (const piece of delta.reasoning_details ?? []) addReasoningDetail(partial.reasoning, piece);
  for (const piece of delta.tool_calls ?? []) addCallPiece(partial.calls, piece);
  const call = delta.tool_calls && partial.calls.at(-1);
  if (call) listener.onInput?.(call.name, call.json);
}

/** With the user's own provider key, OpenRouter's `cost` is only its fee, and the provider bills the rest. */
function readBilledCost({ cost, is_byok, cost_details }: NonNullable<Chunk["usage"]>): number | undefined {
  const upstream = cost_details?.upstream_inference_cost;
  if (is_byok) return upstream ? upstream + (cost ?? 0) : undefined;
  if (cost === 0 && upstream) return upstream;
  return typeof cost === "number" ? cost : undefined;
}

/** Servers repeat an index, leave it out, or blank the id and the name, so no one field shows where a call begins. */
function addCallPiece(calls: PartialReply["calls"], { index, id, function: part, extra_content }: CallPiece): void {
  let call = calls.findLast((known) => (known.index ?? null) === (index ?? null));
  const namedAgain = part?.name && call?.name && call.json && typeof parseInput(call.json) !== "string";
  if (!call || (id && call.id ? id !== call.id : namedAgain)) {
    call = { index, id: "", name: "", json: "" };
    calls.push(call);
  }
  call.id ||= id ?? "";
  call.name ||= part?.name ?? "";
  call.json += part?.arguments ?? "";
  if (extra_content) call.extra_content = extra_content;
}

function addReasoningDetail(reasoning: Extras["message"], piece: Detail): void {
  reasoning.reasoning_details ??= [];
  const block = reasoning.reasoning_details.at(-1);
  if (!block || block.type !== piece.type || block.index !== piece.index || piece.data || block.signature) {
    reasoning.reasoning_details.push({ ...piece });
    return;
  }
  for (const [field, value] of Object.entries(piece)) {
    if (value) block[field] = field === "text" || field === "summary" ? `${block[field] ?? ""}${value}` : value;
  }
}

/** `usedIds` are those of the conversation's earlier calls. A call whose id is missing or taken gets a new one. */
export function toReply({ text, reasoning, calls }: PartialReply, api: string, usedIds: string[]): Reply {
  const taken = new Set(["", ...usedIds]);
  const thinking = reasoning.reasoning_content ?? reasoning.reasoning;
  const extras: Extras = { message: reasoning, calls: calls.map(({ extra_content }) => ({ extra_content })) };
  return {
    text,
    ...(thinking && { thinking }),
    calls: calls.map((call) => {
      const id = taken.has(call.id) ? `call_${randomUUID().slice(0, 8)}` : call.id;
      taken.add(id);
      return { id, name: call.name, input: parseInput(call.json) };
    }),
    raw: { api, content: extras },
  };
}
