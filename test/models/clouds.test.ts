import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { crc32 } from "node:zlib";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { findCredentialsFailure } from "../../src/models/failures";
import { PROVIDERS } from "../../src/models/providers";
import { resolveAddress } from "../../src/models/service";
import { startFakeAnthropic } from "../support/fake-anthropic.mjs";
import { startFakeResponses } from "../support/fake-responses.mjs";
import { FAKE_KEY } from "../support/fake-server.mjs";
import { read } from "../support/script.mjs";
import { answered, ask, closedAfterTest, modelFor, open, replyIn, user } from "./support";

afterEach(() => void vi.unstubAllEnvs());

function toUint32(value) {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

/** One event in the binary stream that Bedrock answers with. */
function toAwsFrame(fields, body) {
  const headers = Buffer.concat(
    Object.entries(fields).map(([name, value]) =>
      Buffer.from([name.length, ...Buffer.from(name), 7, 0, value.length, ...Buffer.from(value)]),
    ),
  );
  const payload = Buffer.from(JSON.stringify(body));
  const lengths = Buffer.concat([toUint32(16 + headers.length + payload.length), toUint32(headers.length)]);
  const frame = Buffer.concat([lengths, toUint32(crc32(lengths)), headers, payload]);
  return Buffer.concat([frame, toUint32(crc32(frame))]);
}

const toAwsChunk = (event) =>
  toAwsFrame({ ":event-type": "chunk", ":message-type": "event" }, { bytes: Buffer.from(event).toString("base64") });

async function listen(respond) {
  const server = createServer(respond);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** A cloud in front of the fake of Anthropic's API, which judges each request by that API's rules. */
async function startCloud() {
  const fake = await closedAfterTest(startFakeAnthropic(() => read("a.js"), { key: null }));
  const received = [];
  const url = await listen(async (request, response) => {
    const body = await json(request);
    received.push({ url: decodeURIComponent(request.url), headers: request.headers, body });
    const onward = JSON.stringify({ model: "m", ...body, stream: true });
    const events = await (await fetch(`${fake.url}/v1/messages`, { method: "POST", body: onward })).text();
    if (!request.url.includes("/model/"))
      return response.writeHead(200, { "content-type": "text/event-stream" }).end(events);
    response.writeHead(200, { "content-type": "application/vnd.amazon.eventstream" });
    response.end(Buffer.concat(events.match(/(?<=^data: ).*/gm).map(toAwsChunk)));
  });
  return { url, received };
}

const BEDROCK = "/model/global.anthropic.claude-sonnet-5-6/invoke-with-response-stream";

test.each([
  ["bedrock", { AWS_BEARER_TOKEN_BEDROCK: FAKE_KEY }, BEDROCK, { authorization: `Bearer ${FAKE_KEY}` }],
  [
    "bedrock",
    { AWS_REGION: "eu-west-1", AWS_ACCESS_KEY_ID: "DUMMY", AWS_SECRET_ACCESS_KEY: "dummy" },
    BEDROCK,
    { authorization: expect.stringMatching(/^AWS4-HMAC-SHA256 Credential=DUMMY\/\d+\/eu-west-1\/bedrock/) },
  ],
  [
    "vertex",
    { CLOUDSDK_AUTH_ACCESS_TOKEN: FAKE_KEY, ANTHROPIC_VERTEX_PROJECT_ID: "shop", CLOUD_ML_REGION: "us-east5" },
    "/projects/shop/locations/us-east5/publishers/anthropic/models/claude-sonnet-5-6:streamRawPredict",
    { authorization: `Bearer ${FAKE_KEY}` },
  ],
  [
    "foundry",
    { ANTHROPIC_FOUNDRY_API_KEY: FAKE_KEY, ANTHROPIC_FOUNDRY_RESOURCE: "shop" },
    "/v1/messages",
    { "x-api-key": FAKE_KEY },
  ],
])("Claude on %s is reached with %j, and has a price", async (provider, env, url, headers) => {
  const others = { ANTHROPIC_API_KEY: "leaked", ANTHROPIC_CUSTOM_HEADERS: "X-More: leaked" };
  const offline = { AWS_EC2_METADATA_DISABLED: "true", METADATA_SERVER_DETECTION: "none", AWS_PROFILE: undefined };
  for (const [name, value] of Object.entries({ ...env, ...others, ...offline })) vi.stubEnv(name, value);
  const cloud = await startCloud();
  const models = await open({ provider, base_url: cloud.url }, env);
  const { model, cost } = await models.pick({ role: "backend", tier: "standard" });
  const outcome = await ask(model);
  expect(replyIn(outcome).calls).toMatchObject([{ name: "read_file", input: { path: "a.js" } }]);
  expect(cloud.received).toMatchObject([{ url, headers: { ...headers, "x-crewboard-role": "backend" } }]);
  expect(JSON.stringify(cloud.received)).not.toContain("leaked");
  expect(cost(outcome.usage)).toBeGreaterThan(0);
});

test("credentials that cannot be found pause the run, and are not waited out", async () => {
  vi.stubEnv("GOOGLE_APPLICATION_CREDENTIALS", "/no/such/file.json");
  vi.stubEnv("METADATA_SERVER_DETECTION", "none");
  const model = await modelFor({ provider: "vertex", base_url: (await startCloud()).url });
  expect(await ask(model)).toEqual({
    failure: { kind: "account", message: expect.stringContaining("no credentials") },
  });
});

test("a token that cannot be renewed for want of a network is waited for", () => {
  const error = new Error("Failed to acquire Google OAuth credentials.", { cause: new Error("getaddrinfo EAI_AGAIN") });
  expect(findCredentialsFailure(error, { label: "Vertex", address: "", keyAdvice: "" })?.kind).toBe("transient");
});

test.each([
  ["throttlingException", "Too many tokens, please wait before trying again.", "transient"],
  ["validationException", "Input is too long for requested model.", "overflow"],
  ["validationException", "Malformed input request", "bad_request"],
])("Bedrock's %s in a stream (%s) is %s", async (type, message, kind) => {
  const frame = toAwsFrame({ ":exception-type": type, ":message-type": "exception" }, { message });
  const base_url = await listen((_, response) =>
    response.writeHead(200, { "content-type": "application/vnd.amazon.eventstream" }).end(frame),
  );
  const model = await modelFor({ provider: "bedrock", base_url }, { AWS_BEARER_TOKEN_BEDROCK: FAKE_KEY });
  expect(await ask(model)).toMatchObject({ failure: { kind, message: expect.stringContaining(message.slice(0, 15)) } });
});

test("Azure OpenAI takes a deployment's name as the model, and its first reply shows that it reasons", async () => {
  const fake = await closedAfterTest(startFakeResponses(() => read("a.js")));
  const model = await modelFor(
    { provider: "azure", base_url: fake.url, model: "ours" },
    { AZURE_OPENAI_API_KEY: FAKE_KEY },
  );
  const turns = [user("Add tags."), ...answered(replyIn(await ask(model)))];
  expect(replyIn(await ask(model, { turns, effort: "high" })).calls).toHaveLength(1);
  expect(fake.requests).toMatchObject([{ model: "ours" }, { body: { reasoning: { effort: "high" } } }]);
});

test.each([
  ["bedrock", { AWS_DEFAULT_REGION: "eu-west-1" }, "https://bedrock-runtime.eu-west-1.amazonaws.com"],
  ["vertex", {}, "https://aiplatform.googleapis.com/v1"],
  ["vertex", { CLOUD_ML_REGION: "us-east5" }, "https://us-east5-aiplatform.googleapis.com/v1"],
  ["foundry", { ANTHROPIC_FOUNDRY_RESOURCE: "shop" }, "https://shop.services.ai.azure.com/anthropic"],
  ["azure", { AZURE_OPENAI_ENDPOINT: "https://shop.openai.azure.com/" }, "https://shop.openai.azure.com/openai/v1"],
])("%s with %j is at %s", (name, env, address) => {
  const provider = PROVIDERS.find((known) => known.name === name);
  expect(resolveAddress(provider, undefined, env)).toBe(address);
});

test.each([
  ["bedrock", "global.anthropic.claude-opus-5-5", 0.4],
  ["bedrock", "us.anthropic.claude-opus-5-5", 0.44],
  ["bedrock", "eu.anthropic.claude-sonnet-5-6", 0.22],
  ["bedrock", "apac.anthropic.claude-opus-5-5", 0.44],
  ["bedrock", "arn:aws:bedrock:eu-west-1:1:inference-profile/eu.anthropic.claude-opus-5-5", 0.44],
  ["vertex", "claude-haiku-4-5@20251001", 0.1],
  ["azure", "gpt-6-astra", 1],
  ["azure", "ours", null],
  ["ollama", "deepseek-r1", null],
  ["ollama", "gpt-oss", null],
])("on %s, 100,000 tokens of input to %s cost %d", async (provider, model, usd) => {
  const { keyVariable } = PROVIDERS.find(({ name }) => name === provider);
  const models = await open({ provider, model, base_url: "http://127.0.0.1:1" }, { [keyVariable]: FAKE_KEY });
  const { cost } = await models.pick({ role: "backend", tier: "standard" });
  expect(cost({ input: 100_000, output: 0, cache_read: 0, cache_write: 0 })).toEqual(usd && expect.closeTo(usd));
});
