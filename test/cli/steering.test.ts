import { expect, test } from "vitest";
import { builds, eventually, nextAsk, ONE_TASK, part, project, statuses } from "../support/project";
import { processesWith } from "../support/project-folder.mjs";
import { call, finish, gate, plan, shell, write } from "../support/script.mjs";

const BOLD = "\u001b[1m";
const ASKING = {
  ...ONE_TASK,
  api: [call("ask_user", { question: "Which?", options: ["Red", "Mauve"] }), ...builds("api")],
};

async function atTerminal(shop, args, dialogue, env?) {
  const { child, printed, ended } = shop.start(args, { terminal: true, env });
  let seen = 0;
  for (const [prompt, keys] of dialogue) {
    seen = await eventually(() => printed.stdout.indexOf(prompt, seen) + 1);
    child.stdin.write(keys);
  }
  return ended;
}

test("at a terminal a plan is sent back and approved, and a question outlasts Ctrl+C", async () => {
  const shop = await project({ ...ASKING, planner: () => ONE_TASK.planner[0] });
  const first = await atTerminal(
    shop,
    ["run", "Add tags"],
    [
      ["Build this?", "Be brief\r"],
      ["Build api", ""],
      ["Build this?", "y\r"],
      ["2. Mauve", "\u0003"],
    ],
  );
  expect(first).toMatchObject({ code: 130, stdout: expect.stringContaining(BOLD) });
  expect(first.stdout.match(/api asks/g)).toHaveLength(1);
  expect(shop.fake.from("planner")[1].prompt).toContain("Be brief");

  const second = await atTerminal(shop, ["resume"], [["2. Mauve", "2\r"]], { NO_COLOR: "1" });
  expect(second).toMatchObject({ code: 0, stdout: expect.not.stringContaining(BOLD) });
  expect(shop.results("api")[0].text).toContain("Mauve");
});

test("at a terminal a live line shows each open task", async () => {
  const held = gate();
  const shop = await project({
    planner: [plan([part("api"), part("web", { depends_on: ["api"] })])],
    api: [write("api/a", ""), held.hold(finish())],
    web: builds("web"),
  });
  const { printed, ended } = shop.start(["run", "Add tags", "--yes"], { terminal: true, env: { NO_COLOR: "1" } });
  await eventually(() => /Building · \$.*\s+api {2}.+\s+web {2}Waiting to start/.test(printed.stdout));
  held.open();
  expect(await ended).toMatchObject({ code: 0 });
});

test("a second terminal answers as the first would", async () => {
  const shop = await project(ASKING);
  const run = await shop.create({ unattended: false });
  const driven = run.drive();
  await nextAsk(run, "plan");
  expect(await shop.cli(["answer", "yes"])).toMatchObject({ code: 0 });
  expect(run.state.planFeedback).toEqual([]);
  await nextAsk(run, "question");
  expect((await shop.cli(["show"])).stdout).toMatch(/Which\?.*Mauve/);
  await shop.cli(["answer", "2"]);
  await driven;
  expect(shop.results("api")[0].text).toContain("Mauve");
  expect(await shop.cli(["answer", "1"])).toMatchObject({ code: 2 });
});

test("a second terminal sends a note, and stops, takes, skips and retries tasks", async () => {
  const noted = gate();
  const never = gate();
  const again = gate();
  const shop = await project({
    planner: [plan([part("api"), part("half"), part("web", { depends_on: ["half"] }), part("slow")])],
    api: [write("api/a", ""), noted.hold(finish()), finish()],
    half: [write("half/a", ""), never.hold(finish())],
    web: builds("web"),
    slow: ({ results }) => ({ ...builds("slow")[results.length], hold: again.opened }),
  });
  const run = await shop.create();
  const driven = run.drive();
  await Promise.all([noted.reached, never.reached]);
  const steer = async (...args) => expect(await shop.cli(args)).toMatchObject({ code: 0, stderr: "" });

  await Promise.all([steer("note", "api", "Use", "tabs"), steer("stop", "half"), steer("retry", "slow")]);
  await eventually(() => run.state.tasks[1].partial);
  expect(statuses(run)).toMatchObject({ half: "cancelled", web: "skipped" });
  await steer("take", "half");
  await steer("skip", "half");
  expect(await shop.cli(["skip", "nobody"])).toMatchObject({ code: 2, stderr: expect.stringContaining("api, half") });
  noted.open();
  again.open();
  await driven;
  expect(shop.fake.from("api")[2]).toMatchObject({
    results: [{ failed: true }],
    news: expect.stringContaining("Use tabs"),
  });
  expect(run.state.tasks.map(({ status, pass }) => `${status} ${pass}`)).toEqual([
    "done 1",
    "skipped 1",
    "done 1",
    "done 2",
  ]);
  expect(await run.files()).toEqual(["api/a", "half/a", "slow/index.js", "web/index.js"]);
});

test.each([
  { how: "crewboard stop", code: 3, sleep: "sleep 7002", end: (shop) => shop.cli(["stop"]) },
  { how: "Ctrl+C", code: 130, sleep: "sleep 7003", end: (_, child) => child.kill("SIGINT") },
  { how: "a kill", code: null, sleep: "sleep 7004", end: (_, child) => child.kill("SIGKILL") },
])("no process outlives $how, and the command is reported and not run again", async ({ code, sleep, end }) => {
  const command = `echo ran >> api/log; (setsid ${sleep} &); ${sleep} & wait`;
  const shop = await project({ ...ONE_TASK, api: [shell(command), finish()] }, { "api/log": "" });
  const { child, ended } = shop.start(["run", "--yes", "Add tags"]);
  await eventually(() => processesWith(sleep).filter((line) => line.endsWith(sleep)).length >= 2);
  await end(shop, child);
  expect(await ended).toMatchObject({ code });
  // A process that is killed cannot wait for its commands to end.
  if (code === null) await eventually(() => processesWith(sleep).length === 0);
  expect(processesWith(sleep)).toEqual([]);

  expect(await shop.cli(["resume", "--yes", "--apply"])).toMatchObject({ code: 0 });
  expect([shop.results("api")[0].text, shop.read("api/log")]).toEqual([expect.stringContaining("cut off"), "ran\n"]);
});
