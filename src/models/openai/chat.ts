import { countTokens, type Usage } from "../../run/schema/conversation";
import { estimateUsage, promptBytes } from "../estimate";
import { CUT_OFF, classifyFailure, refusal, unfinished } from "../failures";
import type { Failure, Listener, Model, ModelRequest, Outcome } from "../model";
import type { Adapter, Endpoint } from "../provider";
import { buildHeaders, listImages } from "../wire";
import type { Dialect } from "./chat-dialects";
import { buildChatBody } from "./chat-request";
import { addChunk, type Chunk, createPartialReply, type PartialReply, toReply } from "./chat-stream";
import { Client, failureFrom, list } from "./client";
import { findContextFailure } from "./ollama";

/** No tokenizer packs ordinary text this tightly, so a server that counts fewer tokens has dropped some of it. */
const MAX_BYTES_PER_TOKEN = 8;
const EFFORT_UNSUPPORTED = /does not support thinking|reasoning.?effort|think value/i;
const ABOUT_IMAGES = /\b(image|vision|multi-?modal)/i;
/** Errors which say that the model takes no images at all, as opposed to one image's size or format. */
const IMAGES_UNSUPPORTED = [
  /\b(image([ _](input|url))?|vision|multi-?modal( input)?)s? (is|are) (not|only) supported/i,
  /(not|n't|that) support (image(?!s? (format|type|size))|vision|multi-?modal)/i,
  /not an? (vision|multi-?modal)|unknown variant .image_url/i,
];

export function chatAdapter(dialect: Dialect): Adapter {
  return { list, connect: async (endpoint) => chatModel(endpoint, dialect) };
}

function chatModel(endpoint: Endpoint, dialect: Dialect): Model {
  const client = new Client(endpoint, { mayQueue: dialect.contextAdvice !== undefined });
  const contextTokens = endpoint.contextTokens ?? dialect.contextTokens;
  const { model, address } = endpoint;
  const target = { model, api: `chat ${address} ${model}`, dialect };
  let refusesImages = false;
  let refusesEffort = false;
  let isContextKnown = !dialect.truncates;

  async function stream(request: ModelRequest, listener: Listener, seesImages: boolean): Promise<Outcome> {
    const { signal } = listener;
    const partial = createPartialReply();
    let failure: Failure | undefined;
    try {
      const options = { signal, headers: buildHeaders(request.tags) };
      const { data, response } = await client.chat.completions
        .create(
          buildChatBody(refusesEffort ? { ...request, effort: undefined } : request, { ...target, seesImages }),
          options,
        )
        .withResponse();
      for await (const chunk of data) addChunk(partial, chunk as Chunk, listener);
      failure = partial.finish ? findFailure(partial, request, dialect, endpoint) : unfinished(response, endpoint);
    } catch (error) {
      failure = failureFrom(error, endpoint);
    }
    // An aborted stream just ends.
    signal.throwIfAborted();
    if (failure && !partial.started) return { failure };
    const usedIds = request.turns.flatMap((turn) => (turn.role === "assistant" ? turn.calls.map(({ id }) => id) : []));
    const reply = toReply(partial, target.api, usedIds);
    const usage = partial.usage ?? estimateUsage(request, reply);
    return failure ? { failure, usage } : { reply, usage };
  }

  async function call(request: ModelRequest, listener: Listener, seesImages = !refusesImages): Promise<Outcome> {
    const contextFailure = isContextKnown
      ? undefined
      : await findContextFailure(endpoint, contextTokens, listener.signal);
    if (contextFailure) return { failure: contextFailure };
    const withEffort = request.effort !== undefined && !refusesEffort;
    const withImages = seesImages && request.turns.some((turn) => listImages(turn).length > 0);
    const outcome = await stream(request, listener, seesImages);
    // A server that was not yet running could not be asked.
    if (outcome.usage) isContextKnown = true;
    if ("reply" in outcome) return outcome;
    const { kind, message } = outcome.failure;
    if (withEffort && kind === "bad_request" && EFFORT_UNSUPPORTED.test(message)) {
      refusesEffort = true;
      return call(request, listener, seesImages);
    }
    // Nothing says beforehand whether a model takes images, and one screenshot should not end its task.
    if (withImages && !outcome.usage && ABOUT_IMAGES.test(message.replaceAll(model, ""))) {
      refusesImages ||= IMAGES_UNSUPPORTED.some((wording) => wording.test(message));
      return call(request, listener, false);
    }
    if (kind !== "overflow" || !dialect.contextAdvice) return outcome;
    // With nothing to compact, the server was started with too small a context, so every request would fail.
    const reportedKind = request.turns.length > 1 ? kind : "account";
    return { ...outcome, failure: { kind: reportedKind, message: `${message} ${dialect.contextAdvice}` } };
  }

  return { id: model, contextTokens, maxOutputTokens: dialect.maxOutputTokens, call };
}

/** Calls are known by their presence, since some servers end a reply that has them with `stop`. */
function findFailure(
  partial: PartialReply,
  request: ModelRequest,
  dialect: Dialect,
  endpoint: Endpoint,
): Failure | undefined {
  const { finish, usage } = partial;
  if (usage && dialect.truncates && promptTokens(usage) * MAX_BYTES_PER_TOKEN < promptBytes(request)) {
    return { kind: "overflow", message: `${endpoint.label} read only ${promptTokens(usage)} tokens of the prompt.` };
  }
  if (partial.refusal || finish === "content_filter") return refusal(partial.refusal || "filtered");
  if (finish === "length") {
    const roomWasLeft = usage && dialect.contextAdvice && usage.output < request.maxOutputTokens * 0.9;
    return roomWasLeft ? { kind: "overflow", message: "The model's context filled up during its reply." } : CUT_OFF;
  }
  if (finish === "error" || finish === "insufficient_system_resource") {
    return classifyFailure({ codes: [], message: `the reply ended in ${finish}` }, endpoint);
  }
  if (partial.calls.some((call) => !call.name)) {
    return { kind: "malformed", message: "The model called a tool without naming it." };
  }
  return undefined;
}

function promptTokens(usage: Usage): number {
  return countTokens(usage) - usage.output;
}
