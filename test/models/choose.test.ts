import { describe, expect, test } from "vitest";
import type { Model } from "../../src/models/model";
import type { Provider } from "../../src/models/provider";
import { PROVIDERS } from "../../src/models/providers";
import { type ModelQuery, resolveRoute } from "../../src/models/route";
import { UserError } from "../../src/run/errors";
import { Settings, type SettingsInput } from "../../src/run/schema/settings";
import { startFakeAnthropic } from "../support/fake-anthropic.mjs";
import { startFakeChat } from "../support/fake-chat.mjs";
import { say } from "../support/script.mjs";
import { ask, closedAfterTest, open, replyIn } from "./support";

const KEYS = { ANTHROPIC_API_KEY: "sk-anthropic", OPENAI_API_KEY: "sk-openai" };
const WORKER: ModelQuery = { role: "backend", tier: "standard" };
const RETRY: ModelQuery = { role: "backend", tier: "fallback", model: "chosen" };
const LOCAL = { provider: "ollama", model: "qwen", context_tokens: 8000 };

test.each<[string, ModelQuery, SettingsInput, object]>([
  ["a planner's default", { role: "planner", tier: "strong" }, {}, { model: "claude-opus-5-5" }],
  ["a worker's default", WORKER, {}, { model: "claude-sonnet-5-6" }],
  ["a summary's default", { role: "summary", tier: "cheap" }, {}, { model: "claude-haiku-5-5" }],
  ["the run's model", WORKER, { model: " one " }, { model: "one" }],
  ["a blank setting", WORKER, { provider: "Anthropic ", model: "" }, { model: "claude-sonnet-5-6" }],
  ["the tier over the run", WORKER, { model: "one", models: { standard: { model: "tier" } } }, { model: "tier" }],
  [
    "the role over the tier",
    WORKER,
    { models: { backend: { model: "role" }, standard: LOCAL } },
    { model: "role", provider: { name: "anthropic" }, contextTokens: undefined },
  ],
  [
    "the task over the role",
    { ...WORKER, model: "task" },
    { models: { backend: LOCAL } },
    { model: "task", provider: { name: "ollama" }, contextTokens: undefined },
  ],
  [
    "a role's effort with its tier's model",
    WORKER,
    { models: { backend: { effort: "max" }, standard: LOCAL } },
    { model: "qwen", effort: "max", contextTokens: 8000 },
  ],
  [
    "another provider's default",
    WORKER,
    { model: "one", models: { backend: { provider: "openai" } } },
    { model: "gpt-6.1-sol" },
  ],
  ["a role named like a built-in property", { ...WORKER, role: "constructor" }, {}, { model: "claude-sonnet-5-6" }],
  ["a retry's default", RETRY, { models: { backend: LOCAL } }, { model: "claude-opus-5-5" }],
  ["a retry on the run's model", RETRY, { model: "one" }, { model: "one" }],
  ["a retry on the fallback", RETRY, { model: "one", models: { fallback: LOCAL } }, { model: "qwen" }],
])("routes %s", (_, want, settings, route) => {
  expect(resolveRoute(want, Settings.parse(settings), PROVIDERS)).toMatchObject(route);
});

test.each<[SettingsInput, object, RegExp]>([
  [{}, {}, /no API key for Anthropic.*Set ANTHROPIC_API_KEY/],
  [{}, { ANTHROPIC_API_KEY: " \n" }, /no API key/],
  [{}, { ANTHROPIC_API_KEY: "“sk-secret”" }, /not ASCII.*ANTHROPIC_API_KEY/],
  [{}, { ANTHROPIC_API_KEY: "sk-secret\nmore" }, /line break/],
  [{ provider: "acme" }, KEYS, /no provider "acme".*anthropic, openai/],
  [{ models: { docs: { provider: "acme" } } }, KEYS, /no provider "acme"/],
  [{ models: { cheap: { provider: "openrouter", model: "m" } } }, KEYS, /OPENROUTER_API_KEY/],
  [{ provider: "ollama" }, {}, /no default model.*--model/],
  [{ models: { docs: { provider: "ollama" } } }, KEYS, /no default model for "docs"/],
  [{ provider: "openai-compatible", model: "m" }, {}, /needs an address.*--base-url.*OPENAI_BASE_URL/],
  [{ base_url: "localhost:8080" }, KEYS, /not a web address/],
  [{}, { ...KEYS, ANTHROPIC_BASE_URL: "nowhere" }, /ANTHROPIC_BASE_URL is not a web address/],
  [{ base_url: "https://me:secret@gateway.test" }, KEYS, /a password/],
  [
    { models: { docs: { base_url: "https://other.test" } } },
    KEYS,
    /no API key.*other\.test.*only if ANTHROPIC_BASE_URL/,
  ],
])("refuses %j with %j", async (settings, env, message) => {
  const error = await open(settings, env).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UserError);
  expect(error.message).toMatch(message);
  expect(error.message).not.toContain("secret");
});

test("a host's advice ends the message about a missing key", async () => {
  await expect(open({}, {}, { keyAdvice: "Run Set API Key." })).rejects.toThrow(/\. Run Set API Key\.$/);
});

test("a word that stands in for a key is no secret", async () => {
  const models = await open({ provider: "ollama", model: "m" }, { OLLAMA_API_KEY: "none" });
  expect(models.keys).toEqual([]);
});

describe("a key goes only where it belongs", () => {
  test.each<[string, (url: string) => [SettingsInput, object?], string | undefined]>([
    ["--base-url", (base_url) => [{ provider: "openai-compatible", base_url }], "Bearer sk-openai"],
    ["OPENAI_BASE_URL", (url) => [{ provider: "openai-compatible" }, { OPENAI_BASE_URL: url }], "Bearer sk-openai"],
    ["a preset", (base_url) => [{ provider: "ollama", base_url }], undefined],
    [
      "a preset's own",
      (base_url) => [{ provider: "openrouter", base_url }, { OPENROUTER_API_KEY: "sk-or\r\n" }],
      "Bearer sk-or",
    ],
    [
      "one role's address",
      (base_url) => [{ models: { backend: { provider: "openai-compatible", model: "m", base_url } } }],
      undefined,
    ],
  ])("%s", async (_, setUp, authorization) => {
    const fake = await closedAfterTest(startFakeChat("llama.cpp", () => say("Hi."), { key: null }));
    const [settings, env] = setUp(fake.url);
    const models = await open({ model: "m", ...settings }, { ...KEYS, ...env });
    replyIn(await ask((await models.pick(WORKER)).model));
    expect(fake.requests[0].headers.authorization).toBe(authorization);
  });

  test("a stored key wins at its own address, in a run with two providers", async () => {
    const hosted = await closedAfterTest(startFakeAnthropic(() => say("Hosted."), { key: "sk-stored-0123456789" }));
    const local = await closedAfterTest(startFakeChat("ollama", () => say("Local."), { key: null }));
    const settings = { base_url: `${hosted.url}/`, models: { backend: { ...LOCAL, base_url: local.url } } };
    const storedKey = async (address: string) => (address === hosted.url ? "sk-stored-0123456789" : undefined);
    const models = await open(settings, KEYS, { storedKey });
    expect([hosted.requests, local.requests, models.keys]).toEqual([[], [], ["sk-stored-0123456789"]]);
    expect(replyIn(await ask((await models.pick({ role: "planner", tier: "strong" })).model)).text).toBe("Hosted.");
    expect(replyIn(await ask((await models.pick(WORKER)).model)).text).toBe("Local.");
    expect(local.requests[0].headers).not.toHaveProperty("authorization");
  });
});

test.each<[object, number[]]>([
  [{}, [1_000_000, 128_000, 32_000]],
  [{ max_output_tokens: 50_000 }, [1_000_000, 50_000, 50_000]],
  [{ context_tokens: 8000 }, [8000, 2000, 2000]],
])("sizes a model by %j", async (backend, sizes) => {
  const { model, maxOutputTokens } = await (await open({ models: { backend } }, KEYS)).pick(WORKER);
  expect([model.contextTokens, model.maxOutputTokens, maxOutputTokens]).toEqual(sizes);
});

test.each<[string, object, number | null]>([
  ["claude-sonnet-5-6", { output: 50_000 }, 0.5],
  ["claude-opus-5-5", { input: 1e6, cache_read: 1e6, cache_write: 1e6 }, 9.2],
  ["claude-haiku-4-5-20251001", { input: 1e6 }, 1],
  ["claude-haiku-5-5", { input: 100_000 }, 0.01],
  ["claude-haiku-5-5", { input: 100_000, cache_read: 100_000 }, 0.055],
  ["mine", { input: 1e6, cache_read: 1e6, output: 1e6, billed_usd: 9 }, 4],
  ["unheard-of", { input: 1 }, null],
  ["constructor", { input: 1 }, null],
])("prices %s at %j", async (model, usage, dollars) => {
  const { cost } = await (await open({ model, prices: { mine: { input: 1, output: 2 } } }, KEYS)).pick(WORKER);
  expect(cost({ input: 0, output: 0, cache_read: 0, cache_write: 0, ...usage })).toBe(dollars);
});

test("a host's provider needs no key, has no list price, and is tried again after it failed to connect", async () => {
  let signedIn = false;
  const provider: Provider = {
    name: "editor",
    label: "The editor",
    needsKey: false,
    defaults: {},
    list: async () => [],
    async connect({ model }) {
      if (!signedIn) throw new UserError("Sign in.");
      return { id: model, contextTokens: 1000, maxOutputTokens: 100 } as Model;
    },
  };
  const models = await open({ provider: "editor", model: "claude-sonnet-5-6" }, {}, { providers: [provider] });
  await expect(models.pick(WORKER)).rejects.toThrow("Sign in.");
  expect(await models.diagnose(new AbortController().signal)).toMatchObject([{ ok: false, detail: "Sign in." }]);
  signedIn = true;
  expect((await models.pick(WORKER)).cost({ input: 1, output: 1, cache_read: 0, cache_write: 0 })).toBeNull();
});
