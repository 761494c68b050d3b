import { errorMessage } from "../../run/errors";
import type { ProbeStep } from "../../run/schema/probes";

const ANSWER_MS = 60_000;

export interface Answer {
  status: number;
  body: string;
  /** Its body as data, if it is JSON. */
  json?: unknown;
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The first text or number under this key, however deep. */
export function findField(json: unknown, key: string): string | undefined {
  if (typeof json !== "object" || json === null) return undefined;
  const own: unknown = Object.hasOwn(json, key) ? Reflect.get(json, key) : undefined;
  if (typeof own === "string" || typeof own === "number") return String(own);
  return Object.values(json)
    .map((value) => findField(value, key))
    .find((found) => found !== undefined);
}

/** Sends a step's request with these cookies, and adds those that the answer sets. A redirect is an answer. */
export async function sendRequest(
  origin: string,
  { request = "", headers, body }: ProbeStep,
  cookies: Map<string, string>,
): Promise<Answer> {
  const [method, ...path] = request.split(" ");
  const sent = new Headers({ origin });
  if (cookies.size > 0) sent.set("cookie", [...cookies].map((pair) => pair.join("=")).join("; "));
  if (body !== undefined) {
    const isJson = /^\s*[{["]/.test(body);
    sent.set("content-type", isJson ? "application/json" : "application/x-www-form-urlencoded");
  }
  for (const [name, value] of Object.entries(headers ?? {})) sent.set(name, value);

  const signal = AbortSignal.timeout(ANSWER_MS);
  const response = await fetch(origin + path.join(" "), {
    method,
    headers: sent,
    body,
    redirect: "manual",
    signal,
  }).catch((error: Error) => {
    throw new Error(`${request} got no answer: ${errorMessage(error.cause ?? error)}`);
  });
  for (const line of response.headers.getSetCookie()) {
    const [, name, value = ""] = /^([^=]+)=([^;]*)/.exec(line) ?? [];
    if (name) cookies.set(name, value);
  }
  const text = await response.text();
  return { status: response.status, body: text, json: parseJson(text) };
}
