import { expect, test } from "vitest";
import { builds, eventsOf, gave, ONE_TASK, part, project, refused, resume, statuses } from "../support/project";
import { all, call, finish, gate, plan, read, refuse, write } from "../support/script.mjs";

const waitFor = (id) => call("wait_for", { task: id });
const message = (to, text) => call("send_message", { to, text });

test("wait_for gives up the only slot, brings the other's files, and refuses cycles", async () => {
  const shop = await project({
    planner: [plan([part("web"), part("api"), part("docs", { depends_on: ["web"] }), part("bad")])],
    web: [
      all(write("web/a", "a"), ...["web", "docs", "nobody", "api", "bad"].map(waitFor), read("api/index.js")),
      finish(),
    ],
    api: [waitFor("web"), ...builds("api")],
    docs: builds("docs"),
    bad: refuse,
  });
  const run = await shop.run({ parallel: 1 });
  expect(shop.results("web")).toEqual([
    gave(),
    refused(/cycle/),
    refused(/cycle/),
    refused(/no task/),
    gave(/Built api/),
    gave(/failed/),
    gave(/api/),
  ]);
  expect(shop.results("api")[0]).toEqual(refused(/cycle/));
  expect(await run.files()).toEqual(["api/index.js", "docs/index.js", "web/a"]);
});

test("a pair's eleventh message is refused and the user is told; one to a finished task goes on the board", async () => {
  const sent = gate();
  const shop = await project({
    planner: [plan([part("api"), part("web"), part("docs", { depends_on: ["api"] })])],
    api: [
      ...Array.from({ length: 11 }, (_, at) => message("web", `word ${at}.`)),
      sent.opens(builds("api")[0]),
      finish(),
    ],
    web: [sent.hold(write("web/a", "")), finish()],
    docs: [all(message("api", "TOO-LATE"), message("docs", "Me.")), ...builds("docs")],
  });
  const run = await shop.run();
  expect(shop.results("api").slice(0, 11)).toEqual([...Array(10).fill(gave()), refused(/10 messages/)]);
  expect(shop.fake.from("web")[1].prompt.match(/word \d+/g)).toHaveLength(10);
  expect(run.state.notices).toEqual([expect.stringMatching(/api and web/)]);
  expect(shop.fake.from("docs")[1].results).toEqual([gave(/board/), refused(/no other task/)]);
  expect(shop.fake.from("reviewer")[0].prompt).toContain("TOO-LATE");
});

test("a write outside the scope and a stale write to the board are refused", async () => {
  const post = (value, expected_version?) => call("board_write", { key: "notes/a", value, expected_version });
  const tries = all(write("web/a.js", ""), post("one"), post("two", 1), post("stale", 1), post("blind"));
  const shop = await project({ ...ONE_TASK, api: [tries, ...builds("api")] });
  await shop.run();
  const stale = refused(/is at version 2/);
  expect(shop.fake.from("api")[1].results).toEqual([refused(/outside your scope/), gave(), gave(), stale, stale]);
});

test.each([
  [6, false],
  [7, true],
])("a review that says yes with a score of %i approves: %s", async (score, approved) => {
  const shop = await project({
    ...ONE_TASK,
    reviewer: [call("submit_review", { approved: true, score, summary: "" })],
  });
  expect(eventsOf(await shop.run(), "review_submitted")[0].review.approved).toBe(approved);
});

test("a task that is retried in the middle of a call starts afresh, with no failure against it", async () => {
  const shop = await project({ ...ONE_TASK, api: [call("search", { pattern: "shop" }), ...builds("api")] });
  const run = await shop.create();
  const unsubscribe = run.subscribe({
    onEvent({ type, name }) {
      if (type !== "call_started" || name !== "search") return;
      unsubscribe();
      void run.steer({ type: "retry_task", task: "api" });
    },
  });
  await run.drive();
  expect([run.state.status, run.state.tasks[0].pass, eventsOf(run, "task_failed")]).toEqual(["ready", 2, []]);
});

test("a failed task's dependents are skipped, the rest is reviewed, and resume builds what is missing", async () => {
  const shop = await project({
    planner: [plan([part("api"), part("web", { depends_on: ["api"] }), part("docs")])],
    api: [write("api/half", ""), refuse(), write("api/half", ""), refuse(), ...builds("api")],
    web: builds("web"),
    docs: builds("docs"),
  });
  const run = await shop.run();
  expect(statuses(run)).toEqual({ api: "failed", web: "skipped", docs: "done" });
  expect([run.state.status, await run.files()]).toEqual(["needs_attention", ["docs/index.js"]]);
  await resume(run);
  expect([run.state.status, await run.files()]).toEqual(["ready", ["api/index.js", "docs/index.js", "web/index.js"]]);
  expect(shop.fake.from("docs")).toHaveLength(2);
});

test("a contract's path is held to the same rules for names as an agent's write", async () => {
  const contracts = ["shared/nul.ts", "git~1/a.ts", "SRC/a.ts"].map((path, at) => ({
    key: `c/${at}`,
    value: "",
    path,
  }));
  const planner = [plan([part("api")], { contracts }), ...ONE_TASK.planner];
  const shop = await project({ ...ONE_TASK, planner }, { "src/b.ts": "" });
  await shop.run();
  expect(shop.results("planner")).toEqual([refused(/Windows.*part of \.git.*only in case/s)]);
});
