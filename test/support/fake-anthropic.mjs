// The streaming Messages API on loopback, with its rules and its prompt cache. fake-server.mjs describes the replies.
import { createHash } from "node:crypto";
import { argumentsOf, FAKE_KEY, halves, outputTokensOf, startFake, tokensIn } from "./fake-server.mjs";

const MODELS = ["claude-opus-5-5", "claude-sonnet-5-6", "claude-haiku-5-5"];
const SHORTEST_CACHED_PREFIX = 512;
const ERROR_TYPES = new Map([
  [400, "invalid_request_error"],
  [401, "authentication_error"],
  [402, "billing_error"],
  [403, "permission_error"],
  [404, "not_found_error"],
  [429, "rate_limit_error"],
  [529, "overloaded_error"],
]);

/** `respond(request)` gives each reply. `env` in the result points Crewboard at the fake. */
export async function startFakeAnthropic(respond, options) {
  const cache = new Set();
  const api = {
    path: "/v1/messages",
    objection,
    read,
    events: (request, reply, serial) => events(request, reply, serial, cache),
    modelBody: (id) => ({ type: "model", id, display_name: id }),
    errorBody,
  };
  const fake = await startFake(api, respond, { models: MODELS, ...options });
  return { ...fake, env: { ANTHROPIC_BASE_URL: fake.url, ANTHROPIC_API_KEY: options?.key ?? FAKE_KEY } };
}

function errorBody({ status, message, code }) {
  return {
    type: "error",
    error: { type: ERROR_TYPES.get(status) ?? "api_error", message, details: { error_code: code } },
  };
}

const listOf = (content = []) => (typeof content === "string" ? [{ type: "text", text: content }] : content);
const ofType = (type, message) => listOf(message?.content).filter((block) => block.type === type);
const wordsOf = (content) =>
  listOf(content)
    .flatMap((block) => block.text ?? (block.content ? wordsOf(block.content) : []))
    .join("\n");

const positionsByBody = new WeakMap();

/** Every block in the order that the API reads them, with the digest and the size of the prompt up to there. */
function positionsOf(body) {
  if (!positionsByBody.has(body)) {
    const blocks = [body.tools, body.system, ...body.messages.map((message) => message.content)].flatMap(listOf);
    const hash = createHash("sha1");
    let tokens = 0;
    const positions = blocks.map(({ cache_control, ...block }) => {
      if (block.type !== "thinking") hash.update(JSON.stringify(block));
      tokens += tokensIn(block);
      return { block, marked: Boolean(cache_control), digest: hash.copy().digest("hex"), tokens };
    });
    positionsByBody.set(body, positions);
  }
  return positionsByBody.get(body);
}

/** Each rule's message, and how to tell that a request breaks it. */
const RULES = {
  "model and max_tokens are required": (body) => !body.model || !(body.max_tokens > 0),
  "the first message must be the user's": (body) => body.messages[0]?.role !== "user",
  "temperature, top_p and top_k are not accepted": (body) =>
    (body.temperature ?? body.top_p ?? body.top_k) !== undefined,
  "tool_choice cannot force a call": (body) => /any|tool/.test(body.tool_choice?.type),
  "thinking must be adaptive": (body) => body.thinking && body.thinking.type !== "adaptive",
  "tool names must be unique and plain": ({ tools = [] }) =>
    new Set(tools.map(({ name }) => name).filter((name) => /^[\w-]{1,128}$/.test(name))).size < tools.length,
  "a tool's schema cannot be a union at its top": ({ tools = [] }) =>
    tools.some(({ input_schema: schema }) => schema.oneOf || schema.anyOf || schema.allOf),
  "the last message must be the user's": (body) => body.messages.at(-1).role !== "user",
  "a message is empty": (body) => body.messages.some((message) => message.content.length === 0),
  "a text block is blank": (body) =>
    positionsOf(body).some(({ block }) => [block, ...listOf(block.content)].some((part) => part.text?.trim() === "")),
  "a text has half of a surrogate pair": (body) =>
    positionsOf(body).some(({ block }) => !wordsOf([block]).isWellFormed()),
  "a message cannot end in thinking": (body) =>
    body.messages.some((message) => listOf(message.content).at(-1).type === "thinking"),
  "a tool_use needs a plain id and an object as input": (body) =>
    body.messages
      .flatMap((message) => ofType("tool_use", message))
      .some(({ id, input }) => !/^[\w-]+$/.test(id) || input?.constructor !== Object),
  "a message must open with one tool_result for each tool_use before it": ({ messages }) =>
    messages.some((message, index) => {
      const asked = ofType("tool_use", messages[index - 1]).map((block) => block.id);
      const opening = listOf(message.content).slice(0, asked.length);
      const answered = new Set(opening.map((block) => block.tool_use_id));
      return ofType("tool_result", message).length !== asked.length || asked.some((id) => !answered.has(id));
    }),
  "there are more than 4 cache marks": (body) =>
    positionsOf(body).filter(({ marked }) => marked).length > (body.cache_control ? 3 : 4),
  "thinking is bound to a different conversation": (body) =>
    positionsOf(body).some(({ block, digest }) => block.type === "thinking" && !block.signature.startsWith(digest)),
};

function objection(body) {
  return Object.keys(RULES).find((rule) => RULES[rule](body));
}

function read({ system, tools = [], messages }) {
  const spoke = messages.findLastIndex((message) => message.role === "assistant");
  const news = messages.slice(spoke + 1);
  const wordsIn = (some) => some.map((message) => wordsOf(message.content)).join("\n");
  return {
    system: wordsOf(system),
    tools: tools.map((tool) => tool.name),
    prompt: `${wordsOf(system)}\n${wordsIn(messages)}`,
    news: wordsIn(news),
    results: ofType("tool_result", news[0]).map((block) => ({
      text: wordsOf(block.content),
      failed: !!block.is_error,
    })),
    lastSerial: ofType("thinking", messages[spoke])[0]?.signature.split(" ")[1],
  };
}

/** Reads the longest stored prefix that a mark covers, and stores each marked one. Nothing expires. */
function billPrompt(body, cache) {
  const positions = positionsOf(body);
  const whole = positions.at(-1);
  const marks = positions.filter((at) => at.marked || (at === whole && body.cache_control));
  const cacheable = marks.filter((at) => at.tokens >= SHORTEST_CACHED_PREFIX);
  const covered = cacheable.at(-1)?.tokens ?? 0;
  const entry = (at) => `${body.model} ${at.tokens} ${at.digest}`;
  const hit = positions.findLast((at) => at.tokens <= covered && cache.has(entry(at)))?.tokens ?? 0;
  for (const at of cacheable) cache.add(entry(at));
  return {
    input_tokens: whole.tokens - covered,
    cache_read_input_tokens: hit,
    cache_creation_input_tokens: covered - hit,
  };
}

function events(request, reply, serial, cache) {
  const { text = "", thinking = "", calls = [], stop = calls.length > 0 ? "tool_use" : "end_turn" } = reply;
  const prompt = billPrompt(request.body, cache);
  request.usage = { ...prompt, output_tokens: outputTokensOf(reply) };
  // The signature binds the thinking to its prompt, and lets the fake recognise its reply when that comes back.
  const signature = `${positionsOf(request.body).at(-1).digest} ${serial}`;
  const deltas = (type, field, whole) => halves(whole).map((piece) => ({ type, [field]: piece }));
  const blocks = [
    {
      start: { type: "thinking", thinking: "", signature: "" },
      deltas: [...deltas("thinking_delta", "thinking", thinking), { type: "signature_delta", signature }],
    },
    ...(text ? [{ start: { type: "text", text: "" }, deltas: deltas("text_delta", "text", text) }] : []),
    ...calls.map((call, index) => ({
      start: { type: "tool_use", id: `toolu_${serial}_${index}`, name: call.name, input: {} },
      deltas: deltas("input_json_delta", "partial_json", argumentsOf(call)),
    })),
  ];
  const message = { id: `msg_${serial}`, type: "message", role: "assistant", model: request.model, content: [] };
  return {
    opening: [
      { type: "message_start", message: { ...message, stop_reason: null, usage: { ...prompt, output_tokens: 1 } } },
      { type: "ping" },
    ],
    content: blocks.flatMap((block, index) => [
      { type: "content_block_start", index, content_block: block.start },
      ...block.deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ]),
    closing: [
      { type: "message_delta", delta: { stop_reason: stop }, usage: { output_tokens: request.usage.output_tokens } },
      { type: "message_stop" },
    ],
    error: errorBody(reply.error ?? { status: 529, message: "Overloaded" }),
  };
}
