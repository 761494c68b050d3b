// The SDK's web build reads no variable and looks for no credentials, so only the key that it is given is sent.
import { GoogleGenAI, type Models } from "@google/genai/web";
import { UserError } from "../../run/errors";
import { estimateUsage } from "../estimate";
import { unfinished } from "../failures";
import type { Failure, Listener, Model, ModelRequest, Outcome } from "../model";
import type { Endpoint, ListedModel, Service } from "../provider";
import { buildHeaders } from "../wire";
import { failureFrom } from "./errors";
import { buildParameters, nameApi } from "./request";
import { addChunk, findFailure, type PartialReply, toReply } from "./stream";

/** A client for one request. It keeps the response, whose headers the SDK's errors leave out. */
class Client {
  readonly models: Models;
  response?: Response;

  constructor({ address, key = "" }: Service, signal?: AbortSignal, headers?: Record<string, string>) {
    const httpOptions = {
      baseUrl: address.replace(/\/v1beta$/, ""),
      headers,
      // Without a fetch of ours the SDK brings its own dispatcher, and it never takes its listener off a signal.
      fetch: async (url: string | URL | Request, init?: RequestInit): Promise<Response> => {
        this.response = await fetch(url, { ...init, signal });
        return this.response;
      },
    };
    this.models = new GoogleGenAI({ apiKey: key, httpOptions }).models;
  }
}

export async function connect(endpoint: Endpoint): Promise<Model> {
  if (!/^[\w/-]+(\.[\w/-]+)*$/.test(endpoint.model)) {
    throw new UserError(`"${endpoint.model}" is not the id of a ${endpoint.label} model, such as gemini-3.8-flash.`);
  }
  return {
    id: endpoint.model,
    contextTokens: endpoint.contextTokens ?? 1_000_000,
    maxOutputTokens: 64_000,
    call: (request, listener) => send(endpoint, request, listener),
  };
}

async function send(endpoint: Endpoint, request: ModelRequest, listener: Listener): Promise<Outcome> {
  const client = new Client(endpoint, listener.signal, buildHeaders(request.tags));
  const partial: PartialReply = { started: false, parts: [] };
  let failure: Failure | undefined;
  try {
    const chunks = await client.models.generateContentStream(buildParameters(endpoint.model, request));
    for await (const chunk of chunks) addChunk(partial, chunk, listener);
    failure = partial.finish || partial.blocked ? findFailure(partial) : unfinished(client.response, endpoint);
  } catch (error) {
    failure = failureFrom(error, endpoint, client.response);
  }
  listener.signal.throwIfAborted();
  if (failure && !partial.started) return { failure };
  const reply = toReply(partial, nameApi(endpoint.model));
  // Until the last chunk, the counts may be those of the prompt alone.
  const usage = partial.finish && partial.usage ? partial.usage : estimateUsage(request, reply, partial.usage);
  return failure ? { failure, usage } : { reply, usage };
}

export async function list(service: Service, signal?: AbortSignal): Promise<ListedModel[]> {
  const client = new Client(service, signal);
  const { page } = await client.models.list({ config: { pageSize: 1000 } }).catch((error: unknown) => {
    signal?.throwIfAborted();
    throw new UserError(failureFrom(error, service, client.response).message);
  });
  const models = page.filter((model) => model.supportedActions?.includes("generateContent"));
  if (models.length === 0) throw new UserError(`${service.label} lists no models at ${service.address}.`);
  return models.map(({ name = "", displayName }) => ({ id: name.replace(/^models\//, ""), label: displayName }));
}
