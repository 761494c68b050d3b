// What holds for a run that stopped short, or that the user comes back to.
import { expect, test } from "vitest";
import { checkResults } from "../../src/run/state/queries";
import { answering, builds, eventually, ONE_TASK, part, project, resume } from "../support/project";
import { call, finish, plan, read, shell, write } from "../support/script.mjs";

const outcomes = (results) => results.map(({ command, outcome }) => `${command}: ${outcome}`);

test("checks on the choice are confined and attended, whatever the last drive was", async () => {
  const shop = await project(ONE_TASK);
  const reachesProject = `test -e '${shop.folder}/README.md'`;
  const run = await shop.run({ sandbox: false, checks: [reachesProject] });
  expect(run.state.status).toBe("ready");
  const checking = run.checkChosen(new AbortController().signal);
  expect(run.driver()).toBe("here");
  expect(outcomes(await checking)).toEqual([`${reachesProject}: failed`]);
  expect([run.state.settings.unattended, run.state.status, run.driver()]).toEqual([false, "needs_attention", "nobody"]);
});

test("a check that is added to the config counts from the next drive", async () => {
  const shop = await project({ ...ONE_TASK, integrator: [finish("Nothing to repair.")] });
  const run = await shop.run();
  shop.put(".crewboard/config.json", '{ "checks": ["false"] }');
  await resume(run);
  const results = checkResults(run.state, run.state.head.tree);
  expect([run.state.status, outcomes(results)]).toEqual(["needs_attention", ["false: failed"]]);
});

test("an integrator that is resumed is told again what fails", async () => {
  const check = "test -e api/fixed || { echo the-cause; false; }";
  const looks = [read("README.md"), read("api/index.js")];
  const shop = await project({ ...ONE_TASK, integrator: [...looks, write("api/fixed", "x"), finish()] });
  const run = await shop.run({ checks: [check], max_steps: 2 });
  expect(run.state.integrator.status).toBe("failed");
  await resume(run, { max_steps: 9 });
  expect([shop.fake.from("integrator")[2].prompt, run.state.status]).toEqual([
    expect.stringMatching(/repair the failures.*the-cause/s),
    "ready",
  ]);
});

test("a setup that failed runs again once another host is allowed", async () => {
  const shop = await project({
    planner: [plan([part("api")], { setup: "echo tried >> api/log; false" })],
    api: [write("api/a", "a"), shell("true"), call("ask_user", { question: "Now?" }), shell("cat api/log"), finish()],
  });
  const run = await shop.create({ unattended: false });
  answering(run, () => {
    void run.steer({ type: "allow_host", host: "localhost" });
    return "Yes";
  });
  await run.drive();
  expect(shop.results("api")[3].text).toContain("tried\ntried");
});

/** A run that is stopped while `web`, which follows `api`, waits for an answer. */
async function stoppedMidway(api) {
  const shop = await project({
    planner: [plan([part("api"), part("web", { depends_on: ["api"] })])],
    api,
    web: [write("web/half", "half"), call("ask_user", { question: "Go on?" })],
  });
  const run = await shop.create({ unattended: false });
  const asks = answering(run, () => undefined);
  void run.drive();
  await eventually(() => asks.some(({ agent }) => agent === "web"));
  await run.stop();
  return run;
}

test("a migration that drops data is flagged in a run that never reached its review", async () => {
  const run = await stoppedMidway([write("api/migrations/002.sql", "DROP TABLE users;\n"), finish()]);
  expect([run.state.status, run.state.flags.map(({ kind }) => kind)]).toEqual(["paused", ["data_loss"]]);
});

test("a task that is stopped while the run is paused keeps its partial work", async () => {
  const run = await stoppedMidway(builds("api"));
  await run.steer({ type: "stop_task", task: "web" });
  await resume(run);
  expect(run.state.tasks[1].partial).toMatchObject({ files: ["web/half"], status: "kept" });
});
