import * as vscode from "vscode";
import type { Failure, Listener, Model, ModelRequest, Outcome } from "../../engine/models";
import { CUT_OFF, estimateUsage, listTexts, NO_OUTPUT, NO_REPLY, textOr, toInputObject } from "../../engine/models";
import { errorMessage } from "../../run/errors";
import type { Image, Reply, Turn } from "../../run/schema/conversation";

const { LanguageModelChatMessage: Message, LanguageModelTextPart: Text } = vscode;

/** A message takes an image wherever it takes text. */
interface ImageParts {
  image(data: Uint8Array, type: string): vscode.LanguageModelTextPart;
}

/** The API neither states a limit nor takes one, so this only sizes the room that is kept for a reply. */
const OUTPUT_TOKENS = 16_000;
const JUSTIFICATION = "Crewboard's agents plan, build and review the feature that you asked for.";
const OVERFLOW = /token limit|too long|too many tokens|context.(length|window)/i;

/** Images came with VS Code 1.106, and Cursor is older. */
const { LanguageModelDataPart: Data }: { LanguageModelDataPart?: ImageParts } = Object(vscode);

function picture({ data, media_type }: Image): vscode.LanguageModelTextPart {
  return Data?.image(Buffer.from(data, "base64"), media_type) ?? new Text("(This editor cannot pass on an image.)");
}

function asMessages(turn: Turn): vscode.LanguageModelChatMessage[] {
  if (turn.role === "assistant") {
    const calls = turn.calls.map(
      (call) => new vscode.LanguageModelToolCallPart(call.id, call.name, toInputObject(call)),
    );
    const text = textOr(turn.text, calls.length > 0 ? "" : NO_REPLY);
    return [Message.Assistant([...(text ? [new Text(text)] : []), ...calls])];
  }
  // A result has no flag for failure, and a message that holds results should hold nothing else.
  const results = turn.results.map(({ call, text, failed }) => {
    const said = new Text(`${failed ? "Error: " : ""}${textOr(text, NO_OUTPUT)}`);
    return new vscode.LanguageModelToolResultPart(call, [said]);
  });
  const images = [...turn.results.flatMap((result) => result.images ?? []), ...turn.images];
  const news = [...listTexts(turn).map((text) => new Text(text)), ...images.map(picture)];
  return [results, news].filter((parts) => parts.length > 0).map((parts) => Message.User(parts));
}

function toFailure(error: unknown, name: string): Failure {
  const code = error instanceof vscode.LanguageModelError ? error.code : undefined;
  const account = (message: string): Failure => ({ kind: "account", message });
  if (code === "NoPermissions")
    return account(`Crewboard may not use ${name}: allow it in the editor's Accounts menu.`);
  if (code === "Blocked") return account(`${name} is blocked, probably by its quota: wait, or choose another model.`);
  if (code === "NotFound") return account(`The editor no longer has ${name}: choose another model.`);
  if (error instanceof Error && error.name === "ChatQuotaExceeded")
    return account(`Your allowance for ${name} is used up: wait, or choose another model.`);
  const message = `${name} failed: ${errorMessage(error)}`;
  if (/response too long/i.test(message)) return CUT_OFF;
  if (/invalid json for tool call|contained no choices/i.test(message)) return { kind: "malformed", message };
  if (OVERFLOW.test(message)) return { kind: "overflow", message };
  if (/request failed: 400\b/i.test(message)) return { kind: "bad_request", message };
  return { kind: /filtered|off.?topic/i.test(message) ? "refused" : "transient", message };
}

async function ask(
  chat: vscode.LanguageModelChat,
  request: ModelRequest,
  listener: Listener,
  token: vscode.CancellationToken,
): Promise<Outcome> {
  // The API has no system role.
  const instructions = request.system ? [Message.User(request.system)] : [];
  const tools = request.tools.map(({ name, description, schema }) => ({ name, description, inputSchema: schema }));
  const reply: Reply = { text: "", calls: [] };
  try {
    const messages = [...instructions, ...request.turns.flatMap(asMessages)];
    const response = await chat.sendRequest(messages, { justification: JUSTIFICATION, tools }, token);
    listener.onStart();
    for await (const part of response.stream) {
      if (token.isCancellationRequested) break;
      if (part instanceof vscode.LanguageModelToolCallPart)
        reply.calls.push({ id: part.callId, name: part.name, input: part.input });
      if (!(part instanceof Text)) continue;
      reply.text += part.value;
      listener.onText("text", part.value);
    }
    return { reply, usage: estimateUsage(request, reply) };
  } catch (error) {
    return { failure: toFailure(error, chat.name) };
  }
}

export function editorModel(id: string, chat: vscode.LanguageModelChat): Model {
  return {
    id,
    contextTokens: chat.maxInputTokens,
    maxOutputTokens: Math.min(OUTPUT_TOKENS, Math.ceil(chat.maxInputTokens / 4)),
    call: (request, listener) =>
      new Promise((resolve, reject) => {
        const { signal } = listener;
        signal.throwIfAborted();
        const cancellation = new vscode.CancellationTokenSource();
        // Cancelling does not always end the stream, so the call does not wait for that.
        const abort = (): void => {
          cancellation.cancel();
          reject(signal.reason);
        };
        signal.addEventListener("abort", abort, { once: true });
        ask(chat, request, listener, cancellation.token)
          .finally(() => signal.removeEventListener("abort", abort))
          .then(resolve, reject);
      }),
  };
}
