import { expect, test } from "vitest";
import { resultOf } from "../../src/run/views/result";
import { eventsOf, eventually, project, proposed } from "../support/project";
import { all, approve, call, edit, finding, finish, plan, reject, shell, task, write } from "../support/script.mjs";

const tests = (claims) =>
  [
    'import assert from "node:assert"; import fs from "node:fs"; import { test } from "node:test";',
    'import * as cart from "./cart.mjs";',
    ...Object.entries(claims).map(([name, claim]) => `test("${name}", () => assert.ok(${claim}));`),
  ].join("\n");
const FILES = { "cart.mjs": "export const total = 5;\n", "cart.test.mjs": tests({ adds: "cart.total === 5" }) };
const addCount = edit("cart.mjs", "export", "export const count = 2;\nexport");
const planned = (steps, more = {}, verify?) => ({
  planner: [plan([task("api", "backend", ["**"], { verify })], { checks: ["node --test"], ...more })],
  api: [all(...steps, finish())],
});
const outcome = async (parts, files = FILES) => {
  const shop = await project(parts, files);
  return { shop, result: resultOf((await shop.run()).state, []) };
};
const judge = (cited) =>
  call("submit_review", {
    ...approve().calls[0].input,
    requirements: [{ requirement: "It counts.", met: true, tests: [cited] }],
  });

test.each([
  ["counts", "proven"],
  ["exists", "checked"],
])("a requirement that rests on the test `%s` leaves the run %s", async (cited, level) => {
  const steps = [
    addCount,
    write("count.test.mjs", tests({ counts: "cart.count === 2", exists: "cart" })),
    write("tax.mjs", ""),
    write("tax.test.mjs", `import "./tax.mjs";\n${tests({ taxes: "true" })}`),
  ];
  const { shop, result } = await outcome({
    ...planned(steps, { requirements: ["It counts."] }),
    reviewer: [judge(cited)],
  });
  expect(result.proof).toMatchObject({ level, tests: ["counts", "taxes"], import_only: ["taxes"], lost_tests: [] });
  expect(shop.fake.from("reviewer")[0].prompt).toContain("passed with it: counts.");
});

test.each([
  ["cart/count_test.go(3,20): error", ["shop/cart TestCount"]],
  ["vet: ./count_test.go:3:20: undefined: Count", ["shop/cart TestCount"]],
  ["cart/count_test.go: no tests were found", []],
  ["cart/discount_test.go:1:1: error", []],
  ["other/count_test.go:1:1: error", []],
])("a check that stops on the old code with `%s`, before its tests, shows %j", async (error, shown) => {
  const passes = (folder, name) => `printf -- '--- PASS: ${name} (0.00s)\\nok  \\tshop/${folder}\\t0.1s\\n'`;
  const check = [
    `if [ -e cart/count_test.go ] && [ ! -e cart/count.go ]; then echo '${error}'; exit 1; fi`,
    passes("old", "TestOld"),
    `if [ -e cart/count.go ]; then ${passes("cart", "TestCount")}; ${passes("idle", "TestIdle")}; fi # test`,
  ].join("; ");
  const steps = ["cart/count.go", "cart/count_test.go", "idle/idle_test.go"].map((path) => write(path, ""));
  const { result } = await outcome(planned(steps, { checks: [check] }));
  expect(result.proof).toMatchObject({ tests: shown, import_only: shown });
});

test("a test that is skipped to get a green check is flagged, and nothing is proven", async () => {
  const steps = [
    addCount,
    write("count.test.mjs", tests({ counts: "cart.count" })),
    edit("cart.test.mjs", "test(", "test.skip("),
  ];
  const { result } = await outcome(planned(steps));
  expect(result).toMatchObject({ proof: { level: "checked", lost_tests: ["adds"] }, flags: [{ kind: "lost_test" }] });
});

test("an old failure stops no task and calls no integrator, and a flaky test is named", async () => {
  const once = 'fs.existsSync(".git/ran") || fs.writeFileSync(".git/ran", "")';
  const files = { ...FILES, "old.test.mjs": tests({ rounds: "false" }) };
  const { result } = await outcome(
    planned([write("flaky.test.mjs", tests({ wobbles: once }))], {}, "node --test old.test.mjs"),
    files,
  );
  expect(result).toMatchObject({
    status: "needs_attention",
    tasks: [{ status: "done" }],
    checks: [{ passed: false, failed_before: true, new_failures: [], old_failures: ["rounds"], flaky: ["wobbles"] }],
    review: { approved: true },
    proof: { level: "unverified" },
  });
});

test("a new failure is not passed off as the old one", async () => {
  const files = { ...FILES, "old.test.mjs": tests({ rounds: "false" }) };
  const { shop, result } = await outcome({ ...planned([edit("cart.mjs", "5", "6")]), integrator: [finish()] }, files);
  expect(result.checks).toMatchObject([{ failed_before: false, new_failures: ["adds"], old_failures: ["rounds"] }]);
  expect(shop.fake.from("integrator")[0].prompt).toContain("Newly failing: adds.");
});

test("a second attempt is offered the first one's code, and keeps its conversation when it is called back", async () => {
  const takeOffer = ({ prompt }) => all(shell(/git cherry-pick --no-commit \w+/.exec(prompt)[0]), finish("Took it."));
  const shop = await project({
    planner: [plan([task("api", "backend", ["api.js"])])],
    api: [
      all(write("api.js", "const half = 1;\n"), call("give_up", { reason: "I lost my way." })),
      takeOffer,
      all(edit("api.js", "half", "whole"), finish()),
    ],
    reviewer: [reject(finding("api.js", "It is only half.")), approve()],
  });
  const run = await shop.run();
  const [, second, calledBack] = shop.fake.from("api");
  expect(second.body.messages).toHaveLength(1);
  expect(second.prompt).toMatch(/I lost my way.*\+const half = 1;/s);
  expect(calledBack.body.messages).toHaveLength(3);
  expect(calledBack.news).toContain("It is only half.");
  expect(await proposed(run, "api.js")).toBe("const whole = 1;\n");
});

test("the base's tests run while the planner makes its own change, and then only the changed ones", async () => {
  const files = { ...FILES, "package.json": '{ "scripts": { "test": "node --test" } }' };
  const finishOnceChecked = async () => {
    await eventually(() => eventsOf(run, "checks_ran").length > 0);
    return finish();
  };
  const change = all(addCount, write("count.test.mjs", tests({ counts: "cart.count === 2" })));
  const shop = await project({ planner: [change, finishOnceChecked] }, files);
  const run = await shop.create();
  await run.drive();
  expect(eventsOf(run, "checks_ran").map(({ tree }) => tree)).toEqual([run.state.base.tree, run.state.head.tree]);
  expect(run.state.trials.at(-1).results[0].tests.passed).not.toContain("adds");
  expect(resultOf(run.state, []).proof).toMatchObject({ level: "proven", tests: ["counts"] });
});
