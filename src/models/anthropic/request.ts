import type Anthropic from "@anthropic-ai/sdk";
import type { Image, Reply, ToolResult, Turn } from "../../run/schema/conversation";
import type { ModelRequest } from "../model";
import { listTexts, NO_OUTPUT, NO_REPLY, textOr, toInputObject } from "../wire";

export const API = "anthropic";

const CACHED = { cache_control: { type: "ephemeral" } } as const;
const BEFORE_ADAPTIVE_THINKING = /claude-(3|\w+-4(-[015])?([-@]\d{8}|$))/;

type UserBlock = Anthropic.TextBlockParam | Anthropic.ImageBlockParam | Anthropic.ToolResultBlockParam;

/**
 * One cache mark ends the system prompt, which follows the tools, so agents that share both share an entry. One ends
 * the turns that forks share. One ends the conversation, so that each step reads what the one before it wrote.
 */
export function buildMessagesBody(model: string, request: ModelRequest): Anthropic.MessageStreamParams {
  const { system, tools, turns, sharedTurns, effort } = request;
  // A request with no tools has no next step to read what it would pay to cache.
  const marked = tools.length > 0 ? turns.findLastIndex((turn) => turn.role === "user") : -1;
  const thinks = !BEFORE_ADAPTIVE_THINKING.test(model);
  return {
    model,
    max_tokens: request.maxOutputTokens,
    ...(system.trim() && { system: [{ type: "text", text: system.toWellFormed(), ...CACHED }] }),
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, schema, streams }) => ({
        name,
        description,
        input_schema: { ...schema, type: "object" },
        ...(streams && { eager_input_streaming: true }),
      })),
    }),
    messages: turns.map((turn, index) => {
      const blocks = turn.role === "user" ? userBlocks(turn) : assistantBlocks(turn);
      const isMarked = index === marked || index + 1 === sharedTurns;
      return { role: turn.role, content: isMarked ? markLast(blocks) : blocks };
    }),
    // What a model says between its calls comes as thinking, which is blank unless a summary is asked for.
    ...(thinks && { thinking: { type: "adaptive", display: "summarized" } }),
    ...(thinks && effort && { output_config: { effort } }),
  };
}

function markLast(blocks: Anthropic.ContentBlockParam[]): Anthropic.ContentBlockParam[] {
  return blocks.map((block, index) => (index === blocks.length - 1 ? { ...block, ...CACHED } : block));
}

function userBlocks(turn: Turn & { role: "user" }): UserBlock[] {
  // The API takes only text in a result that is an error, so its images follow the results.
  const images = [...turn.results.flatMap(({ failed, images = [] }) => (failed ? images : [])), ...turn.images];
  return [...turn.results.map(resultBlock), ...images.map(imageBlock), ...listTexts(turn).map(textBlock)];
}

function assistantBlocks(reply: Reply): Anthropic.ContentBlockParam[] {
  const given: Anthropic.ContentBlockParam[] =
    reply.raw?.api === API
      ? (reply.raw.content as Anthropic.ContentBlockParam[])
      : [
          textBlock(reply.text.toWellFormed()),
          ...reply.calls.map(
            (call) => ({ type: "tool_use", id: callId(call.id), name: call.name, input: toInputObject(call) }) as const,
          ),
        ];
  const blocks = given.filter((block) => block.type !== "text" || block.text.trim());
  const silent = blocks.every((block) => block.type === "thinking" || block.type === "redacted_thinking");
  return silent ? [...blocks, textBlock(NO_REPLY)] : blocks;
}

function resultBlock({ call, text, failed, images = [] }: ToolResult): Anthropic.ToolResultBlockParam {
  return {
    type: "tool_result",
    tool_use_id: callId(call),
    content: [textBlock(textOr(text, NO_OUTPUT)), ...(failed ? [] : images.map(imageBlock))],
    ...(failed && { is_error: true }),
  };
}

function textBlock(text: string): Anthropic.TextBlockParam {
  return { type: "text", text };
}

function imageBlock({ media_type, data }: Image): Anthropic.ImageBlockParam {
  return { type: "image", source: { type: "base64", media_type, data } };
}

/** A conversation that began on another provider may have ids that this API refuses. */
function callId(id: string): string {
  return id.replace(/[^\w-]/g, "_");
}
