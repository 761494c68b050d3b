import {
  type Content,
  type GenerateContentParameters,
  type Part,
  type ThinkingConfig,
  ThinkingLevel,
} from "@google/genai/web";
import type { Image, Reply, Turn } from "../../run/schema/conversation";
import type { Effort } from "../../run/schema/settings";
import type { ModelRequest } from "../model";
import { listImages, listTexts, NO_OUTPUT, NO_REPLY, textOr, toInputObject } from "../wire";

const THINKING_MODELS = /gemini-(?!1\.|2\.0)/;
/** These take a level of thinking in place of a budget, and images inside a tool's result. */
const SINCE_GEMINI_3 = /gemini-(?![12]\.)/;
/** Google's own value for a call that the model did not make, and so did not sign. */
const NO_SIGNATURE = "skip_thought_signature_validator";
const GIF_LEFT_OUT = "(An image was left out here, because the service takes no GIF.)";

const HIGH = { level: ThinkingLevel.HIGH, tokens: 24_576 };
const THINKING: Record<Effort, { level: ThinkingLevel; tokens: number }> = {
  low: { level: ThinkingLevel.LOW, tokens: 1_024 },
  medium: { level: ThinkingLevel.MEDIUM, tokens: 8_192 },
  high: HIGH,
  xhigh: HIGH,
  max: HIGH,
};

/** Marks the replies that this model gave, whose signatures no other may be sent. */
export function nameApi(model: string): string {
  return `gemini ${model}`;
}

export function buildParameters(model: string, request: ModelRequest): GenerateContentParameters {
  const { system, tools, turns } = request;
  const functionDeclarations = tools.map(({ name, description, schema }) => ({
    name,
    description,
    // `parameters` takes only a part of JSON Schema, and one unknown keyword fails the request.
    parametersJsonSchema: { ...schema, type: "object" },
  }));
  return {
    model,
    contents: turns.flatMap((turn, index) =>
      turn.role === "user"
        ? userContents(model, turn, turns[index - 1])
        : { role: "model", parts: modelParts(model, turn) },
    ),
    config: {
      maxOutputTokens: request.maxOutputTokens,
      thinkingConfig: chooseThinking(model, request.effort),
      // The SDK would send further requests by itself, and the budget is checked only between ours.
      automaticContinuation: false,
      ...(system.trim() && { systemInstruction: system.toWellFormed() }),
      ...(tools.length > 0 && { tools: [{ functionDeclarations }] }),
    },
  };
}

function chooseThinking(model: string, effort: Effort | undefined): ThinkingConfig | undefined {
  if (!THINKING_MODELS.test(model)) return undefined;
  if (!effort) return { includeThoughts: true };
  const { level, tokens } = THINKING[effort];
  return {
    includeThoughts: true,
    ...(SINCE_GEMINI_3.test(model) ? { thinkingLevel: level } : { thinkingBudget: tokens }),
  };
}

function modelParts(model: string, reply: Reply): Part[] {
  const parts = reply.raw?.api === nameApi(model) ? (reply.raw.content as Part[]) : foreignParts(reply);
  const isSilent = !parts.some((part) => part.functionCall || (!part.thought && part.text?.trim()));
  return isSilent ? [...parts, { text: NO_REPLY }] : parts;
}

function foreignParts({ text, calls }: Reply): Part[] {
  return [
    ...(text.trim() ? [{ text: text.toWellFormed() }] : []),
    ...calls.map((call, index) => ({
      functionCall: { id: call.id, name: call.name, args: { ...toInputObject(call) } },
      ...(index === 0 && { thoughtSignature: NO_SIGNATURE }),
    })),
  ];
}

/** The answer to calls holds one part for each call and nothing else, so the rest of the turn follows it. */
function userContents(model: string, turn: Turn & { role: "user" }, before: Turn | undefined): Content[] {
  const nestsImages = SINCE_GEMINI_3.test(model);
  const results = before?.role === "assistant" ? resultParts(model, before, turn, nestsImages) : [];
  const images = nestsImages ? turn.images : listImages(turn);
  const texts = listImages(turn).some(isGif) ? [GIF_LEFT_OUT, ...listTexts(turn)] : listTexts(turn);
  const rest = [...imageParts(images), ...texts.map((text) => ({ text }))];
  return [results, rest].filter((parts) => parts.length > 0).map((parts) => ({ role: "user", parts }));
}

/** Each result has the name and the id that the service knows its call by. */
function resultParts(model: string, reply: Reply, turn: Turn & { role: "user" }, nestsImages: boolean): Part[] {
  const sent = modelParts(model, reply).flatMap((part) => part.functionCall ?? []);
  return turn.results.map(({ call, text, failed, images = [] }) => {
    const { id, name } = sent[reply.calls.findIndex((known) => known.id === call)] ?? {};
    const response = { [failed ? "error" : "output"]: textOr(text, NO_OUTPUT) };
    const parts = nestsImages ? imageParts(images) : [];
    return { functionResponse: { id, name, response, ...(parts.length > 0 && { parts }) } };
  });
}

function isGif(image: Image): boolean {
  return image.media_type === "image/gif";
}

function imageParts(images: Image[]): Pick<Part, "inlineData">[] {
  return images
    .filter((image) => !isGif(image))
    .map(({ media_type, data }) => ({ inlineData: { mimeType: media_type, data } }));
}
