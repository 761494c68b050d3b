// A review that begins beside the last tasks, or beside slow checks or probes.
import { expect, test, vi } from "vitest";
import { foldAll } from "../../src/run/state/fold";
import { getProof } from "../../src/run/state/proof";
import { isUnderReview } from "../../src/run/state/queries";
import { eventsOf, eventually, ONE_TASK, project, refused } from "../support/project";
import { all, call, finish, gate, plan, shell, task, write } from "../support/script.mjs";

vi.mock("../../src/run/limits", async (original) => {
  const { LIMITS } = await original();
  return { LIMITS: { ...LIMITS, slowChecksMs: 0 } };
});

const TESTS = `const { describe, test } = require("node:test");
describe("files", () => {
  test("has the file", () => require("node:fs").accessSync("api/index.js"));
  test("adds up", () => {});
});
`;
const OPENS = call("add_probes", {
  start: `node -e 'require("http").createServer((_, response) => response.end("Shop")).listen(process.env.PORT)'`,
  probes: [{ name: "Opens", steps: [{ open: "/", see: "Shop" }] }],
});
const citing = (name, kind = "tests") =>
  call("submit_review", {
    approved: true,
    score: 9,
    summary: "Fine.",
    requirements: [{ requirement: "It is there.", met: true, [kind]: [name] }],
  });

/** The worker ends once the base has been checked, so the head's checks are known to be slow. */
async function runWith(parts, files = ["api/index.js"], calls = []) {
  const baseChecked = gate();
  const writes = [write("api/a.test.js", TESTS), ...files.map((path) => write(path, ""))];
  const shop = await project({ ...ONE_TASK, api: [baseChecked.hold(all(...writes, ...calls, finish()))], ...parts });
  const run = await shop.create({ checks: ["node --test"] });
  run.subscribe({ onEvent: ({ type }) => type === "checks_ran" && baseChecked.open() });
  await run.drive();
  return { shop, run };
}

test("a verdict that the checks bear out stands, and is recorded only after them", async () => {
  const { shop, run } = await runWith({ reviewer: [citing("has the file")] });
  expect(shop.fake.from("reviewer").map(({ prompt }) => prompt)).toEqual([
    expect.stringContaining("beside your review"),
  ]);
  const order = [...run.events()].map(({ type }) => type);
  expect(order.indexOf("review_submitted")).toBeGreaterThan(order.lastIndexOf("checks_ran"));
  expect([run.state.status, getProof(run.state).level]).toEqual(["ready", "proven"]);
  const beside = foldAll([...run.events()].slice(0, order.lastIndexOf("prompted") + 1));
  expect([beside.status, isUnderReview(beside)]).toEqual(["checking", true]);
});

test("a reviewer that relied on a test which proves nothing is told, and judges again", async () => {
  const { shop, run } = await runWith({ reviewer: [citing("adds up"), citing("adds up")] });
  expect(shop.results("reviewer")).toEqual([refused(/not as you assumed/)]);
  expect(shop.fake.from("reviewer")[1].news).toMatch(/Proof.*has the file/s);
  expect([eventsOf(run, "review_submitted").length, getProof(run.state).level]).toEqual([1, "checked"]);
});

test("the review does not wait for the probes, and one that relied on an idle probe gets their results", async () => {
  const reviewer = [citing("Opens", "probes"), citing("has the file")];
  const { shop, run } = await runWith({ reviewer }, undefined, [OPENS]);
  const [first, second] = shop.fake.from("reviewer");
  expect(first.prompt).toMatch(/"name":"Opens".*no pictures yet/s);
  expect(shop.results("reviewer")).toEqual([refused(/not as you assumed/)]);
  expect(second.news).toContain("Opens: Passes without the change too");
  expect(JSON.stringify(second.body.messages.at(-1))).toContain("image/jpeg");
  expect(run.state.status).toBe("ready");
});

test("a probe that was cited beside a sound test, and proves nothing, is told too", async () => {
  const both = citing("has the file");
  const [verdict] = both.calls[0].input.requirements;
  verdict.probes = ["Opens"];
  const { shop } = await runWith({ reviewer: [both, citing("has the file")] }, undefined, [OPENS]);
  expect(shop.results("reviewer")).toEqual([refused(/not as you assumed/)]);
});

test.each([
  ["throws", "broken()", [refused(/not as you assumed/)]],
  ["is refused a request", "fetch(`/private`)", []],
])("a page that %s while its probe passes", async (_, script, results) => {
  const server = `require("http").createServer(({ url }, response) => {
    const page = require("fs").existsSync("api/index.js") ? "Shop<script>${script}</script>" : "Closed";
    response.writeHead(url === "/private" ? 401 : 200, { "content-type": "text/html" }).end(page);
  }).listen(process.env.PORT)`;
  const probes = call("add_probes", { ...OPENS.calls[0].input, start: `node -e '${server}'` });
  const reviewer = [citing("Opens", "probes"), citing("Opens", "probes")];
  const { shop } = await runWith({ reviewer }, undefined, [probes]);
  expect(shop.results("reviewer")).toEqual(results);
});

test("the reviewer waits for probes on a fixed port, which its own app could take", async () => {
  const { start, probes } = OPENS.calls[0].input;
  const fixed = call("add_probes", { start, port: 43117, probes });
  const { run } = await runWith({ reviewer: [citing("has the file")] }, undefined, [fixed]);
  const order = [...run.events()].map(({ type, agent }) => (agent === "reviewer" ? agent : type));
  expect(order.indexOf("reviewer")).toBeGreaterThan(order.lastIndexOf("probes_ran"));
});

test("evidence that comes in while the reviewer looks is in its next request, and is told once", async () => {
  const shop = await project({
    ...ONE_TASK,
    api: [all(write("api/a.test.js", TESTS), write("api/index.js", ""), OPENS, finish())],
    reviewer: [
      async () => {
        await eventually(() => run.state.status === "reviewing");
        return shell("true");
      },
      shell("ls"),
      citing("adds up"),
    ],
  });
  const run = await shop.create({ checks: ["node --test"] });
  await run.drive();
  const told = shop.fake.from("reviewer").map(({ news }) => news.includes("Opens: Passes without the change too"));
  expect(told).toEqual([false, true, false]);
  expect([run.state.status, getProof(run.state).level]).toEqual(["ready", "checked"]);
});

test("a verdict on a head whose check fails is not taken, and the reviewer goes on with the repair", async () => {
  const asked = gate();
  const integrator = [asked.hold(all(write("api/index.js", "mended\n"), finish()))];
  const first = () => {
    asked.open();
    return citing("has the file");
  };
  const { shop, run } = await runWith({ integrator, reviewer: [first, citing("has the file")] }, []);
  expect(shop.results("reviewer")).toEqual([refused(/the work has changed/)]);
  expect(shop.fake.from("reviewer")[1].prompt).toMatch(/only what has changed.*\+mended/s);
  expect(eventsOf(run, "review_submitted").map(({ tree }) => tree)).toEqual([run.state.head.tree]);
  expect([run.state.status, getProof(run.state).level]).toEqual(["ready", "proven"]);
});

/** `tests` writes and runs something, and takes its last step once the reviewer has been asked. */
async function runTeam(lastStep, reviewer) {
  const [baseChecked, asked] = [gate(), gate()];
  const shop = await project({
    planner: [plan([task("api", "backend", ["api/index.js"]), task("tests", "tests", ["api/*.test.js"])])],
    api: [all(write("api/index.js", ""), finish())],
    tests: [baseChecked.hold(all(write("api/a.test.js", TESTS), shell("true"))), asked.hold(lastStep)],
    reviewer: [
      async () => {
        asked.open();
        await eventually(() => eventsOf(run, "task_merged").length === 2);
        return reviewer[0];
      },
      ...reviewer.slice(1),
    ],
  });
  const run = await shop.create({ checks: ["node --test"] });
  run.subscribe({ onEvent: ({ type }) => type === "checks_ran" && baseChecked.open() });
  await run.drive();
  return { shop, run };
}

test("a team's reviewer starts on the drafts, and its verdict stands if they are what is merged", async () => {
  const { shop, run } = await runTeam(finish(), [citing("has the file")]);
  expect(shop.fake.from("reviewer").map(({ prompt }) => prompt)).toEqual([
    expect.stringMatching(/tests.*It is trying what it has written.*\+ +test\("has the file"/s),
  ]);
  expect([run.state.status, getProof(run.state).level]).toEqual(["ready", "proven"]);
});

test("what a task changes after its draft reaches the reviewer's next request, and its copy", async () => {
  const later = all(write("api/b.test.js", "// Later.\n"), finish());
  const steps = [shell("ls api"), shell("ls api"), citing("has the file")];
  const { shop, run } = await runTeam(later, steps);
  expect(shop.results("reviewer").map(({ text }) => text.includes("b.test.js"))).toEqual([false, true]);
  const [, update] = shop.fake.from("reviewer")[1].prompt.split("The work has changed");
  expect(update).toContain("+// Later.");
  expect(update).not.toContain("adds up");
  expect(eventsOf(run, "review_submitted").map(({ tree }) => tree)).toEqual([run.state.head.tree]);
});

test("a message that comes too late for its task reaches the reviewer, though no file has changed", async () => {
  const late = all(call("send_message", { to: "api", text: "Your file is empty." }), finish());
  const { shop } = await runTeam(late, [citing("has the file"), citing("has the file")]);
  expect(shop.results("reviewer")).toEqual([refused(/the work has changed/)]);
  expect(shop.fake.from("reviewer")[1].prompt).toContain("Your file is empty.");
});

test("a reviewer that fails on the drafts does not cost the result its review", async () => {
  const later = all(write("api/b.test.js", ""), finish());
  const { run } = await runTeam(later, [{ status: 400, message: "Bad request." }, citing("has the file")]);
  expect([eventsOf(run, "stage_failed").length, run.state.status]).toEqual([1, "ready"]);
});
