// Streaming chat completions on loopback, with each service's known quirks. fake-server.mjs describes the replies.
import { argumentsOf, halves, outputTokensOf, startFake, tokensIn } from "./fake-server.mjs";

const opener = (id, call) => ({ id, type: "function", function: { name: call.name, arguments: "" } });
const inPieces = (id, call, index, more = {}) => [
  { index, ...opener(id, call) },
  ...halves(argumentsOf(call)).map((piece) => ({ index, ...more, function: { ...more.function, arguments: piece } })),
];
const whole = (id, call) => ({ id, function: { name: call.name, arguments: argumentsOf(call) } });
const thinkingIn = (field) => (thinking) => halves(thinking).map((piece) => ({ [field]: piece }));
const replies = (body) => body.messages.filter((message) => message.role === "assistant");

const STANDARD = {
  call: inPieces,
  thinking: thinkingIn("reasoning_content"),
  stopForCalls: "tool_calls",
  usage: (prompt, cached) => ({ prompt_tokens: prompt, prompt_tokens_details: { cached_tokens: cached } }),
  rules: {},
};

const QUIRKS = {
  // No index on a call, and never any usage.
  "openai-compatible": { call: (id, call) => [whole(id, call)], usage: undefined },
  // Whole calls that all have index 0 and end in `stop`, and a prompt that is cut without a word.
  ollama: {
    call: (id, call) => [{ index: 0, ...whole(id, call) }],
    thinking: thinkingIn("reasoning"),
    stopForCalls: "stop",
    usage: (prompt) => ({ prompt_tokens: Math.min(prompt, 4096) }),
    rules: { "max_tokens is the only limit known": (body) => !body.max_tokens },
  },
  "llama.cpp": {},
  "lm-studio": { call: (_id, call, index) => inPieces("", call, index) },
  // Reasoning comes twice: as text, and as the fragments of a signed block that must come back whole.
  openrouter: {
    thinking: (thinking) => [
      ...halves(thinking).map((text) => ({
        reasoning: text,
        reasoning_details: [{ type: "reasoning.text", index: 0, text }],
      })),
      { reasoning_details: [{ type: "reasoning.text", index: 0, signature: `signed ${thinking}` }] },
    ],
    usage: (prompt, cached) => ({ ...STANDARD.usage(prompt, cached), cost: 0.0123 }),
    rules: {
      "a reasoning block does not match its signature": (body) =>
        replies(body).some(({ reasoning_details = [] }) =>
          reasoning_details.some(({ text = "", signature }) => signature !== `signed ${text}`),
        ),
    },
  },
  deepseek: {
    usage: (prompt, cached) => ({ prompt_tokens: prompt, prompt_cache_hit_tokens: cached }),
    rules: {
      "reasoning_content must be passed back": (body) => replies(body).some((reply) => !("reasoning_content" in reply)),
    },
  },
  dashscope: { call: (id, call, index) => inPieces(id, call, index, { id: "", function: { name: null } }) },
};

const RULES = {
  "tools cannot be an empty list": (body) => body.tools?.length === 0,
  "a message is empty": (body) => body.messages.some((message) => !message.content && !message.tool_calls?.length),
  "a tool message holds only text": (body) =>
    body.messages.some(({ role, content }) => role === "tool" && typeof content !== "string"),
  "a call's arguments must be a JSON object": (body) =>
    replies(body).some(({ tool_calls = [] }) => tool_calls.some((call) => !/^\{.*\}$/s.test(call.function.arguments))),
  "each call needs an id of its own, and its result straight after": ({ messages }) =>
    messages.some(({ tool_calls = [] }, index) => {
      const answers = new Set(
        messages.slice(index + 1, index + 1 + tool_calls.length).map((next) => next.tool_call_id),
      );
      return answers.size < tool_calls.length || tool_calls.some(({ id }) => !id || !answers.has(id));
    }),
};

/** `service` is the name of the provider to imitate. A reply's `cachedTokens` are billed as read from the cache. */
export async function startFakeChat(service, respond, options) {
  const quirks = { ...STANDARD, ...QUIRKS[service] };
  const rules = { ...RULES, ...quirks.rules };
  const api = {
    path: "/v1/chat/completions",
    objection: (body) => Object.keys(rules).find((rule) => rules[rule](body)),
    read,
    events: (request, reply, serial) => events(request, reply, serial, quirks),
    modelBody: (id) => ({ object: "model", id }),
    errorBody: ({ message, code, metadata }) => ({ error: { message, code, metadata } }),
  };
  const fake = await startFake(api, respond, options);
  return { ...fake, url: `${fake.url}/v1` };
}

function read({ messages, tools = [] }) {
  const wordsIn = (some) =>
    some
      .flatMap(({ content }) => (Array.isArray(content) ? content.flatMap((part) => part.text ?? []) : content))
      .join("\n");
  const news = messages.slice(messages.findLastIndex(({ role }) => role === "assistant" || role === "system") + 1);
  return {
    system: wordsIn(messages.filter(({ role }) => role === "system")),
    tools: tools.map((tool) => tool.function.name),
    prompt: wordsIn(messages),
    news: wordsIn(news),
    results: news
      .filter(({ role }) => role === "tool")
      .map(({ content }) => ({ text: content, failed: content.startsWith("Error: ") })),
    lastSerial: replies({ messages }).at(-1)?.tool_calls?.[0].id.split("_")[1],
  };
}

function events({ body }, reply, serial, quirks) {
  const { text = "", thinking = "", calls = [], stop = calls.length > 0 ? quirks.stopForCalls : "stop" } = reply;
  const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });
  const pieces = calls.flatMap((call, index) => quirks.call(`call_${serial}_${index}`, call, index));
  const prompt =
    body.stream_options?.include_usage &&
    quirks.usage?.(tokensIn([body.tools, body.messages]), reply.cachedTokens ?? 0);
  return {
    opening: [chunk({ role: "assistant", content: null })],
    content: [
      ...quirks.thinking(thinking),
      ...halves(text).map((content) => ({ content })),
      ...pieces.map((piece) => ({ tool_calls: [piece] })),
    ].map((delta) => chunk(delta)),
    closing: [
      chunk({}, stop),
      ...(prompt
        ? [{ choices: [], usage: { ...prompt, completion_tokens: outputTokensOf(reply), ...reply.billing } }]
        : []),
      "[DONE]",
    ],
    error: { error: { code: 502, message: "The upstream provider went away" } },
  };
}
