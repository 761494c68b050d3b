import { expect, test } from "vitest";
import { LIMITS } from "../../src/run/limits";
import { builds, eventsOf, gave, ONE_TASK, part, project, refused } from "../support/project";
import { all, approve, call, finish, flaky, overflow, plan, read, write } from "../support/script.mjs";

const raw = (name, json) => ({ calls: [{ name, json }] });

test("any reply, however malformed, gets an answer, and the run goes on", async () => {
  const wrong = [
    call("no_such_tool"),
    call("constructor"),
    call("write_file"),
    call("write_file", { path: 7, content: ["a"] }),
    call("edit_file", { path: "api/a", edits: [null] }),
    call("edit_file", { path: "api/a", edits: "[]" }),
    ...["", "api", "api/a\0b", "/", `api/${"x".repeat(5_000)}`, "README.md/a"].map((path) => write(path, "")),
    ...[".", "a\0b", "README.md/a", "x".repeat(5_000)].map(read),
    call("read_file", { path: "README.md", offset: -1 }),
    call("read_file", { path: "README.md", offset: 9 }),
    call("search", { pattern: "(" }),
    call("search", { pattern: "a\0b" }),
    call("move_file", { from: "api/none", to: "api/b" }),
    call("board_read", { key: "__proto__" }),
    call("board_write", { key: "tasks/api", value: "Done." }),
    call("board_write", { key: "a", value: "x".repeat(LIMITS.boardValueCharacters + 1) }),
    call("propose_task", { task: part("../up") }),
    call("finish", { summary: null }),
    raw("finish", "[]"),
    raw("finish", '"text"'),
  ];
  const shop = await project({
    planner: [call("submit_plan", { tasks: "all" }), plan([]), plan([part("api", { verify: null, uses: null })])],
    api: [
      all(write("api/a", "a"), ...wrong),
      {},
      { text: " \n", thinking: "Only thinking." },
      flaky(write("api/b", "half \ud83d"), raw("write_file", '{"path": "api/cut')),
      flaky(read("api/b"), { stop: "something_new" }),
      all(finish(), write("api/late", "")),
    ],
    reviewer: [call("submit_review", { approved: "yes", score: 11 }), approve()],
  });
  const run = await shop.run();
  const broken = eventsOf(run, "call_finished").filter(({ broke }) => broke);
  expect(broken.map(({ result }) => result.text.slice(0, 200))).toEqual([]);
  expect(shop.fake.from("api")[1].results).toEqual([gave(), ...wrong.map(() => refused(/\w/))]);
  expect(shop.results("planner")).toEqual([refused(/tasks/), refused(/one task/)]);
  expect(shop.results("reviewer")).toEqual([refused(/approved.*score/)]);
  expect([run.state.status, eventsOf(run, "task_failed")]).toEqual(["ready", []]);
  expect(await run.files()).not.toContain("api/late");
});

test("a megabyte on one line is read in bounded parts that say how to go on", async () => {
  const line = JSON.stringify(Array.from({ length: 160_000 }, (_, at) => at));
  const onward = ({ results }) =>
    call("read_file", { path: "big.json", column: Number(/column (\d+)/.exec(results[0].text)[1]) });
  const shop = await project(
    { ...ONE_TASK, api: [read("big.json"), onward, call("search", { pattern: "159999" }), ...builds("api")] },
    { "big.json": line },
  );
  await shop.run();
  const texts = shop.results("api").map(({ text }) => text);
  for (const text of texts) expect(text.length).toBeLessThanOrEqual(LIMITS.resultCharacters);
  const [first, second] = texts.map((text) => /^1\t(.*)/.exec(text)?.[1]);
  expect(line.length).toBeGreaterThan(1e6);
  expect(first + second).toBe(line.slice(0, first.length + second.length));
  expect(texts[2]).toContain("big.json");
});

test.each([
  ["before it would overflow", (reply) => ({ ...reply, outputTokens: 90_000 }), (reply) => reply],
  ["when the service says that it has overflowed", (reply) => reply, (reply) => flaky(reply, overflow())],
])("a conversation is compacted %s, and keeps its rules, brief, contracts and notes", async (_, filling, next) => {
  const step = (name) => ({ ...write(`api/${name}`, ""), thinking: "Thinking." });
  const shop = await project(
    {
      planner: [
        plan([part("api", { description: "THE-BRIEF", uses: ["tags"] })], {
          contracts: [{ key: "tags", value: "THE-CONTRACT" }],
        }),
      ],
      api: [step("a"), step("b"), filling(step("c")), next(finish())],
      summary: () => ({ text: "THE-SUMMARY" }),
    },
    {
      "AGENTS.md": "THE-RULES",
      "api/AGENTS.md": "THE-NESTED",
      "CLAUDE.md": "THE-OTHER",
      ".github/copilot-instructions.md": "THE-THIRD",
    },
  );
  const run = await shop.create({ models: { backend: { context_tokens: 100_000 } } });
  await run.steer({ type: "note", to: "all", text: "THE-NOTE" });
  await run.drive();
  const { body, prompt, model } = shop.fake.from("api").at(-1);
  expect(body.messages).toHaveLength(1);
  for (const kept of ["BRIEF", "CONTRACT", "SUMMARY", "RULES", "NESTED", "OTHER", "THIRD", "NOTE"])
    expect(prompt).toContain(`THE-${kept}`);
  expect(shop.fake.from("summary")).toMatchObject([{ prompt: expect.stringContaining("api/c") }]);
  expect(shop.fake.from("summary")[0].model).not.toBe(model);
  expect([run.state.status, await run.files()]).toEqual(["ready", ["api/a", "api/b", "api/c"]]);
});

test("a second summary is written from the whole of the first", async () => {
  const notes = Array.from({ length: 1_000 }, (_, at) => `Note ${at}.`).join(" ");
  const replies = [write("api/a", ""), overflow(), write("api/b", "long ".repeat(2_000)), overflow(), finish()];
  const shop = await project({ ...ONE_TASK, api: () => replies.shift(), summary: () => ({ text: notes }) });
  await shop.run();
  const { prompt } = shop.fake.from("summary")[1];
  expect([prompt.includes(notes), prompt.includes("long ".repeat(1_000))]).toEqual([true, false]);
});
