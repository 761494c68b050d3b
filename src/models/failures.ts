import { errorMessage } from "../run/errors";
import type { Failure } from "./model";
import type { Service } from "./provider";
import { isSecretKey } from "./service";

/** Where requests go, for a message. */
export function describeRoute({ label, address, proxy }: Service): string {
  if (!address) return label;
  return `${label} at ${address}${proxy ? ` through the proxy ${proxy}` : ""}`;
}

/** An error that a service sent, as a response or in the middle of a stream. */
export interface ServiceError {
  /** Absent in the middle of a stream. */
  status?: number;
  /** The error's type and code, in the service's own words. */
  codes: unknown[];
  message: string;
  headers?: Headers;
}

const TOO_LONG =
  /(prompt|input) is too long|context[ _](length|size|window|limit)|maximum context|input (length|token count)|too many (input )?tokens/i;
const NO_CREDIT =
  /spend_limit|insufficient_quota|billing_error|arrearage|credit balance|insufficient (balance|credits)|usage limits|credits are depleted|spending cap/i;
/** DashScope gives a minute's limit the code that others give to an empty account. */
const THROTTLED = /allocated quota exceeded|throttling|model-studio.*token-limit/i;
/** One request has more tokens than the account may send in a minute, so waiting cannot help. */
const OVER_THE_RATE = /request too large/i;
/** Gemini answers a wrong key with 400. */
const BAD_KEY = /API key (not valid|expired)|pass a valid API key/i;
const NO_CREDENTIALS = /(acquire|load|resolve|find).{0,30}credentials|no projectId/i;
const NO_CONNECTION = /\b(ENOTFOUND|EAI_AGAIN|ECONNRESET|ECONNREFUSED|ETIMEDOUT|ENETUNREACH)\b/;
const NO_MODEL =
  /model_not_found|not a valid model|model identifier is invalid|model not exist|invalid model|no models loaded/i;
const UNSUITABLE_MODEL = /data retention|does not support tools|--jinja/i;
const FILTERED = /content[ _]filter|content_policy|invalid_prompt|data_inspection_failed/i;
const BAD_TOOL_CALL = /tool_use_failed|(error parsing|failed to parse) (tool call|input)/i;

export const CUT_OFF: Failure = { kind: "cut_off", message: "The model's reply was cut off at its output limit." };

export function refusal(reason?: string | null): Failure {
  return { kind: "refused", message: `The model declined the request${reason ? ` (${shorten(reason)})` : ""}.` };
}

function proxyWantsLogin({ proxy = "on the way" }: Service): Failure {
  const advice = "write its address as http://user:password@host:port";
  return { kind: "account", message: `The proxy ${proxy} wants a login: ${advice}.` };
}

export function notAnApi({ label, address }: Service): Failure {
  return {
    kind: "account",
    message: `What answers at ${address} is not the streaming API of ${label}: check the address.`,
  };
}

/** For a response that was over, with no error, before the reply in it was. */
export function unfinished(response: Response | null | undefined, service: Service): Failure {
  if (/html|json/.test(response?.headers.get("content-type") ?? "")) return notAnApi(service);
  return { kind: "transient", message: `The reply from ${service.label} ended before it was complete.` };
}

/** Services agree on few status codes and on no wording, so both are read. */
export function classifyFailure(error: ServiceError, service: Service & { model?: string }): Failure {
  const { status } = error;
  const { label, address, key, keyAdvice, model } = service;
  const words = [...error.codes, error.message].join(" ");
  const detail = shorten(isSecretKey(key) ? error.message.replaceAll(key, "[key]") : error.message);
  const account = (message: string): Failure => ({ kind: "account", message });

  if (status === 401 || BAD_KEY.test(words))
    return account(`${label} ${key ? "refused the" : "wants an"} API key (${detail}). ${keyAdvice}`);
  if (status === 407) return proxyWantsLogin(service);
  if (status === 402 || (NO_CREDIT.test(words) && !(status === 429 && THROTTLED.test(words)))) {
    return account(`${label} will not spend more on this account (${detail}): add credit or raise its limit.`);
  }
  if (FILTERED.test(words)) return refusal(detail);
  if (status === 403) return account(`${label} denied access (${detail}): check what this key may use.`);
  if (status === 404 || status === 405 || NO_MODEL.test(words)) {
    const missing = model ? `no model "${model}"` : "no list of models";
    return account(`${label} has ${missing} at ${address} (${detail}): check the model's name and the address.`);
  }
  if (UNSUITABLE_MODEL.test(words)) return account(`${label} cannot use "${model}" (${detail}): choose another model.`);
  if (status === 413 || (status === 429 ? OVER_THE_RATE : TOO_LONG).test(words)) {
    return { kind: "overflow", message: `The conversation is too long for the model (${detail}).` };
  }
  if (BAD_TOOL_CALL.test(words))
    return { kind: "malformed", message: `The model's tool call was unreadable (${detail}).` };
  if (status === undefined || status >= 500 || [408, 409, 429].includes(status)) {
    const trouble = status === 429 ? "is limiting requests" : "is not available";
    return { kind: "transient", message: `${label} ${trouble} (${detail}).`, retryAfterMs: retryAfter(error.headers) };
  }
  return { kind: "bad_request", message: `${label} rejected the request (${detail}).` };
}

/** For a cloud's SDK that found nothing to sign in with. */
export function findCredentialsFailure(error: unknown, { label, keyAdvice }: Service): Failure | undefined {
  const messages: string[] = [];
  for (let cause = error; cause instanceof Error; cause = cause.cause) messages.push(cause.message);
  if (!messages.some((message) => NO_CREDENTIALS.test(message))) return undefined;
  // A token is renewed every hour, and the network may be down just then.
  if (messages.some((message) => NO_CONNECTION.test(message))) {
    return { kind: "transient", message: `Signing in to ${label} failed (${shorten(messages.join(" "))}).` };
  }
  const advice = `Sign in with your cloud's own tool. Or: ${keyAdvice}`;
  return {
    kind: "account",
    message: `There are no credentials for ${label} (${shorten(messages.join(" "))}). ${advice}`,
  };
}

/** For an error of the connection, whose innermost cause says the most. */
export function unreachable(error: unknown, service: Service): Failure {
  const route = describeRoute(service);
  let cause = error;
  while (cause instanceof Error && cause.cause) cause = cause.cause;
  const code = cause instanceof Error && "code" in cause ? String(cause.code) : "";
  const detail = shorten(errorMessage(cause) || code);
  if (/\(407\)/.test(detail)) return proxyWantsLogin(service);
  if (/CERT|SSL|TLS|UNABLE_TO_VERIFY/.test(code) || detail === "bad port") {
    const advice = "check the address, or name your own certificate authority in NODE_EXTRA_CA_CERTS";
    return { kind: "account", message: `Cannot connect to ${route} (${detail}): ${advice}.` };
  }
  const hint = /ECONNREFUSED|ENOTFOUND/.test(code) ? ": check the address, and that the service is running" : "";
  return { kind: "transient", message: `The connection to ${route} failed (${detail})${hint}.` };
}

function retryAfter(headers: Headers | undefined): number | undefined {
  const value = headers?.get("retry-after") ?? "";
  const readings = [
    Number.parseFloat(headers?.get("retry-after-ms") ?? ""),
    Number(value || Number.NaN) * 1000,
    Date.parse(value) - Date.now(),
  ];
  return readings.find((ms) => ms >= 0);
}

/** A proxy may answer with a whole web page. */
function shorten(text: string): string {
  const line = text.replace(/[\s\p{Cc}]+/gu, " ").trim();
  return line.length > 300 ? `${line.slice(0, 300)}…` : line.replace(/\.$/, "");
}
