import type { Responses } from "openai/resources/responses";
import type { Image, Reply, Turn } from "../../run/schema/conversation";
import type { ModelRequest } from "../model";
import { listTexts, NO_REPLY, textOr, toInputObject } from "../wire";
import { dataUrl, resultText } from "./client";

export const API = "openai-responses";

export function hasReasoning({ raw }: Reply): boolean {
  return raw?.api === API && (raw.content as Responses.ResponseInputItem[]).some(({ type }) => type === "reasoning");
}

export interface Capabilities {
  reasons: boolean;
  /** Only verified organisations may ask for a summary of the reasoning. */
  summarises: boolean;
}

export function buildResponsesBody(
  model: string,
  request: ModelRequest,
  capabilities: Capabilities,
): Responses.ResponseCreateParamsStreaming {
  const { system, tools, turns, effort, tags } = request;
  return {
    model,
    stream: true,
    // The journal is the only record, so reasoning comes encrypted and goes back with each request.
    store: false,
    instructions: system.toWellFormed() || undefined,
    input: turns.flatMap((turn) => (turn.role === "user" ? userItems(turn) : assistantItems(turn))),
    tools: tools.map(({ name, description, schema }) => ({
      type: "function",
      name,
      description,
      parameters: schema,
      strict: false,
    })),
    max_output_tokens: request.maxOutputTokens,
    prompt_cache_key: tags.run,
    ...(capabilities.reasons && {
      include: ["reasoning.encrypted_content"],
      reasoning: { effort, summary: capabilities.summarises ? "auto" : undefined },
    }),
  };
}

function userItems(turn: Turn & { role: "user" }): Responses.ResponseInputItem[] {
  const results = turn.results.map((result): Responses.ResponseInputItem => {
    const text = resultText(result);
    const output = result.images?.length ? [textPart(text), ...result.images.map(imagePart)] : text;
    return { type: "function_call_output", call_id: result.call, output };
  });
  const content = [...turn.images.map(imagePart), ...listTexts(turn).map(textPart)];
  return content.length > 0 ? [...results, { role: "user", content }] : results;
}

function assistantItems(reply: Reply): Responses.ResponseInputItem[] {
  const silent = !reply.text.trim() && reply.calls.length === 0;
  // Reasoning with nothing after it is refused.
  const items = reply.raw?.api === API && !silent ? (reply.raw.content as Responses.ResponseInputItem[]) : undefined;
  // Nothing is stored, so reasoning that did not come encrypted would not be found.
  if (items?.every((item) => item.type !== "reasoning" || item.encrypted_content)) return items;
  const calls = reply.calls.map(
    (call): Responses.ResponseInputItem => ({
      type: "function_call",
      call_id: call.id,
      name: call.name,
      arguments: JSON.stringify(toInputObject(call)),
    }),
  );
  const content = textOr(reply.text, silent ? NO_REPLY : "");
  return content ? [{ role: "assistant", content }, ...calls] : calls;
}

function textPart(text: string): Responses.ResponseInputText {
  return { type: "input_text", text };
}

function imagePart(image: Image): Responses.ResponseInputImage {
  return { type: "input_image", image_url: dataUrl(image), detail: "auto" };
}
