import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { resultOf } from "../../src/run/views/result";
import {
  acceptAll,
  builds,
  eventsOf,
  eventually,
  hunksOf,
  nextAsk,
  part,
  project,
  proposed,
  refused,
  resume,
  statuses,
} from "../support/project";
import {
  all,
  answer,
  approve,
  call,
  edit,
  finding,
  finish,
  gate,
  plan,
  read,
  reject,
  shell,
  write,
} from "../support/script.mjs";

const FILES = { "app.js": "const colour = 'grey';\n", "other.js": "one\n" };
const paint = (from, to) => all(edit("app.js", from, to), finish(`Made it ${to}.`));
const agents = (shop) => shop.fake.requests.map(({ agent }) => agent);
const ATTENDED = { unattended: false };

test("a small change needs no plan and no approval, and a finding returns to the same conversation", async () => {
  const shop = await project(
    {
      planner: [read("other.js"), paint("grey", "blue"), paint("blue", "navy")],
      reviewer: [reject(finding("app.js", "TOO-BRIGHT")), approve()],
    },
    FILES,
  );
  const run = await shop.run(ATTENDED);
  expect(agents(shop)).toEqual(["planner", "planner", "reviewer", "planner", "reviewer"]);
  expect(shop.fake.from("planner")[2]).toMatchObject({
    news: expect.stringContaining("TOO-BRIGHT"),
    prompt: expect.stringContaining("other.js"),
  });
  expect([run.state.status, statuses(run), run.state.asks]).toEqual(["ready", { planner: "done" }, []]);
  expect(await proposed(run, "app.js")).toContain("navy");
});

test("a failing check returns to the planner, which cannot drop it", async () => {
  const named = (checks) => call("finish", { summary: "Done.", checks });
  const shop = await project(
    {
      planner: [
        all(edit("app.js", "grey", "blue"), named(["grep -q red app.js"])),
        all(edit("app.js", "blue", "red"), named(["true"])),
      ],
    },
    FILES,
  );
  const run = await shop.run();
  expect(shop.fake.from("planner")[1].news).toContain("grep -q red app.js` failed");
  expect(resultOf(run.state, [])).toMatchObject({
    status: "ready",
    verified: true,
    checks: [{ command: "grep -q red app.js" }, { command: "true" }],
  });
  expect(eventsOf(run, "check_started").at(-1)).toMatchObject({ command: "true" });
});

test("finish is refused until the planner has seen that an edit of the same reply missed", async () => {
  const shop = await project(
    { planner: [all(write("a", "a"), paint("no such text", "red")), paint("grey", "red")] },
    FILES,
  );
  const run = await shop.run();
  expect(shop.fake.from("planner")[1].results.at(-1)).toEqual(refused(/earlier call of this reply failed/));
  expect(await run.files()).toEqual(["a", "app.js"]);
});

test("the planner starts with the text of the files that a stack trace names", async () => {
  const shop = await project({ planner: [answer("It is grey.")] }, FILES);
  await shop.run({}, { request: `Error: dull\n    at paint (file://${shop.folder}/app.js:1:7)` });
  expect(shop.fake.requests[0].prompt).toContain("const colour = 'grey';");
});

test("a question makes no copy, and what the planner wrote before an answer is not proposed", async () => {
  const shop = await project(
    { planner: [read("app.js"), answer("Grey."), write("scratch", "x"), answer("Still grey.")] },
    FILES,
  );
  const first = await shop.run();
  expect(shop.kept(/copies.*app\.js$/)).toEqual([]);
  const second = await shop.run({}, { request: "Sure?", after: first.id });
  expect([second.state.status, second.state.answer, await second.files()]).toEqual(["ready", "Still grey.", []]);
});

test("the skeleton and what the planner ran reach every task, and so does a file added before the approval", async () => {
  const shop = await project(
    {
      planner: [
        all(write("shared.js", "SKELETON\n"), shell("echo FOUND-$((1+1))")),
        plan([part("api")], { notes: "START-WITH-X" }),
      ],
      api: [all(read("shared.js"), read("late.js")), ...builds("api")],
    },
    FILES,
  );
  const run = await shop.create(ATTENDED);
  const driven = run.drive();
  const { id } = await nextAsk(run, "plan");
  await eventually(() => run.state.head);
  shop.put("late.js", "ADDED-LATE\n");
  await run.steer({ type: "answer", id, answer: "Approve" });
  await driven;
  const [first, second] = shop.fake.from("api");
  for (const text of ["FOUND-2", "START-WITH-X"]) expect(first.prompt).toContain(text);
  expect(second.results.map(({ text }) => text).join()).toMatch(/SKELETON.*ADDED-LATE/s);
  expect(await run.files()).toEqual(["api/index.js", "shared.js"]);
});

test("follow-ups share one conversation, with fresh limits, and are told of edits and of every rejection", async () => {
  const shop = await project(
    {
      planner: [
        all(write("unwanted.js", "REJECTED-TEXT\n"), paint("grey", "blue")),
        answer("Because."),
        paint("blue", "red"),
        all(write("more.js", ""), finish()),
      ],
    },
    FILES,
  );
  const settings = { max_steps: 2 };
  const first = await shop.run(settings);
  const question = await shop.run(settings, { request: "Why blue?", after: first.id });
  await first.decide({ reject: await hunksOf(first, "unwanted.js") });
  shop.put("other.js", "two\n");
  const third = await shop.run(settings, { request: "Now make it red", after: question.id });

  const { prompt, news, body } = shop.fake.from("planner")[2];
  expect(body.system).toEqual(shop.fake.from("planner")[0].body.system);
  expect(prompt).toMatch(/Add tags.*Why blue\?/s);
  expect(news).toMatch(/Now make it red.*other\.js.*rejected.*REJECTED-TEXT/s);
  expect(await third.files()).toEqual(["app.js"]);

  await acceptAll(third);
  const fourth = await shop.run(settings, { request: "More", after: third.id });
  expect(shop.fake.from("planner")[3].news).toMatch(/accepted the changes in app\.js/);
  expect(shop.fake.from("reviewer").at(-1).prompt).toMatch(/Add tags.*REJECTED-TEXT/s);
  expect([fourth.state.status, await fourth.files()]).toEqual(["ready", ["more.js"]]);
});

test("a message wakes the planner while the team works, and it may change the plan but no file", async () => {
  const working = gate();
  const change = call("change_plan", {
    add: [part("docs")],
    drop: ["web"],
    instruct: [{ task: "api", text: "USE-TABS" }],
  });
  const shop = await project({
    planner: [
      plan([part("api"), part("web", { depends_on: ["api"] })]),
      all(write("x", ""), change),
      answer("Changed."),
    ],
    api: [working.hold(write("api/a", "")), finish()],
    docs: builds("docs"),
  });
  const run = await shop.create();
  const driven = run.drive();
  await working.reached;
  await run.steer({ type: "note", to: "planner", text: "Docs in place of the page" });
  await eventually(() => run.state.messages.some(({ text }) => text === "Changed."));
  working.open();
  await driven;
  expect(shop.results("planner").at(-2)).toEqual(refused(/while they work/));
  expect(shop.fake.from("api")[1].news).toContain("USE-TABS");
  expect([run.state.status, statuses(run)]).toEqual(["ready", { api: "done", web: "skipped", docs: "done" }]);
});

test.each([
  ["planner", (step) => ({ planner: [step(answer("One.")), answer("Two.")] })],
  ["planner", (step) => ({ planner: [step(plan([part("api")])), plan([part("api")])], api: builds("api") })],
  ["reviewer", (step) => ({ planner: [paint("grey", "red")], reviewer: [step(approve()), approve()] })],
])("a note that is sent during the last request of the %s is read", async (agent, parts) => {
  const last = gate();
  const shop = await project(parts(last.hold), FILES);
  const run = await shop.create();
  const driven = run.drive();
  await last.reached;
  await run.steer({ type: "note", to: "all", text: "LATE-NOTE" });
  expect(run.state.messages[0].readBy).toEqual([]);
  last.open();
  await driven;
  expect(shop.fake.from(agent)[1].news).toContain("LATE-NOTE");
  expect([run.state.status, run.state.messages[0].readBy[0]]).toEqual(["ready", agent]);
});

test("a planner that gives up says why, and a resume goes on with its edits", async () => {
  const shop = await project(
    { planner: [write("a", "a"), call("give_up", { reason: "NO-TAX-TABLE" }), finish()] },
    FILES,
  );
  const run = await shop.run();
  expect([run.state.status, run.state.stop.message]).toEqual(["failed", expect.stringContaining("NO-TAX-TABLE")]);
  await resume(run);
  expect([run.state.status, await run.files()]).toEqual(["ready", ["a"]]);
});

test("a critique reviews the user's own changes, and proposes only its fixes", async () => {
  const fix = { old_text: "pnik", new_text: "pink" };
  const shop = await project({ reviewer: [reject(finding("app.js", "A typo.", { line: 1, fix }))] }, FILES);
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Start"]])
    execFileSync("git", [...identity, ...args], { cwd: shop.folder, env: shop.env, stdio: "pipe" });
  const critique = { request: "Review my changes", purpose: { kind: "critique" } };
  await expect(shop.create({}, critique)).rejects.toThrow(/no uncommitted changes/);
  shop.put("app.js", "const colour = 'pnik';\n");
  const run = await shop.run({}, critique);
  expect(agents(shop)).toEqual(["reviewer"]);
  expect(shop.fake.requests[0].prompt).toContain("+const colour = 'pnik';");
  expect(run.state.status).toBe("needs_attention");
  await run.decide({ fixes: [0] });
  expect(shop.read("app.js")).toBe("const colour = 'pink';\n");
});

test("a reply to a note does not drop the planner's work", async () => {
  const working = gate();
  const tell = call("send_message", { to: "user", text: "Halfway." });
  const shop = await project(
    { planner: [working.hold(write("a", "a")), answer("Halfway."), all(tell, finish())] },
    FILES,
  );
  const run = await shop.create();
  const driven = run.drive();
  await working.reached;
  await run.steer({ type: "note", to: "planner", text: "How far are you?" });
  working.open();
  await driven;
  expect(shop.results("planner")[1]).toEqual(refused(/would drop your changes to a/));
  expect([await run.files(), run.state.messages.at(-1).text]).toEqual([["a"], "Halfway."]);
});

test("a follow-up to a turn that failed goes on with its edits, over the user's", async () => {
  const shop = await project({ planner: [edit("app.js", "grey", "red"), all(write("b", "b"), finish())] }, FILES);
  const failed = await shop.run({ max_steps: 1 });
  shop.put("other.js", "two\n");
  const next = await shop.run({}, { request: "Go on", after: failed.id });
  expect([failed.state.status, await next.files()]).toEqual(["failed", ["app.js", "b"]]);
});

test("what the user decides on the last proposal while a follow-up works is kept", async () => {
  const working = gate();
  const shop = await project(
    { planner: [all(write("unwanted.js", ""), paint("grey", "blue")), working.hold(paint("blue", "red"))] },
    FILES,
  );
  const first = await shop.run();
  const second = await shop.create({}, { request: "Red", after: first.id });
  const driven = second.drive();
  await working.reached;
  await first.decide({ accept: await hunksOf(first, "app.js"), reject: await hunksOf(first, "unwanted.js") });
  working.open();
  await driven;
  expect(await acceptAll(second)).toMatchObject({ conflicts: [] });
  expect(shop.files()).toEqual({ ...FILES, "app.js": "const colour = 'red';\n" });
});

test("a question about a plan is answered, and the plan still awaits approval", async () => {
  const shop = await project({ planner: [plan([part("api")]), answer("It is small.")], api: builds("api") });
  const run = await shop.create(ATTENDED);
  const driven = run.drive();
  await nextAsk(run, "plan");
  await run.steer({ type: "return_plan", feedback: "Why one task?" });
  await run.steer({ type: "answer", id: (await nextAsk(run, "plan")).id, answer: "Approve" });
  await driven;
  expect([run.state.status, await run.files()]).toEqual(["ready", ["api/index.js"]]);
});

test("a solo turn keeps the conversation's checks and the planner's history", async () => {
  const checked = all(edit("app.js", "grey", "red"), call("finish", { summary: "Done.", checks: ["true"] }));
  const shop = await project({ planner: [checked, answer("Yes.")], solo: builds("solo") }, FILES);
  const first = await shop.run();
  const solo = await shop.run({}, { request: "SOLO-REQUEST", solo: true, after: first.id });
  await shop.run({}, { request: "All done?", after: solo.id });
  expect(resultOf(solo.state, []).checks).toMatchObject([{ command: "true" }]);
  expect(shop.fake.from("planner")[1]).toMatchObject({
    results: [{}, {}],
    news: expect.stringContaining("SOLO-REQUEST"),
  });
});
