// OpenAI's streaming Responses API on loopback, with nothing stored. fake-server.mjs describes the replies.
import { argumentsOf, halves, outputTokensOf, startFake, tokensIn } from "./fake-server.mjs";

const ofType = (type, items) => items.filter((item) => item.type === type);
const isReply = (item) => item.role === "assistant" || item.type === "function_call" || item.type === "reasoning";

const RULES = {
  "this fake stores nothing": (body) => body.store !== false,
  "sampling parameters are not accepted": (body) => "temperature" in body || "top_p" in body,
  "a tool is strict unless it says otherwise": ({ tools = [] }) => tools.some((tool) => tool.strict !== false),
  "a reasoning item was not found": ({ input }) => ofType("reasoning", input).some((item) => !item.encrypted_content),
  "a reasoning item lacks the item that followed it": ({ input }) =>
    input.some((item, index) => item.type === "reasoning" && !input[index + 1]?.id),
  "an item lacks the reasoning that went before it": ({ input }) =>
    input.some((item, index) => item.id && item.type !== "reasoning" && !input[index - 1]?.id),
  "each function_call needs one output": ({ input }) => {
    const ids = (type) => String(ofType(type, input).map((item) => item.call_id));
    return ids("function_call") !== ids("function_call_output");
  },
};

/** A reply's `stop` is why it is incomplete, its `cachedTokens` are billed as such, and an error may name a `param`. */
export async function startFakeResponses(respond, options) {
  const api = {
    path: "/v1/responses",
    objection: (body) => Object.keys(RULES).find((rule) => RULES[rule](body)),
    read,
    events,
    modelBody: (id) => ({ object: "model", id }),
    errorBody: ({ message, code, param }) => ({ error: { message, code, param } }),
  };
  const fake = await startFake(api, respond, options);
  return { ...fake, url: `${fake.url}/v1` };
}

function read({ instructions = "", input, tools = [] }) {
  const wordsOf = ({ content, output = content ?? [] }) =>
    typeof output === "string" ? output : output.flatMap((part) => part.text ?? []).join("\n");
  const news = input.slice(input.findLastIndex(isReply) + 1);
  return {
    system: instructions,
    tools: tools.map((tool) => tool.name),
    prompt: [instructions, ...input.map(wordsOf)].join("\n"),
    news: news.map(wordsOf).join("\n"),
    results: ofType("function_call_output", news)
      .map(wordsOf)
      .map((text) => ({ text, failed: text.startsWith("Error: ") })),
    lastSerial: ofType("reasoning", input).at(-1)?.id.split("_")[1],
  };
}

function events({ body }, reply, serial) {
  const { text = "", thinking = "", calls = [], stop, cachedTokens = 0 } = reply;
  const summary = body.reasoning?.summary ? thinking : "";
  const deltas = (type, words) => halves(words).map((delta) => ({ type: `response.${type}.delta`, delta }));
  const done = (item) => ({ type: "response.output_item.done", item });
  const status = stop ? "incomplete" : "completed";
  const usage = {
    input_tokens: tokensIn([body.instructions, body.tools, body.input]),
    input_tokens_details: { cached_tokens: cachedTokens },
    output_tokens: outputTokensOf(reply),
  };
  return {
    opening: [
      { type: "response.created", response: { status: "in_progress" } },
      { type: "response.output_item.added", item: { type: "reasoning", id: `rs_${serial}`, summary: [] } },
    ],
    content: [
      ...deltas("reasoning_summary_text", summary),
      done({
        type: "reasoning",
        id: `rs_${serial}`,
        summary: summary ? [{ type: "summary_text", text: summary }] : [],
        encrypted_content: body.include?.includes("reasoning.encrypted_content") ? `sealed ${serial}` : null,
      }),
      ...deltas("output_text", text),
      ...(text
        ? [done({ type: "message", id: `msg_${serial}`, role: "assistant", content: [{ type: "output_text", text }] })]
        : []),
      ...calls.map((call, index) =>
        done({
          type: "function_call",
          id: `fc_${serial}_${index}`,
          call_id: `call_${serial}_${index}`,
          name: call.name,
          arguments: argumentsOf(call),
        }),
      ),
    ],
    closing: [
      { type: `response.${status}`, response: { status, incomplete_details: stop && { reason: stop }, usage } },
    ],
    error: {
      type: "response.failed",
      response: { status: "failed", error: { code: "server_error", message: "Try again" } },
    },
  };
}
