import { expect, test } from "vitest";
import { closedAfterTest } from "../models/support";
import { startFakeResponses } from "../support/fake-responses.mjs";
import { FAKE_KEY } from "../support/fake-server.mjs";
import { eventsOf, project } from "../support/project";
import { call, flaky, script } from "../support/script.mjs";

test("a reply that breaks off without its usage is charged by estimate, and a refused request is not", async () => {
  const planner = [flaky(call("submit_answer", { answer: "So." }), { status: 529 }, { cut: "socket" })];
  const fake = await closedAfterTest(startFakeResponses(script({ planner }), { models: ["gpt-6-luna"] }));
  const shop = await project({});
  const engine = await shop.engine({ env: { ...shop.env, OPENAI_API_KEY: FAKE_KEY } });
  const settings = { unattended: true, provider: "openai", base_url: fake.url, model: "gpt-6-luna" };
  const run = await engine.create({ request: "Explain it" }, settings);
  await run.drive();
  expect(fake.requests).toHaveLength(3);
  expect(eventsOf(run, "model_called").map(({ usage }) => usage.estimated)).toEqual([true, undefined]);
});
