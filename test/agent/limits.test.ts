import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { rgPath } from "@vscode/ripgrep";
import { expect, test, vi } from "vitest";
import { resultOf } from "../../src/run/views/result";
import { builds, eventsOf, eventually, ONE_TASK, project, resume } from "../support/project";
import { call, finish, read, say, write } from "../support/script.mjs";

// Waits between tries are the models' business, and are tested there.
vi.mock("../../src/models/retry", () => ({ retryDelay: (_, retries) => (retries < 2 ? 1 : undefined) }));

const stepOf = ({ body }) => body.messages.filter(({ role }) => role === "assistant").length;
const word = (request) => "x".repeat(stepOf(request) + 1);
const busy = (request) => write(`api/${word(request)}`, "");

test.each([
  { name: "step_limit", steps: 3, api: busy, settings: { max_steps: 3 } },
  { name: "time_limit", steps: 1, api: (request) => ({ ...busy(request), hold: 20 }), settings: { max_minutes: 1e-4 } },
  { name: "repeating", steps: 6, api: (request) => read(`${"./".repeat(stepOf(request))}README.md`) },
  { name: "no_progress", steps: 4, api: () => say("All done!") },
  { name: "no_progress", steps: 20, api: (request) => read(word(request)) },
  { name: "bad_reply", steps: 4, api: () => ({ ...write("api/a", ""), stop: "max_tokens" }) },
])("an agent is stopped with $name after $steps steps, twice", async ({ name, steps, api, settings }) => {
  const shop = await project({ ...ONE_TASK, api });
  const run = await shop.run(settings);
  expect(run.state).toMatchObject({ status: "failed", tasks: [{ status: "failed", stop: { name } }] });
  expect([shop.fake.from("api").length, await run.files()]).toEqual([2 * steps, []]);
});

test("a budget in tokens pauses a model of unknown price before its next call, and a larger one goes on", async () => {
  const shop = await project({ ...ONE_TASK, api: [{ ...write("api/a", ""), outputTokens: 500_000 }, finish()] });
  const run = await shop.run({ model: "home-made", max_tokens: 400_000 });
  expect(resultOf(run.state, [])).toMatchObject({ status: "paused", stop: { name: "budget" }, cost_usd: null });
  await resume(run);
  expect([run.state.status, shop.fake.requests.length]).toEqual(["paused", 2]);
  await resume(run, { max_tokens: 900_000 });
  expect([run.state.status, shop.fake.requests.length, await run.files()]).toEqual(["ready", 4, ["api/a"]]);
});

test("a budget in dollars pauses the run before its next call", async () => {
  const shop = await project({ ...ONE_TASK, api: [{ ...write("api/a", ""), outputTokens: 500_000 }, finish()] });
  const run = await shop.run({ budget_usd: 1 });
  expect([run.state.status, run.state.stop?.name, shop.fake.requests.length]).toEqual(["paused", "budget", 2]);
});

test("a reply that is stopped after it began is charged for", async () => {
  const shop = await project({ planner: [{ ...say("Planning."), cut: "stall" }] });
  const run = await shop.create();
  const driven = run.drive();
  await new Promise((onStreamed) => run.subscribe({ onStreamed }));
  await run.stop();
  await driven;
  const [{ usage, cost_usd, reply }, ...others] = eventsOf(run, "model_called");
  expect(usage).toMatchObject({
    cache_write: shop.fake.requests[0].usage.cache_creation_input_tokens,
    estimated: true,
  });
  expect([usage.output > 1, cost_usd > 0, reply, others]).toEqual([true, true, undefined, []]);
});

test("an outage pauses the run without failing a task, and it tries again by itself until it is stopped", async () => {
  let down = true;
  const shop = await project({
    ...ONE_TASK,
    api: builds("api").map((reply) => () => (down ? { status: 529 } : reply)),
  });
  const stopped = await shop.create();
  const driven = stopped.drive();
  await eventually(() => /by itself/.test(stopped.state.stop?.message));
  await (await shop.open()).stop();
  await driven;
  expect(stopped.state).toMatchObject({ status: "paused", stop: { name: "stopped" } });
  await resume(stopped, { outage_minutes: 0 });
  expect(stopped.state).toMatchObject({ status: "paused", stop: { name: "service_down" } });

  const { setTimeout: later } = globalThis;
  const waits = [];
  stopped.subscribe({
    onEvent({ stop }) {
      if (!/by itself/.test(stop?.message)) return;
      // The breaker sets its timer straight after this event.
      const spy = vi.spyOn(globalThis, "setTimeout").mockImplementation((wake, ms) => {
        spy.mockRestore();
        down = waits.push(ms) < 2;
        return later(wake, 1);
      });
    },
  });
  await resume(stopped, { outage_minutes: 5 });
  expect([stopped.state.status, waits, eventsOf(stopped, "task_failed")]).toEqual(["ready", [10_000, 20_000], []]);
});

test("a planner that never submits a plan fails the run, and resume asks it afresh", async () => {
  const shop = await project({ ...ONE_TASK, planner: [...Array(4).fill(say("Hm.")), ...ONE_TASK.planner] });
  const run = await shop.run();
  expect(run.state).toMatchObject({ status: "failed", stop: { name: "no_progress" } });
  await resume(run);
  expect(run.state.status).toBe("ready");
});

test("a tool whose machinery fails twice running is withdrawn for five steps", async () => {
  const search = (request) => call("search", { pattern: word(request) });
  const shop = await project({ ...ONE_TASK, api: [search, search, search, ...Array(4).fill(busy), search, finish()] });
  const ripgrep = join(shop.root, "rg");
  symlinkSync(rgPath, ripgrep);
  const run = await (await shop.engine({ ripgrep })).create({ request: "Add tags" }, { unattended: true });
  run.subscribe({
    onEvent({ type, name }) {
      if (type === "call_started" && name === "search") rmSync(ripgrep, { force: true });
    },
  });
  await run.drive();
  const kinds = shop.results("api").map(({ text }) => /itself failed|withdrawn/.exec(text)?.[0]);
  expect(kinds).toEqual(["itself failed", "itself failed", "withdrawn", ...Array(4).fill(undefined), "itself failed"]);
});
