import type Anthropic from "@anthropic-ai/sdk";
import { APIConnectionError, APIError, BaseAnthropic, type ClientOptions } from "@anthropic-ai/sdk";
import { Messages } from "@anthropic-ai/sdk/resources/messages/messages";
import { Models } from "@anthropic-ai/sdk/resources/models";
import { UserError } from "../../run/errors";
import type { Reply, Usage } from "../../run/schema/conversation";
import { CUT_OFF, classifyFailure, findCredentialsFailure, refusal, unfinished, unreachable } from "../failures";
import type { Failure, Listener, Model, ModelRequest, Outcome } from "../model";
import type { Endpoint, ListedModel, Service } from "../provider";
import { buildHeaders, parseInput, toInputObject } from "../wire";
import { API, buildMessagesBody } from "./request";

const MILLION_TOKEN_MODELS = /claude-[a-z]+-([5-9]|4-[6-9])/;
/** An error in the middle of a stream has no status. Any type that is not here is worth a retry. */
const STATUS_OF_TYPE = new Map([
  ["invalid_request_error", 400],
  ["authentication_error", 401],
  ["permission_error", 403],
  ["not_found_error", 404],
  ["request_too_large", 413],
  // Bedrock's own. It words a throttle like an overflow.
  ["validationException", 400],
  ["throttlingException", 429],
]);

type Streaming = Pick<Messages, "stream">;

export const QUIET_CLIENT = { maxRetries: 0, logLevel: "off", openTelemetry: false } as const;

/** The SDK's full client brings every other API too, which is most of its size and of its time to load. */
class Client extends BaseAnthropic {
  readonly messages = new Messages(this);
  readonly models = new Models(this);

  constructor({ address, key }: Service) {
    super({
      baseURL: address.replace(/\/v1$/, ""),
      apiKey: key ?? "",
      ...QUIET_CLIENT,
    });
    withoutCustomHeaders(this);
  }
}

/** The SDK fills these from ANTHROPIC_CUSTOM_HEADERS, which is meant for other programs and can replace the key. */
export function withoutCustomHeaders<Sdk extends BaseAnthropic>(client: Sdk): Sdk {
  const options = Reflect.get(client, "_options") as ClientOptions;
  options.defaultHeaders = undefined;
  return client;
}

export async function connect(endpoint: Endpoint): Promise<Model> {
  return createModel(new Client(endpoint).messages, endpoint);
}

/** The clouds' SDKs have the same messages, under their own addresses and credentials. */
export function createModel(messages: Streaming, endpoint: Endpoint): Model {
  const large = MILLION_TOKEN_MODELS.test(endpoint.model);
  let refusesEagerInput = false;

  /** Bedrock, and a gateway in front of it, may refuse a request that asks for a tool's input as it is written. */
  async function call(request: ModelRequest, listener: Listener): Promise<Outcome> {
    if (refusesEagerInput) {
      const tools = request.tools.map((tool) => ({ ...tool, streams: undefined }));
      return send(messages, endpoint, { ...request, tools }, listener);
    }
    const outcome = await send(messages, endpoint, request, listener);
    if ("reply" in outcome || !outcome.failure.message.includes("eager_input_streaming")) return outcome;
    refusesEagerInput = true;
    return call(request, listener);
  }

  return {
    id: endpoint.model,
    contextTokens: endpoint.contextTokens ?? (large ? 1_000_000 : 200_000),
    maxOutputTokens: large ? 128_000 : 64_000,
    call,
  };
}

export async function list(service: Service, signal?: AbortSignal): Promise<ListedModel[]> {
  const { data } = await new Client(service).models.list({ limit: 1000 }, { signal }).catch((error: unknown) => {
    signal?.throwIfAborted();
    throw new UserError(failureFrom(error, service).message);
  });
  if (data.length === 0) throw new UserError(`${service.label} lists no models at ${service.address}.`);
  return data.map((model) => ({ id: model.id, label: model.display_name }));
}

export function confirmModel(endpoint: Endpoint, signal: AbortSignal): Promise<boolean> {
  return new Client(endpoint).models.retrieve(endpoint.model, {}, { signal }).then(
    (model) => model.type === "model",
    () => false,
  );
}

async function send(
  messages: Streaming,
  endpoint: Endpoint,
  request: ModelRequest,
  listener: Listener,
): Promise<Outcome> {
  const { signal } = listener;
  const stream = messages.stream(buildMessagesBody(endpoint.model, request), {
    signal,
    headers: buildHeaders(request.tags),
  });
  let partial: Anthropic.Message | undefined;
  // The SDK closes half-written JSON, so a call that was cut short would look whole.
  const inputs: string[] = [];
  stream.on("streamEvent", (event, snapshot) => {
    partial = snapshot;
    if (event.type === "content_block_delta" && event.delta.type === "input_json_delta") {
      inputs[event.index] = (inputs[event.index] ?? "") + event.delta.partial_json;
      const block = snapshot.content[event.index];
      if (block?.type === "tool_use") listener.onInput?.(block.name, inputs[event.index] ?? "");
    }
    if (event.type === "message_start") listener.onStart(toUsage(snapshot));
  });
  stream.on("text", (text) => listener.onText("text", text));
  stream.on("thinking", (text) => listener.onText("thinking", text));
  try {
    return toOutcome(await stream.finalMessage(), inputs);
  } catch (error) {
    signal.throwIfAborted();
    return { failure: failureFrom(error, endpoint, stream.response), usage: partial && toUsage(partial) };
  }
}

function toOutcome(message: Anthropic.Message, inputs: string[]): Outcome {
  const usage = toUsage(message);
  switch (message.stop_reason) {
    case "end_turn":
    case "stop_sequence":
    case "tool_use":
    case "pause_turn":
      return { reply: toReply(message, inputs), usage };
    case "max_tokens":
      return { failure: CUT_OFF, usage };
    case "refusal":
      return { failure: refusal(message.stop_details?.category), usage };
    case "model_context_window_exceeded":
      return { failure: { kind: "overflow", message: "The model's context filled up during its reply." }, usage };
    default:
      return { failure: { kind: "malformed", message: `The model's reply ended in ${message.stop_reason}.` }, usage };
  }
}

function toReply({ content }: Anthropic.Message, inputs: string[]): Reply {
  const thinking = content
    .filter((block) => block.type === "thinking")
    .map((block) => block.thinking)
    .filter(Boolean)
    .join("\n\n");
  return {
    text: content
      .filter((block) => block.type === "text")
      .map((block) => block.text)
      .filter(Boolean)
      .join("\n\n"),
    ...(thinking && { thinking }),
    calls: content.flatMap((block, index) => {
      if (block.type !== "tool_use") return [];
      const json = inputs[index];
      return { id: block.id, name: block.name, input: json ? parseInput(json) : block.input };
    }),
    // The API takes no call back whose input is not an object.
    raw: {
      api: API,
      content: content.map((block) => (block.type === "tool_use" ? { ...block, input: toInputObject(block) } : block)),
    },
  };
}

function toUsage({ usage }: Anthropic.Message): Usage {
  return {
    input: usage.input_tokens ?? 0,
    output: usage.output_tokens ?? 0,
    cache_read: usage.cache_read_input_tokens ?? 0,
    cache_write: usage.cache_creation_input_tokens ?? 0,
  };
}

function failureFrom(error: unknown, service: Service, response?: Response | null): Failure {
  const signIn = error instanceof APIError && error.status ? undefined : findCredentialsFailure(error, service);
  if (signIn) return signIn;
  if (error instanceof APIConnectionError) return unreachable(error, service);
  if (error instanceof APIError) {
    const { headers, type, errorCode } = error;
    const status = error.status ?? STATUS_OF_TYPE.get(type ?? "");
    const message = error.apiMessage ?? error.message;
    // Asking again cannot help, but compaction does, since it starts a conversation with no thinking in it.
    if (message.includes("bound to a different conversation")) {
      return { kind: "overflow", message: "The model can no longer read its earlier thinking in this conversation." };
    }
    // A summary holds no images, so one tall screenshot, or many, need not end the task.
    if (/image.*dimensions? exceeds?/i.test(message))
      return { kind: "overflow", message: "An image in the conversation has more pixels than the model takes." };
    return classifyFailure({ status, headers, message, codes: [type, errorCode] }, service);
  }
  if (error instanceof Error && /JSON/.test(error.message)) {
    return { kind: "malformed", message: "The model's tool call was not valid JSON." };
  }
  return unfinished(response, service);
}
