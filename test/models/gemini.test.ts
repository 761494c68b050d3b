// What conformance.test.ts, which holds for every provider, does not ask of Gemini.
import { expect, test } from "vitest";
import { FAKE_KEY } from "../support/fake-server.mjs";
import { all, call, read, say } from "../support/script.mjs";
import { serve } from "./services";
import { answered, ask, modelFor, replyIn, user } from "./support";

const FLASH = { model: "gemini-3.8-flash" };

test("signatures go back on the parts that they came on, and to no other model", async () => {
  const { model, fake } = await serve("gemini", [all(say("Both."), read("a"), read("b")), say("Done.")], FLASH);
  const turns = [user("Add tags.")];
  for (let step = 0; step < 3; step++) turns.push(...answered(replyIn(await ask(model, { turns }))));
  const sentReplies = ({ body }) => body.contents.filter(({ role }) => role === "model").map(({ parts }) => parts);
  const [first, second] = ["a", "b"].map((path) => expect.objectContaining({ args: { path } }));
  expect(sentReplies(fake.requests[2])).toEqual([
    [{ text: "Both." }, { functionCall: first, thoughtSignature: btoa("signed fc_0_0") }, { functionCall: second }],
    [{ text: "Done." }, { text: "", thoughtSignature: btoa("signed 1") }],
  ]);

  const other = await serve("gemini", [say("Hi.")], { model: "gemini-3.1-pro-preview" });
  replyIn(await ask(other.model, { turns }));
  const signatures = sentReplies(other.fake.requests[0]).flatMap((parts) =>
    parts.flatMap((part) => part.thoughtSignature ?? []),
  );
  expect(signatures).toEqual(["skip_thought_signature_validator"]);
});

test.each([
  ["gemini-3.8-flash", { includeThoughts: true, thinkingLevel: "HIGH" }, true],
  ["gemini-2.5-pro", { includeThoughts: true, thinkingBudget: 24_576 }, false],
  ["gemini-2.0-flash", undefined, false],
])("%s is asked to think with %j, and gets a result's images where it takes them", async (id, thinking, isNested) => {
  const { model, fake } = await serve("gemini", [call("view_page"), say("Nice.")], { model: id });
  const images = ["png", "gif"].map((format) => ({ media_type: `image/${format}`, data: btoa(format) }));
  const turns = [user("Look."), ...answered(replyIn(await ask(model)), { images })];
  replyIn(await ask(model, { turns, effort: "max" }));
  const { body, news } = fake.requests[1];
  expect(body.generationConfig.thinkingConfig).toEqual(thinking);
  const [results, rest] = body.contents.slice(2);
  const [image] = isNested ? results.parts[0].functionResponse.parts : rest.parts;
  expect(image).toEqual({ inlineData: { mimeType: "image/png", data: btoa("png") } });
  expect(news).toContain("takes no GIF");
});

test("cached tokens cost less, and thinking is billed as output", async () => {
  const billing = {
    promptTokenCount: 100_000,
    cachedContentTokenCount: 80_000,
    candidatesTokenCount: 1_000,
    thoughtsTokenCount: 9_000,
  };
  const { model, cost } = await serve("gemini", [{ text: "Hi.", billing }], { model: "gemini-2.5-pro" });
  const { usage } = await ask(model);
  expect(usage).toEqual({ input: 20_000, cache_read: 80_000, cache_write: 0, output: 10_000 });
  expect(cost(usage)).toBeCloseTo(0.02 * 1.25 + 0.08 * 0.125 + 0.01 * 10, 5);
});

test("a reply that breaks off is charged for what it wrote", async () => {
  const { model } = await serve("gemini", [{ text: "word ".repeat(600), cut: "socket" }]);
  expect((await ask(model)).usage).toMatchObject({ output: 1000, estimated: true });
});

const overQuota = (quotaId, limit) => ({
  status: 429,
  code: "RESOURCE_EXHAUSTED",
  message: `You exceeded your current quota. Quota exceeded for metric: input_token_count, limit: ${limit}`,
  details: [{ violations: [{ quotaId }] }, { retryDelay: "38s" }],
});

test("Google's own faults are classed, whether or not they are labelled as JSON", async () => {
  const faults = [
    [{ status: 400, message: "API key not valid. Please pass a valid API key." }, { kind: "account" }],
    [{ status: 400, code: "FAILED_PRECONDITION", message: "User location is not supported." }, { kind: "account" }],
    [{ status: 400, message: "The input token count (1200000) exceeds the maximum." }, { kind: "overflow" }],
    [{ status: 429, message: "Your prepayment credits are depleted." }, { kind: "account" }],
    [{ status: 429, message: "Your project has exceeded its monthly spending cap." }, { kind: "account" }],
    [overQuota("InputTokensPerModelPerMinute", 250000), { kind: "transient", retryAfterMs: 38_000 }],
    [overQuota("InputTokensPerModelPerMinute-FreeTier", 0), { kind: "account" }],
    [overQuota("GenerateRequestsPerDayPerProjectPerModel", 250), { kind: "account" }],
    [{ blocked: "OTHER" }, { kind: "refused" }],
    [{ stop: "RECITATION" }, { kind: "refused" }],
    [{ stop: "MALFORMED_FUNCTION_CALL" }, { kind: "malformed" }],
    [{ cut: "error" }, { kind: "transient", message: "Gemini is not available (The model is overloaded)." }],
  ];
  for (const type of ["application/json", "text/event-stream"]) {
    const replies = faults.map(([fault]) => ({ ...fault, headers: { "content-type": type } }));
    const { model } = await serve("gemini", replies);
    for (const [fault, failure] of faults) expect(await ask(model), JSON.stringify(fault)).toMatchObject({ failure });
  }
});

test("a name that cannot be part of an address is refused before any request", async () => {
  const settings = { provider: "gemini", base_url: "http://127.0.0.1:1", model: "../files?x" };
  await expect(modelFor(settings, { GEMINI_API_KEY: FAKE_KEY })).rejects.toThrow("is not the id of a Gemini model");
});
