import type { Reply, ToolSpec, Turn, Usage } from "../run/schema/conversation";
import type { Effort } from "../run/schema/settings";

export interface ModelRequest {
  system: string;
  tools: ToolSpec[];
  /** Starts and ends with a user turn. */
  turns: Turn[];
  /** How many of the first turns other agents send too. The last of them is the model's. */
  sharedTurns?: number;
  maxOutputTokens: number;
  effort?: Effort;
  /** Sent as `X-Crewboard-*` headers, for gateways that attribute cost. */
  tags: { run: string; role: string; task?: string };
  /** How many replies this agent has had in this run, by which a replay finds the next. */
  step: number;
}

export interface Listener {
  signal: AbortSignal;
  /** The service has begun to answer, so the prompt is in its cache. Some say by now what the prompt used. */
  onStart(usage?: Usage): void;
  onText(kind: "text" | "thinking", text: string): void;
  /** The input of a call, as far as it has come. It is not valid JSON yet. */
  onInput?(tool: string, json: string): void;
}

/** Failures are classed by what must happen next. */
type FailureKind =
  /** Ask again, after a wait. */
  | "transient"
  /** The reply ran out of room: ask again with more. */
  | "cut_off"
  /** The reply cannot be used: ask again, a few times. */
  | "malformed"
  /** The conversation is too long: compact it. */
  | "overflow"
  /** The model declined. */
  | "refused"
  /** The service will never take this request. */
  | "bad_request"
  /** The key, the credit, the address or the model's name is wrong, so every agent's requests would fail. */
  | "account";

export interface Failure {
  kind: FailureKind;
  /** One sentence for the user. For `account` it also says what to change. */
  message: string;
  retryAfterMs?: number;
}

/** A failure has `usage` if it was paid for. */
export type Outcome = { reply: Reply; usage: Usage } | { failure: Failure; usage?: Usage };

export interface Model {
  readonly id: string;
  readonly contextTokens: number;
  /** The most that a request may ask for. */
  readonly maxOutputTokens: number;
  /** One try. A failure is a value: it rejects only when the signal aborts. */
  call(request: ModelRequest, listener: Listener): Promise<Outcome>;
}
