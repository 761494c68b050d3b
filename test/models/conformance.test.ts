import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { PROVIDERS } from "../../src/models/providers";
import type { Image, Reply } from "../../src/run/schema/conversation";
import { FAKE_KEY } from "../support/fake-server.mjs";
import { all, call, read, say } from "../support/script.mjs";
import { serve } from "./services";
import { answered, ask, listening, modelFor, replyIn, requestWith, user } from "./support";

const PICTURE: Image = { media_type: "image/png", data: "UElDVFVSRQ==" };
const SCREENSHOT: Image = { media_type: "image/jpeg", data: "U0NSRUVO" };

const STOPS = {
  anthropic: { limit: "max_tokens", refusal: "refusal" },
  openai: { limit: "max_output_tokens", refusal: "content_filter" },
  gemini: { limit: "MAX_TOKENS", refusal: "SAFETY" },
};

afterEach(() => void vi.unstubAllEnvs());

/** These differ from `anthropic` and `openai` only in where requests go, which clouds.test.ts tests. */
const CLOUDS = ["bedrock", "vertex", "foundry", "azure"];

describe.each(
  PROVIDERS.filter(({ name }) => !CLOUDS.includes(name)).map(({ name, keyVariable = "" }) => ({ name, keyVariable })),
)("$name", ({ name, keyVariable }) => {
  const stops = STOPS[name as keyof typeof STOPS] ?? { limit: "length", refusal: "content_filter" };

  test("streams thinking and text, and says who asks", async () => {
    const { model, fake } = await serve(name, [{ thinking: "Let me see.", text: "Héllo 🌍", outputTokens: 7 }]);
    const { heard, listener } = listening();
    const outcome = await model.call(
      requestWith({ tags: { run: "r1", role: "数据库\r\nX: y", task: "db" } }),
      listener,
    );
    expect(outcome).toMatchObject({ reply: { text: "Héllo 🌍", thinking: "Let me see.", calls: [] } });
    expect(heard).toEqual({ starts: 1, text: "Héllo 🌍", thinking: "Let me see." });
    expect(outcome.usage).toMatchObject(name === "openai-compatible" ? { estimated: true } : { output: 7 });
    expect(outcome.usage?.input).toBeGreaterThan(20);
    expect(fake.requests).toMatchObject([
      {
        run: "r1",
        role: "数据库\r\nX: y",
        task: "db",
        system: "You build features.",
        tools: ["read_file"],
        news: "Add tags.",
      },
    ]);
  });

  test("keeps parallel calls apart, and sends them back with their results", async () => {
    const first = { ...all(read("a"), read("b"), { calls: [{ name: "list_files", json: "" }] }), thinking: "Both." };
    const { model, fake } = await serve(name, [first, read("c"), say("Done.")]);
    const reply = replyIn(await ask(model));
    expect(reply.calls).toMatchObject([
      { name: "read_file", input: { path: "a" } },
      { name: "read_file", input: { path: "b" } },
      { name: "list_files", input: {} },
    ]);
    const turns = [user("Add tags."), ...answered(reply)];
    turns.push(...answered(replyIn(await ask(model, { turns })), { failed: true }));
    expect(replyIn(await ask(model, { turns })).text).toBe("Done.");
    expect(fake.requests[1].results.map(({ text }) => text)).toEqual([
      "Ran read_file",
      "Ran read_file",
      "Ran list_files",
    ]);
    expect(fake.requests[2].results).toMatchObject([{ failed: true }]);
    expect(JSON.stringify(fake.requests[2].body)).toContain("Both.");
  });

  // Gemini sends a call's input as an object.
  if (name !== "gemini")
    test("never repairs a call whose JSON is incomplete", async () => {
      const json = '{"path": "a", "content": "hal';
      const { model } = await serve(name, [{ calls: [{ name: "write_file", json }] }, say("Sorry.")]);
      const reply = replyIn(await ask(model));
      expect(reply.calls[0]?.input).toBe(json);
      expect(await ask(model, { turns: [user("Add tags."), ...answered(reply)] })).toHaveProperty("reply");
    });

  test("sends nothing empty or ill-formed", async () => {
    const { model, fake } = await serve(name, [say(" \n"), read("a"), say("Done.")]);
    const turns = [user("Cut \ud83c")];
    for (let step = 0; step < 3; step++) turns.push(...answered(replyIn(await ask(model, { turns })), { text: "" }));
    expect(fake.requests[2].prompt.isWellFormed()).toBe(true);
    expect(await ask(model, { system: "", tools: [] })).toHaveProperty("reply");
  });

  test("goes on with a conversation that another provider began", async () => {
    const { model, fake } = await serve(name, [say("Done.")]);
    const foreign: Reply = {
      text: "Reading.",
      calls: [{ id: "functions.read_file:0", name: "read_file", input: "not JSON" }],
      raw: { api: "another", content: [{ type: "private" }] },
    };
    replyIn(await ask(model, { turns: [user("Add tags."), ...answered(foreign)] }));
    expect(fake.requests[0].prompt).toMatch(/Reading\.\s+Ran read_file/);
    expect(JSON.stringify(fake.requests[0].body)).not.toContain("private");
  });

  test.each([false, true])("sends the images of a turn and of a result (failed: %s)", async (failed) => {
    const { model, fake } = await serve(name, [call("view_page"), say("Nice.")]);
    const turns = [{ ...user("Like this."), images: [PICTURE] }];
    const reply = replyIn(await ask(model, { turns }));
    replyIn(await ask(model, { turns: [...turns, ...answered(reply, { images: [SCREENSHOT], failed })] }));
    expect(JSON.stringify(fake.requests[1].body)).toMatch(new RegExp(`${PICTURE.data}.*${SCREENSHOT.data}`));
  });

  test("classes each fault, after one request, and gives no call from a broken reply", async () => {
    const faults: [object, object][] = [
      [{ cut: "socket" }, { kind: "transient" }],
      [{ cut: "error" }, { kind: "transient" }],
      [{ cut: "end" }, { kind: "transient" }],
      [{ stop: stops.limit, outputTokens: 1000 }, { kind: "cut_off" }],
      [{ stop: stops.refusal }, { kind: "refused" }],
      [{ status: 529 }, { kind: "transient" }],
      [
        { status: 429, headers: { "retry-after": "120" } },
        { kind: "transient", retryAfterMs: 120_000 },
      ],
      [{ status: 429, code: "insufficient_quota" }, { kind: "account" }],
      [{ status: 402 }, { kind: "account" }],
      [{ status: 404 }, { kind: "account", message: expect.stringContaining("has no model") }],
      [{ status: 400, message: "prompt is too long" }, { kind: "overflow" }],
      [
        { status: 400, message: `No, ${FAKE_KEY}` },
        { kind: "bad_request", message: expect.stringContaining("(No, [key])") },
      ],
    ];
    const { model, fake } = await serve(
      name,
      faults.map(([fault]) => ({ ...read("a"), ...fault })),
    );
    const turns = [user("Add tags."), { role: "assistant" as const, text: "How?", calls: [] }, user("So.")];
    for (const [fault, failure] of faults) {
      const outcome = await ask(model, { turns });
      expect(outcome, JSON.stringify(fault)).toMatchObject({ failure });
      if ("stop" in fault) expect(outcome.usage?.input).toBeGreaterThan(0);
      if ("status" in fault) expect(outcome.usage).toBeUndefined();
    }
    expect(fake.requests).toHaveLength(faults.length);
  });

  test("rejects when it is stopped in the middle of a reply", async () => {
    const { model } = await serve(name, [{ ...read("a"), hold: new Promise(() => {}) }]);
    const stop = new AbortController();
    const listener = { ...listening(stop.signal).listener, onStart: () => stop.abort(new Error("Stopped")) };
    await expect(model.call(requestWith(), listener)).rejects.toThrow("Stopped");
  });

  test("names the variable of a key that is refused", async () => {
    const { model, models } = await serve(name, [], { key: "sk-wrong" });
    const message = expect.stringMatching(new RegExp(`refused the API key.*${keyVariable}`));
    expect(await ask(model)).toMatchObject({ failure: { kind: "account", message } });
    expect(await models.diagnose(AbortSignal.timeout(60_000))).toMatchObject([{ ok: false, detail: message }]);
  });

  test("lists its models, and passes the doctor", async () => {
    const { model, models, provider, fake } = await serve(name, [{ stop: stops.limit, outputTokens: 256 }]);
    const service = { label: name, address: fake.url, key: FAKE_KEY, keyAdvice: "Mend it." };
    expect(await provider.list(service)).toMatchObject([{ id: model.id }]);
    await expect(provider.list({ ...service, key: "sk-wrong" })).rejects.toThrow(/refused.*Mend it/);
    expect(await models.diagnose(AbortSignal.timeout(60_000))).toMatchObject([{ ok: true }]);
    expect(fake.requests).toHaveLength(name === "anthropic" || name === "openai" ? 0 : 1);
  });

  test("takes nothing from the SDK's own variables", async () => {
    for (const variable of ["API_KEY", "AUTH_TOKEN", "ADMIN_KEY", "ORG_ID", "PROJECT_ID", "WORKSPACE_ID"]) {
      for (const vendor of ["ANTHROPIC", "OPENAI"]) vi.stubEnv(`${vendor}_${variable}`, "leaked");
    }
    for (const vendor of ["ANTHROPIC", "OPENAI"])
      vi.stubEnv(`${vendor}_CUSTOM_HEADERS`, "Authorization: leaked\nX-More: leaked");
    for (const variable of ["API_KEY", "CLOUD_PROJECT"]) vi.stubEnv(`GOOGLE_${variable}`, "leaked");
    const { model, fake } = await serve(name, [say("Hi.")]);
    replyIn(await ask(model));
    expect(JSON.stringify(fake.requests[0].headers)).not.toContain("leaked");
  });

  test("tells a web page from a service that is down", async () => {
    const site = createServer((_, response) =>
      response.writeHead(200, { "content-type": "text/html", connection: "close" }).end("<html>Welcome</html>"),
    );
    onTestFinished(() => void site.close());
    await once(site.listen(0, "127.0.0.1"), "listening");
    const base_url = `http://127.0.0.1:${(site.address() as AddressInfo).port}`;
    const model = await modelFor({ provider: name, base_url, model: "m" }, { [keyVariable]: FAKE_KEY });
    expect(await ask(model)).toEqual({ failure: { kind: "account", message: expect.stringContaining(base_url) } });
    const service = { label: name, address: base_url, key: FAKE_KEY, keyAdvice: "" };
    await expect(PROVIDERS.find((known) => known.name === name)?.list(service)).rejects.toThrow(base_url);
    await once(site.close(), "close");
    expect(await ask(model)).toEqual({
      failure: { kind: "transient", message: expect.stringContaining("is running") },
    });
  });
});
