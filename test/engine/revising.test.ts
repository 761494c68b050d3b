import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { resultOf } from "../../src/run/views/result";
import { acceptAll, builds, hunksOf, ONE_TASK, part, project, proposed, resume } from "../support/project";
import { all, approve, call, edit, finish, plan, read, task, write } from "../support/script.mjs";

const THREE_FILES = all(...["kept", "spurned", "open"].map((name) => write(`api/${name}`, `${name}-text\n`)), finish());

async function partlyDecided(shop) {
  const run = await shop.run();
  await run.decide({ accept: await hunksOf(run, "api/kept"), reject: await hunksOf(run, "api/spurned") });
  shop.put("mine.txt", "typed since\n");
  return run;
}

test("a revision starts from the folder as it is, carries what is undecided, and knows what was rejected", async () => {
  const shop = await project({
    ...ONE_TASK,
    api: [THREE_FILES, all(read("mine.txt"), edit("api/open", "open", "OPEN")), finish()],
  });
  const run = await partlyDecided(shop);
  await expect(run.requestChanges([{ text: " " }])).rejects.toThrow(/Say what/);
  await run.requestChanges([{ path: "api/open", line: 1, text: "Shout it" }]);
  await run.drive({ settings: { unattended: true }, retry: false });
  expect(shop.fake.from("api")[1].prompt).toMatch(/spurned-text.*Shout it|Shout it.*spurned-text/s);
  expect(shop.fake.from("api")[2].results[0].text).toContain("typed since");
  expect([run.state.status, run.state.revisions.length, await run.files()]).toEqual(["ready", 2, ["api/open"]]);
  await acceptAll(run);
  const mine = { "README.md": "A shop.\n", "mine.txt": "typed since\n" };
  expect(shop.files()).toEqual({ ...mine, "api/kept": "kept-text\n", "api/open": "OPEN-text\n" });
  await run.undo("all");
  expect(shop.files()).toEqual(mine);
});

test("a follow-up is planned over the undecided hunks, and knows what was accepted and rejected", async () => {
  const shop = await project({
    planner: [plan([part("api")]), read("api/open"), plan([part("web")])],
    api: [THREE_FILES],
    web: builds("web"),
  });
  const { id } = await partlyDecided(shop);
  const run = await shop.run({}, { request: "Now the page", after: id });
  for (const fact of ["Add tags", "api/kept", "spurned-text", "open-text"])
    expect(shop.fake.from("planner")[2].prompt).toContain(fact);
  expect([run.state.status, await run.files()]).toEqual(["ready", ["api/open", "web/index.js"]]);
});

test("a question gets an answer, with no plan and no proposal", async () => {
  const shop = await project({ planner: [call("submit_answer", { answer: "It sells hats." })] });
  const run = await shop.run({ unattended: false }, { request: "What is this?" });
  expect(resultOf(run.state, await run.files())).toMatchObject({
    status: "ready",
    answer: "It sells hats.",
    tasks: [],
    files: [],
  });
  expect(await run.proposal()).toBeUndefined();
});

test("in an empty folder a first task lays out the project, and the checks start it", async () => {
  const shop = await project(
    {
      planner: [call("list_files"), plan([task("app", "generalist", ["**"])], { checks: ["sh start.sh"] })],
      app: [all(write("start.sh", "exit 0\n"), finish())],
    },
    {},
  );
  const run = await shop.run();
  expect(shop.results("planner")).toMatchObject([{ failed: false }]);
  expect([resultOf(run.state, []).verified, await proposed(run, "start.sh")]).toEqual([true, "exit 0\n"]);
});

test("a note is kept once something is applied, also from a later revision, and later runs are told", async () => {
  const noting = (note) => all(call("remember", { note }), write(`api/${note}`, "x"), finish());
  const shop = await project({
    ...ONE_TASK,
    api: [noting("FIRST"), noting("SECOND"), ...builds("api")],
    reviewer: [approve()],
  });
  const { memoryFile } = await shop.engine();
  const run = await shop.run();
  expect(shop.kept(/memory.md$/)).toEqual([]);
  for (const args of [["show"], ["show", "--markdown"]])
    expect((await shop.cli(args)).stdout).toMatch(/will remember, if you accept\W+FIRST/);
  await acceptAll(run);
  await run.requestChanges([{ path: "api/FIRST", text: "More" }]);
  await run.drive({ settings: { unattended: true } });
  expect((await shop.cli(["memory", "--delete", "1", "--add", "MINE"])).stdout).toBe("1. MINE\n");
  await acceptAll(run);
  expect(readFileSync(memoryFile, "utf8").match(/^- .*/gm)).toEqual(["- MINE", "- SECOND"]);
  await shop.run();
  expect(shop.fake.from("planner")[1].prompt).toMatch(/<team_data[^>]*>\n- MINE\n- SECOND\n<\/team_data>/);
});

test("in a subfolder of a repository, git apply takes the patch", async () => {
  const shop = await project(ONE_TASK);
  execFileSync("git", ["init", "-q"], { cwd: shop.root, env: shop.env });
  const run = await shop.run();
  execFileSync("git", ["apply"], { cwd: shop.folder, env: shop.env, input: await run.patch() });
  expect(shop.read("api/index.js")).toBe("api\n");
});

test("undoing a decision of an earlier revision offers its hunks again, in the same revision", async () => {
  const shop = await project({ ...ONE_TASK, api: [THREE_FILES, edit("api/open", "open", "OPEN"), finish()] });
  const run = await partlyDecided(shop);
  await run.requestChanges([{ path: "api/open", text: "Shout it" }]);
  await resume(run);
  await run.undo("last");
  expect([shop.files()["api/kept"], await run.files()]).toEqual([undefined, ["api/kept", "api/open", "api/spurned"]]);
  const { revision, files } = await run.proposal();
  expect([revision.number, files.map(({ hunks }) => hunks[0].fresh), run.state.dropped]).toEqual([
    2,
    [false, true, false],
    [],
  ]);
  await acceptAll(await shop.open());
  expect(shop.files()).toMatchObject({ "api/kept": "kept-text\n", "api/open": "OPEN-text\n" });
});

test("a question that follows a run proposes none of its hunks, and hands them on", async () => {
  const shop = await project({
    planner: [plan([part("api")]), call("submit_answer", { answer: "Because." }), plan([part("web")])],
    api: builds("api"),
    web: builds("web"),
  });
  const question = await shop.run({}, { request: "Why?", after: (await shop.run()).id });
  expect([question.state.status, await question.files()]).toEqual(["ready", []]);
  const next = await shop.run({}, { request: "Now the page", after: question.id });
  expect(await next.files()).toEqual(["api/index.js", "web/index.js"]);
});
