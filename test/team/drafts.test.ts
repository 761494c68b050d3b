// Tasks that run their code against each other's unmerged files.
import { expect, test } from "vitest";
import { builds, eventsOf, gave, part, project, proposed, refused, statuses } from "../support/project";
import { all, call, finish, gate, plan, read, refuse, shell, write } from "../support/script.mjs";

const take = (...tasks) => call("take_drafts", { tasks });
const opensThenWaits = (opened, awaited, reply) => () => {
  opened.open();
  return awaited.opened.then(() => reply);
};

test("two tasks take each other's drafts, and each merges only its own files", async () => {
  const apiHasTaken = gate();
  const shop = await project({
    planner: [plan([part("api"), part("web", { verify: "test -f api/a" })])],
    api: [
      all(write("api/a", "first"), take("web"), read("web/b"), write("web/b", "mine")),
      apiHasTaken.opens(all(call("wait_for", { task: "web" }), finish())),
    ],
    web: [all(write("web/b", "page"), take("api", "web"), shell("cat api/a")), apiHasTaken.hold(finish())],
  });
  const run = await shop.run();
  expect(shop.results("api")).toEqual([gave(), gave(/draft of web: web\/b/), gave(/page/), refused(/belongs to web/)]);
  expect(shop.results("web")).toEqual([gave(), gave(/draft of api: api\/a/), gave(/first/)]);
  expect(Object.fromEntries(eventsOf(run, "task_merged").map(({ task, files }) => [task, files]))).toEqual({
    api: ["api/a"],
    web: ["web/b"],
  });
  expect([run.state.status, run.state.notices, eventsOf(run, "finish_refused")]).toEqual(["ready", [], []]);
});

test("a later draft replaces the one that was taken, and then the merged work does", async () => {
  const [tookFirst, sharedSecond, tookSecond] = [gate(), gate(), gate()];
  const shop = await project({
    planner: [plan([part("api"), part("web")])],
    api: [
      all(write("api/a", "first"), write("api/gone", ""), shell("true")),
      tookFirst.hold(all(write("api/a", "second"), call("delete_file", { path: "api/gone" }), shell("true"))),
      opensThenWaits(sharedSecond, tookSecond, all(write("api/a", "last"), finish())),
    ],
    web: [
      all(write("web/b", ""), take("api"), take("api")),
      opensThenWaits(tookFirst, sharedSecond, all(take("api"), shell("cat api/*; ls api"))),
      tookSecond.opens(all(shell("echo formatted > api/a"), call("wait_for", { task: "api" }), read("api/a"))),
      finish(),
    ],
  });
  const run = await shop.run();
  expect(shop.results("web").slice(2)).toEqual([
    gave(/nothing new/),
    gave(/draft of api: api\/a\./),
    gave(/^seconda\n\[Exit/),
    gave(),
    gave(/now holds all/),
    gave(/last/),
  ]);
  expect([await run.files(), await proposed(run, "api/a")]).toEqual([["api/a", "web/b"], "last"]);
});

test("the draft of a task that fails is never proposed, and one that cannot come first is refused", async () => {
  const took = gate();
  const shop = await project({
    planner: [plan([part("api"), part("web"), part("docs", { depends_on: ["web"] })])],
    api: [all(write("api/half", ""), shell("true")), () => took.opened.then(refuse), refuse()],
    web: [all(write("web/b", ""), take("api"), take("docs"), take("nobody")), took.opens(finish())],
    docs: builds("docs"),
  });
  const run = await shop.run();
  expect(shop.results("web").slice(1)).toEqual([gave(/api\/half/), refused(/cycle/), refused(/no task/)]);
  expect(statuses(run)).toEqual({ api: "failed", web: "done", docs: "done" });
  expect(await run.files()).toEqual(["docs/index.js", "web/b"]);
});

test("a draft holds what its author's commands wrote", async () => {
  const [shared, took] = [gate(), gate()];
  const shop = await project({
    planner: [plan([part("api"), part("web")])],
    api: [
      all(write("api/schema", ""), shell("echo generated > api/types"), take("web")),
      opensThenWaits(shared, took, finish()),
    ],
    web: [all(write("web/b", ""), shell("true")), shared.hold(take("api")), took.opens(finish())],
  });
  await shop.run();
  expect(shop.results("web").at(-1)).toEqual(gave(/api\/schema, api\/types/));
});

test("a draft of an attempt that failed leaves the copy, though the next attempt has one", async () => {
  const [took, sharedAgain, looked] = [gate(), gate(), gate()];
  const shop = await project({
    planner: [plan([part("api"), part("web")])],
    api: [
      all(write("api/first", ""), shell("true")),
      () => took.opened.then(refuse),
      all(write("api/second", ""), shell("true")),
      opensThenWaits(sharedAgain, looked, finish()),
    ],
    web: [
      all(write("web/b", ""), take("api")),
      opensThenWaits(took, sharedAgain, all(call("request_scope", { paths: ["c"], reason: "" }), read("api/first"))),
      looked.opens(finish()),
    ],
  });
  await shop.run();
  expect(shop.results("web").at(-1)).toEqual(refused(/api\/first/));
});
