import { expect, test } from "vitest";
import { resultOf } from "../../src/run/views/result";
import { orderChecks } from "../../src/team/jobs/check-order";
import { ONE_TASK, project } from "../support/project";

const order = (commands, knowledge) =>
  orderChecks(commands, { configured: [], detected: [], changed: ["web/a.ts"], ...knowledge }).map((stage) =>
    stage.map(({ command, isExempt }) => (isExempt ? `(${command})` : command)).join(" "),
  );
const inFolder = (command) => ({ command, independent: true, paths: [`${command}/**`] });

test("independent neighbours share a stage, the concerned first, and any other check keeps its place", () => {
  const detected = ["api", "web", "docs"].map(inFolder);
  expect(order(["build", "api", "web", "pack", "docs"], { detected })).toEqual(["build", "web api", "pack", "docs"]);
  const configured = [{ command: "web", independent: false }, { command: "api" }];
  expect(order(["docs", "api", "web"], { detected, configured })).toEqual(["docs api", "web"]);
});

test("only the config's paths exempt a check, and never on the base", () => {
  const configured = ["api", "web"].map(inFolder);
  expect(order(["api", "web"], { configured })).toEqual(["web (api)"]);
  expect(order(["api", "web"], { configured, changed: [] })).toEqual(["api web"]);
});

const withChecks = (checks) => project(ONE_TASK, { ".crewboard/config.json": JSON.stringify({ checks }) });
const elsewhere = { command: "false", paths: ["web/**"] };

test("two checks that wait for each other both pass, and a skipped one is reported as such", async () => {
  const meeting = (own, other) => ({
    command: `touch $TMPDIR/${own}; until [ -e $TMPDIR/${other} ]; do sleep 0.05; done`,
    independent: true,
  });
  const checks = [meeting("a", "b"), meeting("b", "a"), elsewhere];
  const run = await (await withChecks(checks)).run();
  const result = resultOf(run.state, []);
  expect(result).toMatchObject({ status: "ready", verified: true });
  expect(result.checks.map(({ command }) => command)).toEqual(checks.map(({ command }) => command));
  expect(result.checks.map(({ skipped }) => skipped)).toEqual([undefined, undefined, true]);
});

test("a change for which every check is skipped is not verified", async () => {
  const run = await (await withChecks([elsewhere])).run();
  expect(resultOf(run.state, [])).toMatchObject({ status: "ready", verified: false, proof: { level: "unverified" } });
});
