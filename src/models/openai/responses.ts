import { APIError } from "openai";
import type { Responses } from "openai/resources/responses";
import type { Reply } from "../../run/schema/conversation";
import { estimateUsage } from "../estimate";
import { CUT_OFF, classifyFailure, refusal, unfinished } from "../failures";
import type { Listener, Model, ModelRequest, Outcome } from "../model";
import type { Endpoint } from "../provider";
import { buildHeaders, parseInput } from "../wire";
import { Client, failureFrom, toUsage } from "./client";
import { API, buildResponsesBody, type Capabilities, hasReasoning } from "./responses-request";

export { list } from "./client";

/** The newest models take more, at twice the price. */
const CHEAP_TOKENS = 272_000;
const REASONING_MODELS = /^(gpt-([5-9]|\d\d\b)(?!.*chat)|o\d)/;

export async function connect(endpoint: Endpoint): Promise<Model> {
  const client = new Client(endpoint);
  const capabilities: Capabilities = { reasons: REASONING_MODELS.test(endpoint.model), summarises: true };

  async function call(request: ModelRequest, listener: Listener): Promise<Outcome> {
    const { signal } = listener;
    const body = buildResponsesBody(endpoint.model, request, capabilities);
    try {
      const options = { signal, headers: buildHeaders(request.tags) };
      const { data, response } = await client.responses.create(body, options).withResponse();
      const outcome = await read(data, endpoint, request, listener);
      // An aborted stream just ends.
      signal.throwIfAborted();
      // The name of a deployment on Azure need not tell its model.
      if (outcome && "reply" in outcome && hasReasoning(outcome.reply)) capabilities.reasons = true;
      return outcome ?? { failure: unfinished(response, endpoint) };
    } catch (error) {
      signal.throwIfAborted();
      if (body.reasoning?.summary && error instanceof APIError && error.param === "reasoning.summary") {
        capabilities.summarises = false;
        return call(request, listener);
      }
      return { failure: failureFrom(error, endpoint) };
    }
  }

  return {
    id: endpoint.model,
    contextTokens: Math.min(endpoint.contextTokens ?? (capabilities.reasons ? CHEAP_TOKENS : 128_000), CHEAP_TOKENS),
    maxOutputTokens: capabilities.reasons ? 100_000 : 16_384,
    call,
  };
}

export function confirmModel(endpoint: Endpoint, signal: AbortSignal): Promise<boolean> {
  return new Client(endpoint).models.retrieve(endpoint.model, { signal }).then(
    (model) => model.id === endpoint.model,
    () => false,
  );
}

async function read(
  events: AsyncIterable<Responses.ResponseStreamEvent>,
  endpoint: Endpoint,
  request: ModelRequest,
  listener: Listener,
): Promise<Outcome | undefined> {
  // Only these events are sure to carry the encrypted reasoning.
  const items: Responses.ResponseOutputItem[] = [];
  let outcome: Outcome | undefined;
  let started = false;
  let call = { name: "", json: "" };
  for await (const event of events) {
    // A response is announced, and may be turned away, before the prompt has been read, cached or charged for.
    if (!started && !/^(error|response\.(created|queued|in_progress|failed))$/.test(event.type)) {
      started = true;
      listener.onStart();
    }
    if (event.type === "response.output_text.delta") listener.onText("text", event.delta);
    else if (event.type === "response.reasoning_summary_text.delta") listener.onText("thinking", event.delta);
    else if (event.type === "response.output_item.added" && event.item.type === "function_call")
      call = { name: event.item.name, json: "" };
    else if (event.type === "response.function_call_arguments.delta") {
      call.json += event.delta;
      listener.onInput?.(call.name, call.json);
    } else if (event.type === "response.output_item.done") items.push(event.item);
    else if (event.type === "error")
      outcome = { failure: classifyFailure({ ...event, codes: [event.code] }, endpoint) };
    else if ("response" in event && (started || event.type === "response.failed"))
      outcome = toOutcome(event.response, items, endpoint, request);
  }
  return outcome;
}

function toOutcome(
  response: Responses.Response,
  items: Responses.ResponseOutputItem[],
  endpoint: Endpoint,
  request: ModelRequest,
): Outcome | undefined {
  const { status, error, usage: counts } = response;
  const billed = counts ? toUsage(counts.input_tokens, counts.output_tokens, counts.input_tokens_details) : undefined;
  if (error)
    return { failure: classifyFailure({ message: error.message, codes: [error.code] }, endpoint), usage: billed };
  if (status !== "completed" && status !== "incomplete") return undefined;

  const reply = toReply(items);
  const usage = billed ?? estimateUsage(request, reply);
  const declined = collectParts(items).find((part) => part.type === "refusal");
  if (declined) return { failure: refusal(declined.refusal), usage };
  if (status === "completed") return { reply, usage };
  return { failure: response.incomplete_details?.reason === "content_filter" ? refusal("filtered") : CUT_OFF, usage };
}

function collectParts(items: Responses.ResponseOutputItem[]): Responses.ResponseOutputMessage["content"] {
  return items.flatMap((item) => (item.type === "message" ? item.content : []));
}

function toReply(items: Responses.ResponseOutputItem[]): Reply {
  const summaries = items.flatMap((item) => (item.type === "reasoning" ? item.summary : []));
  const thinking = summaries.map((part) => part.text).join("\n\n");
  return {
    text: collectParts(items)
      .flatMap((part) => (part.type === "output_text" ? part.text : []))
      .join("\n\n"),
    ...(thinking && { thinking }),
    calls: items
      .filter((item) => item.type === "function_call")
      .map((item) => ({ id: item.call_id, name: item.name, input: parseInput(item.arguments) })),
    raw: { api: API, content: items },
  };
}
