import { describe, expect, test } from "vitest";
import { listConcerns } from "../../src/run/views/outcome";
import { resultOf } from "../../src/run/views/result";
import { builds, eventsOf, ONE_TASK, part, project, proposed, refused } from "../support/project";
import { approve, call, finish, gate, plan, shell, write } from "../support/script.mjs";

const planned = (more) => ({ ...ONE_TASK, planner: [plan([part("api")], more)], integrator: [finish()] });
const concerns = (run) =>
  listConcerns(run.state)
    .map(({ text }) => text)
    .join("\n");

describe("what the setup or a check rewrites", () => {
  const FILES = {
    lock: "old\n",
    "gen/index.js": "",
    ".crewboard/config.json": '{ "protected": ["vendor"] }',
    "vendor/v": "",
  };

  test("joins the proposal, is named, and is checked again; a report does not", async () => {
    const generate =
      "echo new > gen/index.js; mkdir -p gen/models; echo new > gen/models/tags.js; echo 100% > coverage.txt";
    const shop = await project(planned({ setup: "echo new > lock", checks: ["grep -q new lock", generate] }), FILES);
    const run = await shop.run();
    expect(await run.files()).toEqual(["api/index.js", "gen/index.js", "gen/models/tags.js", "lock"]);
    expect(await proposed(run, "lock")).toBe("new\n");
    expect(concerns(run)).toContain("`echo new > lock` changed lock.");
    expect(concerns(run)).toContain("created coverage.txt, which is left out");
    expect(eventsOf(run, "checks_ran").at(-1).tree).toBe(run.state.head.tree);
    expect(resultOf(run.state, []).verified).toBe(true);
  });

  test.each([
    ["on every run", "echo again >> lock", /every run/],
    ["in a protected file", "echo new > vendor/v", /protected/],
  ])("leaves the run unverified when it happens %s", async (_, check, why) => {
    const run = await (await project(planned({ checks: [check] }), FILES)).run();
    expect(resultOf(run.state, []).verified).toBe(false);
    expect(concerns(run)).toMatch(why);
    expect(await run.files()).not.toContain("vendor/v");
  });
});

test("a failed setup is reported as one, and no check as having failed", async () => {
  const run = await (await project(planned({ setup: "echo NO-REGISTRY; false", checks: ["true"] }))).run();
  expect(run.state.stop).toMatchObject({ name: "setup_failed", message: expect.stringContaining("NO-REGISTRY") });
  expect(eventsOf(run, "checks_ran")[0].results).toMatchObject([{ outcome: "not_started", setup_failed: true }]);
});

test("a check finds nothing that an agent put in Go's build cache", async () => {
  const plant = shell('mkdir -p "$GOCACHE" && touch "$GOCACHE/planted"');
  const shop = await project({
    ...planned({ checks: ['test ! -e "$GOCACHE/planted"'] }),
    api: [plant, ...builds("api")],
  });
  expect((await shop.run()).state.status).toBe("ready");
});

test.each([
  ["the user's check", true],
  ["a check that an agent named", false],
])("what %s compiled on the snapshot is there for later copies: %s", async (_, isKept) => {
  const compile = 'mkdir -p "$GOCACHE"; ls "$GOCACHE"; test -e api || touch "$GOCACHE/compiled"; echo test';
  const baseChecked = gate();
  const shop = await project({
    ...planned({ checks: [compile] }),
    api: [baseChecked.hold(shell('ls "$GOCACHE" || true')), ...builds("api")],
  });
  const run = await shop.create(isKept ? { checks: [compile] } : {});
  run.subscribe({ onEvent: ({ type }) => type === "checks_ran" && baseChecked.open() });
  await run.drive();
  const outputs = [shop.results("api")[0].text, eventsOf(run, "checks_ran").at(-1).results[0].output];
  expect(outputs.map((output) => output.includes("compiled"))).toEqual([isKept, isKept]);
  // Without this file, Go would repeat the snapshot's test results.
  expect(outputs.map((output) => output.includes("testexpire.txt"))).toEqual([isKept, isKept]);
});

test("in a first run, a command that compiles Go waits for what the snapshot's check compiles", async () => {
  const check = 'test -e api || { sleep 2; mkdir -p "$GOCACHE"; touch "$GOCACHE/compiled"; }; echo go test';
  const shop = await project({ ...planned(), api: [shell('echo go build; ls "$GOCACHE"'), ...builds("api")] });
  await shop.run({ checks: [check] });
  expect(shop.results("api")[0].text).toContain("compiled");
});

test.runIf(process.platform === "linux")("every copy has Go's modules at one path, and its own there", async () => {
  const show = 'echo "$GOMODCACHE"; mkdir -p "$GOMODCACHE" && mkdir "$GOMODCACHE/mine"';
  const shop = await project({ ...planned({ checks: [show] }), api: [shell(show), ...builds("api")] });
  const [check] = eventsOf(await shop.run(), "checks_ran").at(-1).results;
  expect(check).toMatchObject({ outcome: "passed", output: expect.stringContaining("go-modules") });
  expect(shop.results("api")[0].text).toContain(check.output.trim());
});

test("a review must judge every requirement, and one that is not met reopens the work", async () => {
  const requirements = ["Tags are saved.", "Tags are shown."];
  const judge = (...met) =>
    call("submit_review", {
      ...approve().calls[0].input,
      requirements: met.map((isMet, at) => ({ requirement: requirements[at], met: isMet })),
    });
  const shop = await project({
    ...planned({ requirements }),
    api: [...builds("api"), write("api/page.js", ""), finish()],
    reviewer: [judge(true), judge(true, false), judge(true, true)],
  });
  const run = await shop.run();
  expect(shop.results("reviewer")[0]).toEqual(refused(/Tags are shown/));
  expect(shop.fake.from("api")[2].prompt).toContain("Not met: Tags are shown.");
  expect([run.state.status, run.state.reviews.length]).toEqual(["ready", 2]);
});

test("calls that are under way count against the budget, whose message gives what was spent", async () => {
  const ids = ["a", "b", "c", "d"];
  let count = 0;
  const shop = await project({
    planner: [plan(ids.map((id) => part(id)))],
    "*": ({ agent, body }) => ({ ...write(`${agent}/${count++}`, ""), outputTokens: body.max_tokens }),
  });
  const { state } = await shop.run({ budget_usd: 0.5 });
  const { cost_usd } = resultOf(state, []);
  expect(cost_usd).toBeGreaterThanOrEqual(0.5);
  expect(cost_usd).toBeLessThan(0.6);
  expect(state.stop.message).toContain(`$${cost_usd.toFixed(2)} of`);
});

test("a listener that throws changes nothing in the run", async () => {
  const shop = await project(ONE_TASK);
  const run = await shop.create();
  run.subscribe({
    onEvent({ type }) {
      if (type === "task_merged" || type === "review_submitted") throw new Error("A listener's own fault.");
    },
  });
  await run.drive();
  expect(run.state.status).toBe("ready");
  expect(eventsOf(run, "call_finished").length).toBe(eventsOf(run, "call_started").length);
});

test.each([
  [".crewboard/roles/backend.md", "---\ntools: [read_file, teleport]\n---\n"],
  [".crewboard/roles/strict.md", "---\nname: Backend\ntools: [read_file\n---\n"],
  [".crewboard/roles/backend.md", "\0\u0001\0\0"],
])("a faulty %s is refused, and the built-in role does not stand in for it", async (path, text) => {
  const shop = await project(ONE_TASK, { [path]: text });
  await expect(shop.create()).rejects.toThrow(/The role backend cannot be used/);
});
