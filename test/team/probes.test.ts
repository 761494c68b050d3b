import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { renderReport } from "../../src/run/views/report";
import { resultOf } from "../../src/run/views/result";
import { eventsOf, eventually, project, refused } from "../support/project";
import { all, approve, call, edit, finish, plan, task } from "../support/script.mjs";

const FILES = {
  "index.html": "<h1>Cart</h1>",
  "server.cjs": `require("http").createServer(({ url, headers }, response) => {
    if (url === "/") return response.setHeader("content-type", "text/html").end(require("fs").readFileSync("index.html"));
    if (url === "/login") return response.setHeader("set-cookie", "user=ada").end('{ "user": { "id": 7 } }');
    response.writeHead(404).end("No such route.");
  }).listen(process.env.PORT);`,
};
const LOGS_IN = { name: "Logs in", steps: [{ request: "POST /login", body: {}, status: 200, see: '"id":7' }] };
const COUNTS = {
  name: "Counts",
  steps: [{ request: "POST /login" }, { request: "GET /count/{{id}}", see: "user=ada" }],
};
const addRoute = edit(
  "server.cjs",
  "response.writeHead(404)",
  'if (url === "/count/7") return response.end(headers.cookie);\nresponse.writeHead(404)',
);
const handIn = (...probes) => call("add_probes", { start: "node server.cjs", probes });
const planWith = (...probes) => all(handIn(...probes), plan([task("api", "backend", ["**"])], { checks: ["true"] }));

test("probes are replayed on the base while the task works, and one that fails on the head goes back", async () => {
  const empties = { name: "Empties", steps: [{ open: "/" }, { click: "Empty", see: "Nothing here" }] };
  const shop = await project(
    {
      planner: [planWith(LOGS_IN, COUNTS, empties)],
      api: [
        async () => {
          await eventually(() => eventsOf(run, "probes_ran").length > 0);
          return all(addRoute, edit("index.html", "</h1>", '</h1><button onclick="empty()">Empty</button>'), finish());
        },
      ],
      integrator: [all(edit("index.html", "empty()", "this.after('Nothing here')"), finish())],
    },
    FILES,
  );
  const run = await shop.create();
  await run.drive();

  expect(shop.fake.from("integrator")[0].prompt).toMatch(/Empties: FAILED\. Step 2.*empty is not defined/s);
  expect(resultOf(run.state, [])).toMatchObject({
    status: "ready",
    proof: { level: "proven", probes: ["Counts", "Empties"], failed_probes: [] },
  });
  expect(eventsOf(run, "probes_ran").filter(({ tree }) => tree === run.state.base.tree)).toHaveLength(1);
  expect(shop.fake.from("reviewer")[0].prompt).toContain("beside your review");
  const review = shop.fake.from("reviewer").at(-1);
  expect(review.prompt).toContain("Logs in: Passes without the change too");
  expect(JSON.stringify(review.body.messages)).toContain("image/jpeg");

  const folder = await run.saveScreenshots();
  expect(readdirSync(folder)).toEqual(["index.html", "probe-3-after.jpg", "probe-3-before.jpg"]);
  const report = renderReport(run.state, [], undefined, ".");
  expect(report).toContain("| ![Before](<./probe-3-before.jpg>) | ![After](<./probe-3-after.jpg>) |");
  expect(report).toContain("| `GET /count/7 → 404 No such route.` | `GET /count/7 → 200 user=ada` |");
  const choice = { altered: true, differences: [], flags: [] };
  expect(resultOf(run.state, [], choice).proof).toMatchObject({ level: "unverified", probes: [] });
});

test("a failing probe goes back to the task that wrote it, again if its rewritten form fails too", async () => {
  const asking = (path) => all(handIn({ name: "Counts", steps: [{ request: `GET ${path}`, status: 200 }] }), finish());
  const mendsCode = all(
    call("request_scope", { paths: ["server.cjs"], reason: "The route is missing." }),
    addRoute,
    finish(),
  );
  const tasks = [task("page", "frontend", ["index.html"]), task("proof", "tests", [])];
  const shop = await project(
    {
      planner: [plan(tasks, { checks: ["true"] })],
      page: [all(edit("index.html", "Cart", "Basket"), finish())],
      proof: [asking("/mistaken"), asking("/count/7"), mendsCode],
    },
    FILES,
  );
  const { state } = await shop.run();
  expect(shop.fake.from("proof").at(-1).prompt).toMatch(/GET \/mistaken gave 404.*GET \/count\/7 gave 404/s);
  expect(shop.fake.from("integrator")).toEqual([]);
  expect(resultOf(state, [])).toMatchObject({ status: "ready", proof: { level: "proven", probes: ["Counts"] } });
});

test("a failing probe that its author leaves as it is goes on to the integrator", async () => {
  const shop = await project(
    {
      planner: [plan([task("page", "frontend", ["index.html"])], { checks: ["true"] })],
      page: [all(edit("index.html", "Cart", "Basket"), handIn(COUNTS), finish()), finish()],
      integrator: [all(addRoute, finish())],
    },
    FILES,
  );
  const run = await shop.run();
  expect(eventsOf(run, "task_reopened").map(({ task }) => task)).toEqual(["page", "integrator"]);
  expect(run.state.status).toBe("ready");
});

test.each(["planner", "solo"])("when %s tries the probes, the seeds go through the old code once", async (agent) => {
  const server = `const fs = require("fs"), file = process.env.DATA_DIR + "/rows";
    require("http").createServer(({ method }, response) => {
      if (method === "POST") fs.writeFileSync(file, "old code");
      response.end(fs.existsSync(file) ? fs.readFileSync(file) : "");
    }).listen(process.env.PORT);`;
  const seed = { name: "A row", seed: true, steps: [{ request: "POST /" }] };
  const kept = { name: "Kept", steps: [{ request: "GET /", see: "old code" }] };
  const tries = all(edit("server.cjs", "old code", "new code"), handIn(seed, kept), call("run_probes"));
  const shop = await project({ [agent]: [tries, finish()] }, { "server.cjs": server });
  const run = await shop.run({}, { solo: agent === "solo" });
  expect(shop.results(agent).at(-1).text).toMatch(/Kept: passed/i);
  expect(eventsOf(run, "probes_ran").filter(({ tree }) => tree === run.state.base.tree)).toHaveLength(1);
});

test("an agent can try the probes, and one that it removes in place of a repair keeps the run from being proven", async () => {
  const missing = { name: "Totals", steps: [{ request: "GET /total", status: 200 }] };
  const shop = await project(
    {
      planner: [handIn({ name: "Idle", steps: [{ open: "/" }] }), planWith(COUNTS, missing)],
      api: [all(addRoute, call("run_probes"), finish()), all(call("add_probes", { remove: ["Totals"] }), finish())],
      reviewer: [approve()],
    },
    FILES,
  );
  const { state } = await shop.run();
  expect(shop.results("planner")[0]).toMatchObject(refused(/needs a status, see or not_see/));
  const [, tried, finished] = shop.results("api");
  expect(tried.text).toMatch(/Counts: passed.*Totals: FAILED\. Step 1: GET \/total gave 404, not 200/s);
  expect(finished).toMatchObject(refused(/earlier call/));
  expect(resultOf(state, []).proof).toMatchObject({ level: "checked", probes: ["Counts"], lost_probes: ["Totals"] });
  expect(shop.fake.from("reviewer")[0].prompt).toContain("not weakened\nTotals");
});

test("an app that cannot start without a secret file goes to no agent, and the run names the flag", async () => {
  const probes = call("add_probes", { start: "node --env-file=.env server.cjs", probes: [COUNTS] });
  const planner = [all(probes, plan([task("api", "backend", ["**"])], { checks: ["true"] }))];
  const parts = { planner, api: [all(addRoute, finish())], integrator: [finish()] };
  const shop = await project(parts, { ...FILES, ".env": "A=1\n" });
  const { state } = await shop.run();
  expect(state.stop.message).toContain("--share-secret .env");
  expect(shop.fake.from("integrator")).toEqual([]);
});
