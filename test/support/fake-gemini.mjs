// Gemini's streamGenerateContent on loopback. fake-server.mjs describes the replies.
import { argumentsOf, halves, outputTokensOf, startFake, tokensIn } from "./fake-server.mjs";

const STREAM_PATH = /^\/v1beta\/models\/([^/]+):streamGenerateContent$/;

const partsOf = (contents) => contents.flatMap(({ parts }) => parts);
const callsIn = (content) => content?.parts.flatMap((part) => part.functionCall ?? []) ?? [];
const resultsIn = (contents) => partsOf(contents).flatMap((part) => part.functionResponse ?? []);
const sign = (call) => btoa(`signed ${call.id}`);
const isOld = (model) => model.startsWith("gemini-2.");

const RULES = {
  "contents.parts must not be empty": ({ contents }) => contents.some(({ parts }) => parts.length === 0),
  "a text part is empty": ({ contents }) =>
    partsOf(contents).some((part) => part.text === "" && !part.thoughtSignature),
  "a tool needs function declarations": ({ tools = [] }) => tools.some((tool) => !tool.functionDeclarations?.length),
  "Function call is missing a thought_signature": ({ contents }) =>
    contents.some(({ parts }) => {
      const first = parts.find((part) => part.functionCall);
      return first && ![sign(first.functionCall), "skip_thought_signature_validator"].includes(first.thoughtSignature);
    }),
  "the turn after calls must have one response for each, with its id and name, and nothing else": ({ contents }) =>
    contents.some((content, index) => {
      const identify = ({ id, name } = {}) => `${id} ${name}`;
      const calls = callsIn(contents[index - 1]).map(identify);
      const answers = content.parts.map((part) => identify(part.functionResponse));
      return calls.length + resultsIn([content]).length > 0 && calls.join() !== answers.join();
    }),
  "Multimodal function responses are not supported for this model": ({ model, contents }) =>
    isOld(model) && resultsIn(contents).some((result) => result.parts),
  "Thinking level is not supported for this model": ({ model, generationConfig }) =>
    isOld(model) && generationConfig.thinkingConfig?.thinkingLevel,
  "Unsupported MIME type: image/gif": (body) => JSON.stringify(body).includes('"mimeType":"image/gif"'),
};

/** A reply's `billing` replaces counts of its usage, `blocked` refuses the prompt, and `details` go with an error. */
export function startFakeGemini(respond, options) {
  const api = {
    readKey: (headers) => headers["x-goog-api-key"],
    modelsPath: "/v1beta/models",
    listBody: (models) => ({
      models: [...models, { name: "models/embedding", supportedGenerationMethods: ["embedContent"] }],
    }),
    modelBody: (id) => ({ name: `models/${id}`, supportedGenerationMethods: ["generateContent"] }),
    readPath: (path) => STREAM_PATH.test(path) && { model: STREAM_PATH.exec(path)[1], stream: true },
    objection: (body) => Object.keys(RULES).find((rule) => RULES[rule](body)),
    read,
    events,
    errorBody: ({ status, message, code, details }) => ({ error: { code: status, message, status: code, details } }),
  };
  return startFake(api, respond, options);
}

function read({ systemInstruction, contents, tools = [] }) {
  const textOf = ({ response }) => response.output ?? response.error;
  const wordsIn = (some) =>
    partsOf(some)
      .flatMap((part) => (part.functionResponse ? textOf(part.functionResponse) : (part.text ?? [])))
      .join("\n");
  const system = systemInstruction ? [systemInstruction] : [];
  const lastReply = contents.findLastIndex(({ role }) => role === "model");
  const news = contents.slice(lastReply + 1);
  return {
    system: wordsIn(system),
    tools: tools.flatMap((tool) => tool.functionDeclarations.map(({ name }) => name)),
    prompt: wordsIn([...system, ...contents]),
    news: wordsIn(news),
    results: resultsIn(news).map((result) => ({ text: textOf(result), failed: "error" in result.response })),
    lastSerial: callsIn(contents[lastReply])[0]?.id?.split("_")[1],
  };
}

/** Calls come whole, and only the first is signed. With no call, the signature comes last, on an empty text. */
function events({ body }, reply, serial) {
  const { text = "", thinking = "", calls = [], stop = "STOP" } = reply;
  const prompt = { promptTokenCount: tokensIn([body.systemInstruction, body.tools, body.contents]) };
  const chunk = (part, finishReason, usageMetadata = prompt) => ({
    candidates: [{ content: { role: "model", parts: [part] }, finishReason }],
    usageMetadata,
  });
  const callParts = calls.map((call, index) => {
    const id = isOld(body.model) ? undefined : `fc_${serial}_${index}`;
    const functionCall = { id, name: call.name, args: JSON.parse(argumentsOf(call) || "{}") };
    return { functionCall, ...(index === 0 && { thoughtSignature: sign(functionCall) }) };
  });
  const last = { text: "", ...(calls.length === 0 && { thoughtSignature: sign({ id: serial }) }) };
  const usage = { ...prompt, candidatesTokenCount: outputTokensOf(reply), ...reply.billing };
  return {
    opening: [{ usageMetadata: prompt }],
    content: [
      ...halves(thinking).map((piece) => ({ text: piece, thought: true })),
      ...halves(text).map((piece) => ({ text: piece })),
      ...callParts,
    ].map((part) => chunk(part)),
    closing: [reply.blocked ? { promptFeedback: { blockReason: reply.blocked } } : chunk(last, stop, usage)],
    error: { error: { code: 503, message: "The model is overloaded.", status: "UNAVAILABLE" } },
  };
}
