import { describe, expect, onTestFinished, test, vi } from "vitest";
import { classifyFailure } from "../../src/models/failures";
import { addChunk, type Chunk, createPartialReply, toReply } from "../../src/models/openai/chat-stream";
import { read, say } from "../support/script.mjs";
import { serve } from "./services";
import { answered, ask, listening, replyIn, user } from "./support";

describe("Anthropic", () => {
  test("workers share the cached prefix, and each step reads the one before", async () => {
    const { model } = await serve("anthropic", [read("a")]);
    const system = "Follow the rules. ".repeat(200);
    const turns = [user("Build the API.")];
    const first = await ask(model, { system, turns });
    const other = await ask(model, { system, turns: [user("Build the page.")] });
    const second = await ask(model, { system, turns: [...turns, ...answered(replyIn(first))] });
    expect(first.usage).toMatchObject({ input: 0, cache_read: 0 });
    expect(other.usage?.cache_read).toBeGreaterThan(900);
    expect(second.usage).toMatchObject({ input: 0, cache_read: first.usage?.cache_write });
  });

  test.each([
    ["claude-sonnet-5-6", true, 1_000_000],
    ["claude-opus-4-8", true, 1_000_000],
    ["claude-haiku-4-5-20251001", false, 200_000],
  ])("%s is asked to think: %s", async (id, thinks, contextTokens) => {
    const { model, fake } = await serve("anthropic", [say("Hi.")], { model: id });
    await ask(model, { effort: "high" });
    const { thinking, output_config } = fake.requests[0].body;
    expect([thinking?.display, output_config?.effort]).toEqual(
      thinks ? ["summarized", "high"] : [undefined, undefined],
    );
    expect(model.contextTokens).toBe(contextTokens);
  });

  test.each([
    [400, "Bad block", "bad_request"],
    [400, "At least one of the image dimensions exceed max allowed size: 8000 pixels", "overflow"],
    [400, "Output blocked by content filtering policy", "refused"],
    [403, "Not allowed", "account"],
    [429, "Slow down", "transient"],
  ])("an error like a %i in the middle of a stream (%s) is classed as %s", async (status, message, kind) => {
    const { model } = await serve("anthropic", [{ text: "So", cut: "error", error: { status, message } }]);
    expect(await ask(model)).toMatchObject({ failure: { kind } });
  });

  test("a service that will not stream a tool's input is asked again without that, and from then on", async () => {
    const message = "tools.0.custom.eager_input_streaming: Extra inputs are not permitted";
    const { model, fake } = await serve("anthropic", [{ status: 400, message }, say("Hi.")]);
    const tools = [{ name: "answer", description: "Answers.", schema: {}, streams: "text" }];
    replyIn(await ask(model, { tools }));
    replyIn(await ask(model, { tools }));
    expect(fake.requests.map(({ body }) => body.tools[0].eager_input_streaming)).toEqual([true, undefined, undefined]);
  });

  test("a paused turn is a reply like any other", async () => {
    const { model } = await serve("anthropic", [{ text: "So far", stop: "pause_turn" }]);
    expect(replyIn(await ask(model)).text).toBe("So far");
  });

  test.each([
    [{ stop: "model_context_window_exceeded" }, "overflow"],
    [{ stop: "schema_enforcement_failed" }, "malformed"],
    [{ stop: "something_new" }, "malformed"],
    [{ cut: "socket" }, "transient"],
    [{ cut: "error" }, "transient"],
  ])("%j is %s, and its prompt is paid for", async (fault, kind) => {
    const { model, fake } = await serve("anthropic", [{ ...read("a"), ...fault }]);
    expect(await ask(model)).toMatchObject({
      failure: { kind },
      usage: { input: fake.requests[0].usage.input_tokens },
    });
  });

  test("thinking that no longer fits its conversation calls for compaction", async () => {
    const { model } = await serve("anthropic", [read("a")]);
    const turns = [user("Add tags."), ...answered(replyIn(await ask(model)))];
    expect(await ask(model, { system: "Changed.", turns })).toMatchObject({ failure: { kind: "overflow" } });
  });
});

test("OpenAI is asked for no summary once it has refused one", async () => {
  const { model, fake } = await serve("openai", [{ status: 400, param: "reasoning.summary" }, say("Hi.")]);
  replyIn(await ask(model));
  replyIn(await ask(model));
  expect(fake.requests.map(({ body }) => body.reasoning.summary)).toEqual(["auto", undefined, undefined]);
});

test.each(["openai", "llama.cpp", "openrouter", "deepseek"])(
  "%s's cached tokens are not counted twice",
  async (name) => {
    const { model } = await serve(name, [say("Hi."), { text: "Hi.", cachedTokens: 20 }]);
    const cold = await ask(model);
    const warm = await ask(model);
    expect(warm.usage).toMatchObject({ input: Number(cold.usage?.input) - 20, cache_read: 20 });
  },
);

test.each([
  ["openai", "gpt-6-luna", { reasoning: { effort: "high" } }],
  ["openai-compatible", "gpt-6-luna", { reasoning_effort: "high", max_completion_tokens: 1000 }],
  ["ollama", "gpt-oss", { reasoning_effort: "high", max_tokens: 1000 }],
  [
    "openrouter",
    "anthropic/claude-sonnet-5.6",
    { reasoning: { effort: "high" }, cache_control: { type: "ephemeral" } },
  ],
  ["dashscope", "qwen", { enable_thinking: true }],
])("%s is sent its own fields for %s", async (name, id, fields) => {
  const { model, fake } = await serve(name, [say("Hi.")], { model: id });
  await ask(model, { effort: "high" });
  expect(fake.requests[0].body).toMatchObject(fields);
});

test("OpenRouter's own figure is the cost", async () => {
  const { model, cost } = await serve("openrouter", [say("Hi.")]);
  const { usage } = await ask(model);
  expect(usage && cost(usage)).toBe(0.0123);
});

test.each([
  [{ cost: 0, is_byok: true, cost_details: { upstream_inference_cost: 0.5 } }, 0.5],
  [{ cost: 0.25, is_byok: true, cost_details: { upstream_inference_cost: 0.5 } }, 0.75],
  [{ cost: 0, cost_details: { upstream_inference_cost: 0.5 } }, 0.5],
  [{ cost: 0.5, is_byok: false, cost_details: { upstream_inference_cost: 0.5 } }, 0.5],
  [{ cost: 0, is_byok: false, cost_details: { upstream_inference_cost: null } }, 0],
  [{ cost: 0, is_byok: true, cost_details: { upstream_inference_cost: null } }, null],
])("OpenRouter's usage %j, with or without the user's own provider key, costs %s", async (billing, dollars) => {
  const { model, cost } = await serve("openrouter", [{ ...say("Hi."), billing }], { model: "vendor/unlisted" });
  const { usage } = await ask(model);
  expect(usage && cost(usage)).toBe(dollars);
});

test("a local server gets no Authorization header when there is no key", async () => {
  const { model, fake } = await serve("ollama", [say("Hi.")], { key: null });
  replyIn(await ask(model));
  expect(fake.requests[0].headers).not.toHaveProperty("authorization");
});

test("Ollama is refused before the first request if its context is smaller than Crewboard counts on", async () => {
  const small = await serve("ollama", [say("Hi.")], { contextTokens: 4096 });
  const message = expect.stringMatching(/4096 tokens.*OLLAMA_CONTEXT_LENGTH=32768/);
  expect(await ask(small.model)).toEqual({ failure: { kind: "account", message } });
  expect(small.fake.requests).toEqual([]);
  const large = await serve("ollama", [say("Hi.")], { contextTokens: 32_768 });
  expect(replyIn(await ask(large.model)).text).toBe("Hi.");
});

test("Ollama's context is still read if it was not running at first", async () => {
  const { model } = await serve("ollama", [{ status: 503 }, say("Hi.")], { contextTokens: 4096 });
  vi.spyOn(globalThis, "fetch").mockRejectedValueOnce(new TypeError("fetch failed"));
  onTestFinished(() => void vi.restoreAllMocks());
  expect(await ask(model)).toMatchObject({ failure: { kind: "transient" } });
  expect(await ask(model)).toMatchObject({ failure: { message: expect.stringContaining("context of 4096") } });
});

test("a model that cannot think is asked again without an effort, and from then on", async () => {
  const { model, fake } = await serve("ollama", [
    { status: 400, message: '"m" does not support thinking' },
    say("Hi."),
  ]);
  for (const effort of ["low", "high"] as const) replyIn(await ask(model, { effort }));
  expect(fake.requests.map(({ body }) => body.reasoning_effort)).toEqual(["low", undefined, undefined]);
});

test("the error of the provider behind OpenRouter is read", async () => {
  const metadata = { raw: '{"error":"prompt is too long"}' };
  const { model } = await serve("openrouter", [{ status: 400, message: "Provider returned error", metadata }]);
  expect(await ask(model)).toMatchObject({ failure: { kind: "overflow" } });
});

test("thinking is billed, though only the total counts it", async () => {
  const billing = { prompt_tokens: 100, completion_tokens: 10, total_tokens: 150 };
  const { model } = await serve("dashscope", [{ text: "Hi.", billing }]);
  expect((await ask(model)).usage).toMatchObject({ input: 100, output: 50 });
});

test("the doctor's trial has a tool, and fails on an empty reply", async () => {
  const { models, fake } = await serve("llama.cpp", [{ text: " " }]);
  const detail = expect.stringContaining("empty reply");
  expect(await models.diagnose(AbortSignal.timeout(60_000))).toMatchObject([{ ok: false, detail }]);
  expect(fake.requests[0].tools).toHaveLength(1);
});

test("a prompt that Ollama cut is compacted, or blamed on the server if it is the first", async () => {
  const { model } = await serve("ollama", [read("a")]);
  const long = "A long line. ".repeat(3000);
  const message = expect.stringMatching(/only 4096 tokens.*OLLAMA_CONTEXT_LENGTH/);
  const turns = [user("Add tags."), ...answered(replyIn(await ask(model)), { text: long })];
  expect(await ask(model, { turns })).toMatchObject({ failure: { kind: "overflow", message } });
  expect(await ask(model, { turns: [user(long)] })).toMatchObject({ failure: { kind: "account", message } });
});

test("a local reply that stops short of its limit has run out of context", async () => {
  const { model } = await serve("llama.cpp", [read("a"), { stop: "length", outputTokens: 30 }]);
  const turns = [user("Add tags."), ...answered(replyIn(await ask(model)))];
  expect(await ask(model, { turns })).toMatchObject({ failure: { kind: "overflow" } });
});

test.each([
  ["image input is not supported", false],
  ["No endpoints found that support image input", false],
  ["The image is too large", true],
  ["This image format is not supported", true],
])("after %j a model is told of the image instead, and is sent later ones: %s", async (message, sendsLater) => {
  const { model, fake } = await serve("llama.cpp", [{ status: 500, message }, say("Hi.")]);
  const turns = [{ ...user("Like this."), images: [{ media_type: "image/png", data: "AAAA" }] }];
  replyIn(await ask(model, { turns }));
  expect(fake.requests[1].body.messages[1].content).toMatch(/Like this.*image was left out/s);
  await ask(model, { turns });
  expect(JSON.stringify(fake.requests[2].body).includes("AAAA")).toBe(sendsLater);
});

const piece = (name: string | null, json: string, more = {}) => ({ function: { name, arguments: json }, ...more });

test.each([
  [
    "interleaved",
    [
      piece("a", "{", { index: 0, id: "x" }),
      piece("b", "{", { index: 1, id: "y" }),
      piece(null, "}", { index: 0 }),
      piece(null, "}", { index: 1 }),
    ],
  ],
  ["with neither index nor id", [piece("a", "{}"), piece("b", "{"), piece(null, "}")]],
  [
    "with the name in every piece",
    [piece("a", "{", { index: 0 }), piece("a", "}", { index: 0 }), piece("b", "{}", { index: 1 })],
  ],
  ["with one id for all", [piece("a", "{}", { index: 0, id: "used" }), piece("b", "{}", { index: 1, id: "used" })]],
])("calls that come %s are told apart", (_, pieces) => {
  const draft = createPartialReply();
  for (const call of pieces)
    addChunk(draft, { choices: [{ delta: { tool_calls: [call] } }] } as Chunk, listening().listener);
  const { calls } = toReply(draft, "chat", ["used"]);
  expect(calls.map(({ name, input }) => [name, input])).toEqual([
    ["a", {}],
    ["b", {}],
  ]);
  expect(new Set(["", "used", ...calls.map(({ id }) => id)]).size).toBe(4);
});

test.each([
  [429, "enforced_spend_limit_reached", "Limit reached", "account"],
  [400, "invalid_request_error", "Your credit balance is too low to access the API", "account"],
  [400, "invalid_request_error", "This model requires 30-day data retention", "account"],
  [400, "", "gemma:2b does not support tools", "account"],
  [400, "", "acme/x is not a valid model ID", "account"],
  [429, "rate_limit_error", "Too many tokens, please wait", "transient"],
  [400, "context_length_exceeded", "Your input is too large", "overflow"],
  [
    400,
    "exceed_context_size_error",
    "request (5000 tokens) exceeds the available context size (4096 tokens)",
    "overflow",
  ],
  [400, "", "Input is too long for requested model.", "overflow"],
  [400, "", "Range of input length should be [1, 129024]", "overflow"],
  [429, "insufficient_quota", "Allocated quota exceeded, please increase your quota limit.", "transient"],
  [429, "insufficient_quota", "You exceeded your current quota, please check your plan", "account"],
  [429, "rate_limit_exceeded", "Request too large for gpt-6-luna on tokens per min (TPM)", "overflow"],
  [413, "request_too_large", "Too large", "overflow"],
  [400, "data_inspection_failed", "Input may be inappropriate", "refused"],
  [500, "", "error parsing tool call: raw='{'", "malformed"],
  [502, "", `<html>\n${"Bad gateway ".repeat(500)}</html>`, "transient"],
])("%i %s is classed, in one short line (%#)", (status, code, message, kind) => {
  const failure = classifyFailure(
    { status, codes: [code], message },
    { label: "Acme", address: "http://acme.test", keyAdvice: "" },
  );
  expect(failure).toMatchObject({ kind, message: expect.stringMatching(/^.{20,450}$/) });
});
