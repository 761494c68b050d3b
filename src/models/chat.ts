import { countTokens, type Usage } from "../run/schema/conversation";
import type { Dialect } from "./chat-dialects";
import { buildChatBody } from "./chat-request";
import { absorb, type Chunk, type Draft, emptyDraft, toReply } from "./chat-stream";
import { estimatedUsage, promptBytes } from "./estimate";
import { CUT_OFF, classifyFailure, refusal, unfinished } from "./failures";
import type { Failure, Listener, Model, ModelRequest, Outcome } from "./model";
import { Client, failureFrom, list } from "./openai-client";
import type { Adapter, Endpoint } from "./provider";
import { buildHeaders, listImages } from "./wire";

/** No tokenizer packs ordinary text this tightly, so a server that counts fewer tokens has dropped some of it. */
const MOST_BYTES_PER_TOKEN = 8;
const ABOUT_IMAGES = /\b(image|vision|multi-?modal)/i;
/** These speak of the model, and not of one image's size or format. */
const BLIND = [
  /\b(image([ _](input|url))?|vision|multi-?modal( input)?)s? (is|are) (not|only) supported/i,
  /(not|n't|that) support (image(?!s? (format|type|size))|vision|multi-?modal)/i,
  /not an? (vision|multi-?modal)|unknown variant .image_url/i,
];

export function chatAdapter(dialect: Dialect): Adapter {
  return { list, connect: async (endpoint) => chatModel(endpoint, dialect) };
}

function chatModel(endpoint: Endpoint, dialect: Dialect): Model {
  const client = new Client(endpoint);
  const { model, address } = endpoint;
  const audience = { model, api: `chat ${address} ${model}`, dialect };
  let isBlind = false;

  async function stream(request: ModelRequest, listener: Listener, seesImages: boolean): Promise<Outcome> {
    const { signal } = listener;
    const draft = emptyDraft();
    let failure: Failure | undefined;
    try {
      const options = { signal, headers: buildHeaders(request.tags) };
      const { data, response } = await client.chat.completions
        .create(buildChatBody(request, { ...audience, seesImages }), options)
        .withResponse();
      for await (const chunk of data) absorb(draft, chunk as Chunk, listener);
      failure = draft.finish ? faultIn(draft, request, dialect, endpoint) : unfinished(response, endpoint);
    } catch (error) {
      failure = failureFrom(error, endpoint);
    }
    // An aborted stream just ends.
    signal.throwIfAborted();
    if (failure && !draft.started) return { failure };
    const usedIds = request.turns.flatMap((turn) => (turn.role === "assistant" ? turn.calls.map(({ id }) => id) : []));
    const reply = toReply(draft, audience.api, usedIds);
    const usage = draft.usage ?? estimatedUsage(request, reply);
    return failure ? { failure, usage } : { reply, usage };
  }

  async function call(request: ModelRequest, listener: Listener, seesImages = !isBlind): Promise<Outcome> {
    const withImages = seesImages && request.turns.some((turn) => listImages(turn).length > 0);
    const outcome = await stream(request, listener, seesImages);
    if ("reply" in outcome) return outcome;
    const { kind, message } = outcome.failure;
    // Nothing says beforehand whether a model can see, and one screenshot should not end its task.
    if (withImages && !outcome.usage && ABOUT_IMAGES.test(message.replaceAll(model, ""))) {
      isBlind ||= BLIND.some((wording) => wording.test(message));
      return call(request, listener, false);
    }
    if (kind !== "overflow" || !dialect.moreContext) return outcome;
    // With nothing to compact, the fault is in how the server was started, and every agent would meet it.
    const blamed = request.turns.length > 1 ? kind : "account";
    return { ...outcome, failure: { kind: blamed, message: `${message} ${dialect.moreContext}` } };
  }

  return { id: model, contextTokens: dialect.contextTokens, maxOutputTokens: dialect.maxOutputTokens, call };
}

/** Calls are known by their presence, since some servers end a reply that has them with `stop`. */
function faultIn(draft: Draft, request: ModelRequest, dialect: Dialect, endpoint: Endpoint): Failure | undefined {
  const { finish, usage } = draft;
  if (usage && dialect.truncates && promptTokens(usage) * MOST_BYTES_PER_TOKEN < promptBytes(request)) {
    return { kind: "overflow", message: `${endpoint.label} read only ${promptTokens(usage)} tokens of the prompt.` };
  }
  if (draft.refusal || finish === "content_filter") return refusal(draft.refusal || "filtered");
  if (finish === "length") {
    const roomWasLeft = usage && dialect.moreContext && usage.output < request.maxOutputTokens * 0.9;
    return roomWasLeft ? { kind: "overflow", message: "The model's context filled up during its reply." } : CUT_OFF;
  }
  if (finish === "error" || finish === "insufficient_system_resource") {
    return classifyFailure({ codes: [], message: `the reply ended in ${finish}` }, endpoint);
  }
  if (draft.calls.some((call) => !call.name)) {
    return { kind: "malformed", message: "The model called a tool without naming it." };
  }
  return undefined;
}

function promptTokens(usage: Usage): number {
  return countTokens(usage) - usage.output;
}
