// Whole runs of the built command line, against a real Temporal server and real workers.
import { expect, test } from "vitest";
import { findFreePort } from "../../scripts/free-port.mjs";
import { eventually, gave, ONE_TASK, part, project, refused } from "../support/project";
import { jsonLines, processesWith } from "../support/project-folder.mjs";
import { all, call, finish, plan, shell, task, write } from "../support/script.mjs";
import { startGateway } from "./gateway";
import { hasNoLease, holds, useCluster } from "./support";

const { address, worker, addWorker } = await useCluster();
const RUN = ["run", "Add tags", "--yes", "--json"];
const solo = (steps, more = {}) => ({ planner: [plan([task("solo", "backend", ["**"])], more)], solo: steps });

async function expectExit(code, running) {
  const { stdout, stderr, ...ended } = await running;
  expect(ended.code, stderr).toBe(code);
  return jsonLines(stdout).at(-1);
}

test("setup, commands, pages, probes and checks run on a worker, which gets no key and no secret", async () => {
  const files = {
    ".env": "TOKEN=marker-secret\n",
    ".gitignore": "node_modules\n.env\n",
    "index.html": "<h1>Cart</h1>",
    "server.cjs": `require("http").createServer((_, response) => response.end(require("fs").readFileSync("index.html"))).listen(process.env.PORT)`,
  };
  const testFile = `require("node:test")("shows tags", () => require("assert").match(require("fs").readFileSync("index.html", "utf8"), require("pattern")))`;
  const probes = [{ name: "Tags", steps: [{ request: "GET /", see: "Tags" }] }];
  const steps = [
    all(write("page.test.cjs", testFile), shell("pwd; sed -i s/Cart/Tags/ index.html")),
    call("view_page", { url: "index.html" }),
    all(call("add_probes", { start: "node server.cjs", probes }), finish()),
  ];
  const setup = "mkdir -p node_modules && echo 'module.exports = /Tags/' > node_modules/pattern.js";
  const shop = await project(solo(steps, { setup, checks: ["node --test"] }), files);

  const result = await expectExit(0, shop.cli([...RUN, "--temporal", address, "--apply"]));
  expect(shop.results("solo").slice(1, 3)).toMatchObject([
    gave(new RegExp(`^${worker.home}/`)),
    gave(/heading "Tags"/),
  ]);
  expect(result.proof).toMatchObject({
    level: "proven",
    tests: [expect.stringContaining("shows tags")],
    probes: ["Tags"],
  });
  expect(shop.read("index.html")).toBe("<h1>Tags</h1>");
  expect(shop.kept(/node_modules/)).toEqual([]);
  await eventually(() => hasNoLease(worker));
  for (const secret of ["marker-secret", shop.env.ANTHROPIC_API_KEY]) expect(holds(worker.home, secret)).toBe(false);
});

test("a task outlives its worker, and the command that was cut off is reported and not run again", async () => {
  const sleeper = `sleep 601.${process.pid}`;
  const first = await addWorker("dying");
  const steps = [
    shell("echo one > one.txt"),
    shell(`touch half.txt; ${sleeper}`),
    shell("cp one.txt two.txt"),
    finish(),
  ];
  const shop = await project(solo(steps));
  const running = shop.cli([...RUN, "--temporal", address, "--queue", "dying", "--apply"]);
  await eventually(() => processesWith(sleeper).length > 0);
  await first.stop("SIGKILL");
  await addWorker("dying");

  expect(await expectExit(0, running)).toMatchObject({ files: ["one.txt", "two.txt"] });
  expect(shop.results("solo")[1]).toMatchObject(refused(/cut off.*not run again/));
  expect(processesWith(sleeper)).toEqual([]);
});

test("the lease of a client that died lapses, and resume goes on", async () => {
  const sleeper = `sleep 602.${process.pid}`;
  const shop = await project(
    solo([shell("echo one > one.txt"), shell(sleeper), shell("cp one.txt two.txt"), finish()]),
  );
  const { child } = shop.start([...RUN, "--temporal", address]);
  await eventually(() => processesWith(sleeper).length > 0);
  child.kill("SIGKILL");

  expect(await expectExit(0, shop.cli(["resume", "--yes", "--json"]))).toMatchObject({ files: ["one.txt", "two.txt"] });
  await eventually(() => worker.log().includes("ended: lapsed"));
  expect(processesWith(sleeper)).toEqual([]);
});

test("with no worker or no server the run pauses, and runs nothing here until it is asked to", async () => {
  const pauses = async (flags, message) => {
    const shop = await project(solo([shell("pwd > where.txt"), finish()]));
    const result = await expectExit(3, shop.cli([...RUN, "--outage-minutes", "0", ...flags]));
    expect(result).toMatchObject({ status: "paused", stop: { message: expect.stringMatching(message) } });
    expect(shop.kept(/where.txt/)).toEqual([]);
    return shop;
  };
  const [shop] = await Promise.all([
    pauses(["--temporal", `127.0.0.1:${await findFreePort()}`], /server .* cannot be reached/),
    pauses(["--temporal", address, "--queue", "empty"], /No worker serves the queue empty/),
  ]);
  await expectExit(0, shop.cli(["resume", "--yes", "--json", "--no-temporal", "--apply"]));
  expect(shop.read("where.txt")).toContain(shop.home);
});

test("with TLS, a client certificate, an API key and a shared key, the server sees no source or output", async () => {
  const shop = await project({
    planner: [plan([part("api"), part("web")])],
    // It holds the only slot while it waits for a task that needs one.
    api: [all(write("api/a", "marker-source"), shell("rev api/a")), call("wait_for", { task: "web" }), finish()],
    web: [
      async () => {
        await eventually(() => shop.results("api").length > 0);
        return shell("mkdir web; touch web/b");
      },
      finish(),
    ],
  });
  const gateway = await startGateway(address, shop.root);
  const env = { ...gateway.env, CREWBOARD_TEMPORAL_KEY: "k".repeat(32) };
  await addWorker("guarded", { address: gateway.address, env, flags: ["--slots", "1"] });
  const flags = ["--temporal", gateway.address, "--queue", "guarded", "--outage-minutes", "0"];
  const fails = async (args, wrong) =>
    (await expectExit(3, shop.cli([...args, ...flags], { env: { ...env, ...wrong } }))).stop;
  const resume = ["resume", "--yes", "--json"];

  expect(await expectExit(0, shop.cli([...RUN, ...flags], { env }))).toMatchObject({ files: ["api/a", "web/b"] });
  expect(shop.results("api")[1]).toMatchObject(gave(/ecruos-rekram/));
  const seen = ["crewboard-call-", "marker-source", "ecruos-rekram", "rev api/a"].filter((text) =>
    gateway.seen().includes(text),
  );
  expect(seen).toEqual(["crewboard-call-"]);

  const check = [...RUN, "--check", "true"];
  expect((await fails(check, { TEMPORAL_API_KEY: "wrong" })).message).toMatch(/refuses this client/);
  expect((await fails(resume, { CREWBOARD_TEMPORAL_KEY: "x".repeat(32) })).message).toMatch(/not have the same/);
});

test("wrong settings are refused before any request or connection", async () => {
  const shop = await project(ONE_TASK);
  const said = async (running) => {
    const { code, stderr } = await running;
    return `${code} ${stderr}`;
  };
  for (const command of [RUN, ["worker"]])
    expect(await said(shop.cli([...command, "--temporal", "temporal.invalid:7233"]))).toMatch(
      /^2 .*CREWBOARD_TEMPORAL_KEY/,
    );
  expect(await said(shop.cli([...RUN, "--temporal", "http://127.0.0.1"]))).toMatch(/^2 .*is no address/);
  shop.put(".crewboard/config.json", JSON.stringify({ temporal: address }));
  expect(await said(shop.cli(RUN))).toMatch(/^2 .*temporal/);
  expect(shop.fake.requests).toEqual([]);
});
