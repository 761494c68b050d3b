import { randomUUID } from "node:crypto";
import type {
  AgentContext,
  ClientCapabilities,
  PermissionOptionKind,
  RequestPermissionRequest,
  SessionUpdate,
  ToolCall,
} from "@agentclientprotocol/sdk";

export interface Option {
  name: string;
  kind: PermissionOptionKind;
}

export type Subject = Pick<ToolCall, "title" | "kind" | "content">;

export function asText(text: string): { type: "text"; text: string } {
  return { type: "text", text };
}

/** The editor, as one session talks to it. A request gives undefined when the user dismisses it. */
export class Editor {
  constructor(
    private readonly client: AgentContext,
    private readonly capabilities: ClientCapabilities,
    readonly sessionId: string,
  ) {}

  get hasForms(): boolean {
    return Boolean(this.capabilities.elicitation?.form);
  }

  update(update: SessionUpdate): void {
    // It fails only when the editor has gone, which ends the session anyway.
    this.client.notify("session/update", { sessionId: this.sessionId, update }).catch(() => {});
  }

  write(text: string): void {
    this.update({ sessionUpdate: "agent_message_chunk", content: asText(text) });
  }

  say(paragraph: string): void {
    if (paragraph.trim()) this.write(`${paragraph.trim()}\n\n`);
  }

  /** Gives the name of the option that the user chose. */
  async choose(subject: Subject, options: readonly Option[], signal: AbortSignal): Promise<string | undefined> {
    const toolCall: ToolCall = { ...subject, toolCallId: randomUUID(), status: "pending" };
    this.update({ sessionUpdate: "tool_call", ...toolCall });
    const numbered = options.map((option, index) => ({ ...option, optionId: `${index}` }));
    const params: RequestPermissionRequest = { sessionId: this.sessionId, toolCall, options: numbered };
    const asking = this.client.request("session/request_permission", params);
    const outcome = (await unlessAborted(asking, signal))?.outcome;
    const chosen = outcome?.outcome === "selected" ? options[Number(outcome.optionId)] : undefined;
    const status = chosen?.kind.startsWith("allow") ? "completed" : "failed";
    this.update({ sessionUpdate: "tool_call_update", toolCallId: toolCall.toolCallId, status });
    return chosen?.name;
  }

  async askForText(message: string, signal: AbortSignal): Promise<string | undefined> {
    const asking = this.client.request("elicitation/create", {
      sessionId: this.sessionId,
      mode: "form",
      message,
      requestedSchema: { type: "object", properties: { answer: { type: "string" } }, required: ["answer"] },
    });
    const reply = await unlessAborted(asking, signal);
    const { answer }: { answer?: unknown } = Object(reply?.action === "accept" ? reply.content : undefined);
    return typeof answer === "string" && answer.trim() ? answer : undefined;
  }
}

/** An editor may never answer a request that has lost its point. */
function unlessAborted<Result>(request: Promise<Result>, signal: AbortSignal): Promise<Result | undefined> {
  return new Promise((resolve, reject) => {
    if (signal.aborted) resolve(undefined);
    signal.addEventListener("abort", () => resolve(undefined), { once: true });
    request.then(resolve, reject);
  });
}
