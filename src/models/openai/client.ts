import OpenAI, { APIConnectionError, APIError } from "openai";
import { UserError } from "../../run/errors";
import type { Image, ToolResult, Usage } from "../../run/schema/conversation";
import { classifyFailure, notAnApi, unreachable } from "../failures";
import type { Failure } from "../model";
import type { ListedModel, Service } from "../provider";
import { NO_OUTPUT, textOr } from "../wire";

// What the Responses API and chat completions share.

const QUEUE_MS = 2 * 60 * 60_000;

/** Node's own `fetch` gives up on a response that has not begun in five minutes. */
async function fetchWithoutTimeout(url: string | URL | Request, init?: RequestInit): Promise<Response> {
  const { default: nodeFetch } = await import("node-fetch");
  return (nodeFetch as unknown as typeof fetch)(url, init);
}

export class Client extends OpenAI {
  /** `mayQueue` is for a local server, which answers one request at a time and sends nothing to those that wait. */
  constructor({ address, key, proxy }: Service, { mayQueue = false } = {}) {
    super({
      ...(mayQueue && !proxy && { fetch: fetchWithoutTimeout, timeout: QUEUE_MS }),
      baseURL: address,
      // The SDK wants a key even for a server that has none. The header is left out below.
      apiKey: key ?? "none",
      adminAPIKey: null,
      organization: null,
      project: null,
      maxRetries: 0,
      logLevel: "off",
    });
    // The SDK fills these from OPENAI_CUSTOM_HEADERS, which is meant for other programs, whatever the address.
    this._options.defaultHeaders = key ? undefined : { Authorization: null };
  }
}

export async function list(service: Service, signal?: AbortSignal): Promise<ListedModel[]> {
  const page = await new Client(service).models.list({ signal }).catch((error: unknown) => {
    signal?.throwIfAborted();
    throw new UserError(failureFrom(error, service).message);
  });
  if (page.data.length === 0) throw new UserError(`${service.label} lists no models at ${service.address}.`);
  return page.data.map(({ id }) => ({ id })).sort((a, b) => a.id.localeCompare(b.id));
}

export function failureFrom(error: unknown, service: Service): Failure {
  if (error instanceof SyntaxError) return notAnApi(service);
  if (error instanceof APIConnectionError || !(error instanceof APIError)) return unreachable(error, service);
  const { headers, type, code } = error;
  // OpenRouter and llama.cpp put the status in `code` when a stream has already begun.
  const status = error.status ?? (/^[45]\d\d$/.test(String(code)) ? Number(code) : undefined);
  const said = typeof error.error === "string" ? error.error : error.message.replace(/^\d{3} (?!status)/, "");
  // OpenRouter's own message says only that the provider behind it failed.
  const { raw }: { raw?: unknown } = Object(Object(error.error).metadata);
  const message = typeof raw === "string" ? `${said}: ${raw}` : said;
  return classifyFailure({ status, headers, message, codes: [type, code] }, service);
}

/** These APIs count cached tokens as part of the prompt. */
export function toUsage(
  prompt: number,
  output: number,
  cache?: { cached_tokens?: number | null; cache_write_tokens?: number | null } | null,
): Usage {
  const cache_read = cache?.cached_tokens ?? 0;
  const cache_write = cache?.cache_write_tokens ?? 0;
  return { input: Math.max(0, prompt - cache_read - cache_write), output, cache_read, cache_write };
}

/** These APIs have no flag for a call that failed. */
export function resultText({ text, failed }: ToolResult): string {
  return (failed ? "Error: " : "") + textOr(text, NO_OUTPUT);
}

export function dataUrl({ media_type, data }: Image): string {
  return `data:${media_type};base64,${data}`;
}
