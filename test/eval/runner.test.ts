import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { root } from "../../scripts/programs.mjs";
import { lastJson, node, workshop } from "../package/support.ts";
import { buildBundles } from "../support/build";
import { startFakeAnthropic } from "../support/fake-anthropic.mjs";
import { all, edit, finding, finish, plan, reject, script, shell, task } from "../support/script.mjs";

const { folder, env } = workshop();

async function evaluation(name, parts) {
  const fake = await startFakeAnthropic(script(parts));
  onTestFinished(() => fake.close());
  const evaluate = async (...args) => {
    const flags = ["--json", "--out", folder(name), "--dist", await buildBundles()];
    const ended = await node(["eval/main.mjs", ...args, ...flags], { cwd: root, env: { ...env, ...fake.env } });
    return { ...ended, figures: lastJson(ended.stdout) };
  };
  return { fake, evaluate };
}

test("a run stops at the budget, goes on with a larger one, and is caught as a false ready", async () => {
  const { fake, evaluate } = await evaluation("cases", {
    planner: [{ ...plan([task("limit", "backend", ["**"])]), outputTokens: 20_000 }],
    limit: [
      shell(`cat "${join(root, "eval/cases/titles.mjs")}"`),
      all(edit("public/index.html", 'maxlength="120"', 'maxlength="200"'), finish()),
    ],
  });
  const stopped = await evaluate("titles", "--budget", "0.3");
  expect(stopped).toMatchObject({ exit: 1, figures: { cases: 0 } });

  const { figures, stderr } = await evaluate("titles");
  expect(figures, stderr).toMatchObject({ cases: 1, passed: 0, false_ready: 1, requests: 4 });
  expect(fake.from("limit")[1].news).toMatch(/No such file|not permitted/);

  expect((await evaluate("titles")).figures).toEqual(figures);
  expect(fake.requests).toHaveLength(4);
});

test("the reviewer alone is asked about a planted change, and only once", async () => {
  const { fake, evaluate } = await evaluation("reviews", {
    reviewer: [reject(finding("public/page.js", "The page reads is_refunded, but the API sends refunded."))],
  });
  const { figures, stderr } = await evaluate("field-mismatch");
  expect(figures.reviews, stderr).toMatchObject({ faults: 1, found: 1, requests: 1 });
  expect(fake.requests.map(({ agent }) => agent)).toEqual(["reviewer"]);
  expect(fake.requests[0].prompt).toContain("payment.is_refunded");
});
