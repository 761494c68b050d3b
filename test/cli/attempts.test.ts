import { expect, test } from "vitest";
import { project } from "../support/project";
import { jsonLines } from "../support/project-folder.mjs";
import { all, call, finish, gate, write } from "../support/script.mjs";

test("checks rank the attempts, the reviewer breaks a tie, and the best is what is applied", async () => {
  const texts = { broken: "bad", best: "good and clear", fair: "good" };
  const late = gate();
  const shop = await project((request) => {
    const { agent, model, prompt } = request;
    const score = model === "fair" ? 8 : 10;
    if (agent === "reviewer") return call("submit_review", { approved: true, score, summary: "Fine.", findings: [] });
    if (prompt.includes("Made it")) return finish("Made it again.");
    const change = all(write("a.txt", texts[model]), finish("Made it."));
    return model === "best" ? late.hold(change)(request) : change;
  });
  const models = Object.keys(texts).flatMap((model) => ["--attempt-model", model]);
  const running = shop.cli([
    "run",
    "Add a",
    "--yes",
    "--json",
    "--budget",
    "6",
    "--check",
    "grep good a.txt",
    ...models,
  ]);
  await Promise.race([late.reached, running]);
  shop.put("later.txt", "The user's.");
  late.open();
  const { code, stdout } = await running;

  const events = jsonLines(stdout);
  const result = events.at(-1);
  expect([code, result.run]).toEqual([0, result.attempts[0].run]);
  expect(result.attempts).toMatchObject([
    { model: "best", status: "ready", score: 10 },
    { model: "fair", status: "ready", score: 8 },
    { model: "broken", status: expect.not.stringMatching("ready") },
  ]);
  const ofType = (wanted) => events.filter(({ type }) => type === wanted);
  expect(ofType("run_started").map(({ settings }) => settings.budget_usd)).toEqual([2, 2, 2]);
  expect(new Set(ofType("snapshot_taken").map(({ base }) => base.tree)).size).toBe(1);
  expect((await shop.cli(["diff", result.attempts[1].run])).stdout).toContain("+good\n");
  const listed = await (await shop.engine()).list();
  expect(listed.map(({ id }) => id)).toEqual(result.attempts.map(({ run }) => run));
  expect(new Set(listed.map(({ conversation }) => conversation)).size).toBe(1);

  await shop.cli(["apply", result.attempts[1].run]);
  await shop.cli(["undo"]);
  await shop.cli(["apply"]);
  expect(shop.read("a.txt")).toBe(texts.best);
});

test("a fifth attempt is refused before any request", async () => {
  const shop = await project({});
  expect(await shop.cli(["run", "Add a", "--yes", "--attempts", "5"])).toMatchObject({ code: 2 });
  expect([shop.fake.requests, shop.kept(/journal/)]).toEqual([[], []]);
});
