import type OpenAI from "openai";
import type { Reply, Turn } from "../../run/schema/conversation";
import type { ModelRequest } from "../model";
import { listImages, listTexts, NO_REPLY, textOr, toInputObject } from "../wire";
import type { Dialect } from "./chat-dialects";
import type { Extras } from "./chat-stream";
import { dataUrl, resultText } from "./client";

type Message = OpenAI.ChatCompletionMessageParam;

interface ChatTarget {
  model: string;
  /** Marks the replies that this service gave, whose extras no other may be sent. */
  api: string;
  dialect: Dialect;
  seesImages: boolean;
}

export function buildChatBody(request: ModelRequest, target: ChatTarget): OpenAI.ChatCompletionCreateParamsStreaming {
  const { system, tools, turns, effort } = request;
  const { model, dialect } = target;
  // OpenAI's reasoning models refuse the old name, which is the only one that most other servers know.
  const limit = /^(gpt-([5-9]|\d\d\b)|o\d)/.test(model) ? "max_completion_tokens" : "max_tokens";
  return {
    model,
    stream: true,
    stream_options: { include_usage: true },
    [limit]: request.maxOutputTokens,
    messages: [
      ...(system.trim() ? [{ role: "system", content: system.toWellFormed() } as const] : []),
      ...turns.flatMap((turn) => (turn.role === "user" ? userMessages(turn, target) : assistantMessage(turn, target))),
    ],
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, schema }) => ({
        type: "function",
        function: { name, description, parameters: schema },
      })),
    }),
    ...(dialect.fields?.(model, effort) ?? { reasoning_effort: effort }),
  };
}

function userMessages(turn: Turn & { role: "user" }, { seesImages }: ChatTarget): Message[] {
  const results = turn.results.map(
    (result): Message => ({ role: "tool", tool_call_id: result.call, content: resultText(result) }),
  );
  // A tool's message can hold only text, so its images go with the user's.
  const images = listImages(turn);
  const texts = listTexts(turn);
  if (images.length > 0 && seesImages) {
    const content = [
      ...images.map((image) => ({ type: "image_url", image_url: { url: dataUrl(image) } }) as const),
      ...texts.map((text) => ({ type: "text", text }) as const),
    ];
    return [...results, { role: "user", content }];
  }
  if (images.length > 0) texts.push("(An image was left out here, because the service would not take it.)");
  // Many chat templates take only a plain string.
  return texts.length > 0 ? [...results, { role: "user", content: texts.join("\n\n") }] : results;
}

function assistantMessage(reply: Reply, { api, dialect }: ChatTarget): Message {
  const extras = reply.raw?.api === api ? (reply.raw.content as Extras) : undefined;
  return {
    role: "assistant",
    content: textOr(reply.text, reply.calls.length > 0 ? "" : NO_REPLY),
    ...(dialect.requiresReasoning && { reasoning_content: "" }),
    ...extras?.message,
    ...(reply.calls.length > 0 && {
      tool_calls: reply.calls.map((call, index) => ({
        id: call.id,
        type: "function",
        function: { name: call.name, arguments: JSON.stringify(toInputObject(call)) },
        ...extras?.calls[index],
      })),
    }),
  };
}
