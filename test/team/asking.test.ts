import { once } from "node:events";
import { mkdirSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import which from "which";
import { openAsks } from "../../src/run/state/queries";
import {
  answering,
  builds,
  eventsOf,
  eventually,
  gave,
  nextAsk,
  ONE_TASK,
  part,
  project,
  refused,
  resume,
  statuses,
} from "../support/project";
import { all, call, finish, plan, shell, write } from "../support/script.mjs";

const ATTENDED = { unattended: false };
const answer = (run, { id }, text) => run.steer({ type: "answer", id, answer: text });

test("a question pauses only the agent that asked, frees its slot, and outlasts a stop", async () => {
  const shop = await project({
    planner: [plan([part("api"), part("web")])],
    api: [call("ask_user", { question: "Which colour?", options: ["Red"] }), ...builds("api")],
    web: builds("web"),
  });
  const run = await shop.create({ ...ATTENDED, parallel: 1 });
  const asks = answering(run, () => undefined);
  const driven = run.drive();
  await eventually(() => statuses(run).web === "done");
  await run.stop();
  await driven;
  const again = resume(run, ATTENDED);
  await eventually(() => run.state.status === "building");
  await answer(run, await nextAsk(run, "question"), "Mauve");
  await again;
  expect([run.state.status, asks.map(({ kind }) => kind)]).toEqual(["ready", ["plan", "question"]]);
  expect(shop.results("api")[0]).toEqual(gave(/Mauve/));
});

test("a plan is tried on the snapshot, sent back, edited, and built only once it is approved", async () => {
  const shop = await project({
    planner: [plan([part("big")], { checks: ["no-such-program", "false"] }), plan([part("api"), part("web")])],
    api: builds("api"),
  });
  const run = await shop.create(ATTENDED);
  const driven = run.drive();
  const trial = await eventually(() => run.state.checkRuns[0]);
  expect(trial.results.map(({ outcome }) => outcome)).toEqual(["not_started", "failed"]);
  await answer(run, await nextAsk(run, "plan"), "Split it in two");
  const ask = await nextAsk(run, "plan");
  expect(shop.fake.from("planner")[1].prompt).toContain("Split it in two");

  const [api] = run.state.plan.tasks;
  const edited = (more) => run.steer({ type: "edit_plan", plan: { ...run.state.plan, ...more } });
  await expect(edited({ tasks: [{ ...api, depends_on: ["gone"] }] })).rejects.toThrow(/gone/);
  await expect(edited({ contracts: [{ key: "a", value: "", path: "README.md" }] })).rejects.toThrow(/new file/);
  await edited({ tasks: [{ ...api, model: "claude-haiku-5-5" }], checks: ["test -f api/index.js"] });
  expect([run.state.status, shop.fake.requests.length]).toEqual(["awaiting_approval", 2]);
  await answer(run, ask, "Approve");
  await driven;
  expect([run.state.status, statuses(run)]).toEqual(["ready", { api: "done" }]);
  expect(shop.fake.from("api")[0].model).toBe("claude-haiku-5-5");
});

test("a setting lets a plan of one task start unasked, and a discarded plan builds nothing", async () => {
  const shop = await project({ ...ONE_TASK, planner: [plan([part("api")]), plan([part("api"), part("web")])] });
  const settings = { ...ATTENDED, approve_small_plans: true };
  expect((await shop.run(settings)).state).toMatchObject({ status: "ready", asks: [] });

  const run = await shop.create(settings);
  const driven = run.drive();
  await answer(run, await nextAsk(run, "plan"), "Discard");
  await driven;
  expect([run.state.status, await run.files()]).toEqual(["cancelled", []]);
  await expect(resume(run)).rejects.toThrow(/discarded/);

  await run.steer({ type: "restore_plan" });
  const again = run.drive();
  await nextAsk(run, "plan");
  // Feedback that spells an option is still feedback.
  await run.steer({ type: "return_plan", feedback: "Discard" });
  await eventually(() => shop.fake.from("planner").length === 3);
  expect(shop.fake.from("planner")[2].news).toContain("Discard");
  await run.stop();
  await again;
});

test("the user decides on a proposed task, and on a contract's fourth change", async () => {
  const change = (version) => call("board_write", { key: "tags", value: `v${version + 1}`, expected_version: version });
  const propose = (id) => call("propose_task", { task: part(id) });
  const shop = await project({
    planner: [plan([part("api", { uses: ["tags"] })], { contracts: [{ key: "tags", value: "v1" }] })],
    api: [all(...[1, 2, 3, 4, 4].map(change), propose("blog"), propose("docs"), propose("api")), ...builds("api")],
    docs: builds("docs"),
  });
  const run = await shop.create(ATTENDED);
  const asks = answering(run, () => (asks.length % 2 === 0 ? "Refuse" : "Allow"));
  await run.drive();
  expect(asks.map(({ kind }) => kind)).toEqual(["plan", "contract", "contract", "task", "task"]);
  expect(shop.fake.from("api")[1].results.map(({ failed }) => Number(failed))).toEqual([0, 0, 0, 1, 0, 1, 0, 1]);
  expect([run.state.status, statuses(run)]).toEqual(["ready", { api: "done", docs: "done" }]);
});

test("listeners get events in order, though one of them answers at once", async () => {
  const shop = await project(ONE_TASK);
  const run = await shop.create(ATTENDED);
  answering(run, () => undefined);
  const heard = [];
  run.subscribe({ onEvent: ({ seq }) => heard.push(seq) });
  await run.drive();
  expect(heard).toEqual([...run.events()].slice(1).map(({ seq }) => seq));
});

/** A project on a machine where bubblewrap is not installed. */
async function withoutSandbox(parts) {
  const shop = await project(parts);
  shop.env.PATH = join(shop.root, "bin");
  mkdirSync(shop.env.PATH);
  for (const program of ["git", "bash", "sh", "ps", "mkfifo"])
    symlinkSync(which.sync(program), join(shop.env.PATH, program));
  return shop;
}

test("with no sandbox and nobody to ask, nothing runs, and the run says why once", async () => {
  const shop = await withoutSandbox({
    planner: [plan([part("api")], { checks: ["true"] })],
    api: [all(shell("echo x > x"), shell("echo y > y")), ...builds("api")],
  });
  const run = await shop.run();
  expect(shop.fake.from("api")[1].results).toEqual([refused(/no sandbox/), refused(/no sandbox/)]);
  expect(run.state).toMatchObject({
    stop: { name: "checks_not_started" },
    notices: [expect.stringMatching(/bubblewrap/)],
  });

  // The ask of a check that was stopped must not stay in the way of the one that takes its place.
  const stopped = resume(run, ATTENDED);
  await nextAsk(run, "command");
  await run.stop();
  await stopped;
  const asks = answering(run, () => undefined);
  const driven = resume(run, ATTENDED);
  await eventually(() => asks.length > 0);
  expect(openAsks(run.state)).toEqual(asks);
  await answer(run, asks[0], "Allow once");
  await driven;
  expect(run.state.status).toBe("ready");
});

test("with no sandbox a command is refused, or allowed once, by its prefix, or with all the rest", async () => {
  const commands = ["echo no", "echo once", "echo once", "echo once more", "echo once; echo two", "echo free"];
  const shop = await withoutSandbox({
    planner: [plan([part("api")], { checks: ["true"] })],
    api: [all(shell("true"), ...commands.map((command) => shell(command))), ...builds("api")],
  });
  const run = await shop.create(ATTENDED);
  const choices = [/Refuse/, /Allow once/, /in this project/, /everything/];
  const asks = answering(run, ({ options }) => options.find(RegExp.prototype.test, choices.shift()));
  await run.drive();
  expect(asks.slice(1).map(({ detail }) => detail)).toEqual([
    "echo no",
    "echo once",
    "echo once",
    "echo once; echo two",
  ]);
  expect(shop.fake.from("api")[1].results.map(({ failed }) => Number(failed))).toEqual([0, 1, 0, 0, 0, 0, 0]);
  expect(run.state.status).toBe("ready");

  await shop.run();
  expect(shop.fake.from("api")[4].results.map(({ failed }) => Number(failed))).toEqual([1, 1, 0, 0, 0, 1, 1]);
});

async function hostServer() {
  const requests = [];
  const server = createServer((request, response) => response.end(`${requests.push(request)}`));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { host: `127.0.0.1:${server.address().port}`, requests };
}

const fetching = (host) => shell(`curl -fsS --noproxy '' http://${host}/`);

test("the hosts in a project's config are out of reach until the user agrees, once", async () => {
  const { host, requests } = await hostServer();
  const shop = await project(
    { ...ONE_TASK, api: [fetching(host), all(write("api/a", ""), finish())] },
    { ".crewboard/config.json": `\ufeff{\r\n  // Our mirror.\r\n  "hosts": ["${host}"],\r\n}` },
  );
  expect((await shop.run()).state.notices).toEqual([expect.stringContaining(host)]);
  expect(requests).toHaveLength(0);

  const run = await shop.create(ATTENDED);
  const asks = answering(run, () => "Allow");
  await run.drive();
  await shop.run();
  expect(asks).toMatchObject([{ kind: "plan" }, { kind: "consent", detail: host }]);
  expect(requests).toHaveLength(2);
});

test("a blocked host is asked for, and asked for again if the run was stopped before the answer", async () => {
  const { host, requests } = await hostServer();
  const shop = await project({ ...ONE_TASK, api: [...Array(3).fill(fetching(host)), ...builds("api")] });
  const run = await shop.create({ ...ATTENDED, approve_small_plans: true });
  const asks = answering(run, () => (asks.length === 1 ? void run.stop() : "Allow"));
  await run.drive();
  await resume(run, ATTENDED);
  expect(eventsOf(run, "host_allowed")).toMatchObject([{ host }]);
  expect([run.state.status, requests.length]).toEqual(["ready", 1]);
});
