import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { builds, ONE_TASK, part, project } from "../support/project";
import { jsonLines } from "../support/project-folder.mjs";
import { all, approve, call, finding, finish, plan, read, shell, write } from "../support/script.mjs";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

test("plan writes a file, and run --plan builds it as edited, with no planner", async () => {
  const shop = await project({ planner: [plan([part("api"), part("web")])], web: builds("web") });
  const file = join(shop.root, "plan.json");
  expect(await shop.cli(["plan", "Add tags", "--out", file])).toMatchObject({ code: 0, stdout: "" });
  expect(shop.fake.requests).toHaveLength(1);
  const written = JSON.parse(readFileSync(file, "utf8"));
  writeFileSync(file, `\ufeff// Only the page.\r\n${JSON.stringify({ ...written, tasks: written.tasks.slice(1) })}`);

  const { code, stdout } = await shop.cli(["run", "--plan", file, "--yes", "--json", "--apply"]);
  const events = jsonLines(stdout);
  expect([code, events.pop()]).toMatchObject([0, { type: "result", tasks: [{ id: "web" }], files: ["web/index.js"] }]);
  expect(events.map(({ seq }) => seq)).toEqual(events.map((_, at) => at + 1));
  expect([events[0].request, shop.read("web/index.js")]).toEqual(["Add tags", "web\n"]);
  expect(shop.fake.from("planner")).toHaveLength(1);
  expect((await shop.cli(["runs"])).stdout).toMatch(/^\S+ +Ready.*\$.*Add tags\n\S+ .*Add tags\n$/);
});

test("a solo run with a picture, shown, put on a branch, and applied with the reviewer's fix", async () => {
  const fix = finding("a.txt", "A typo.", { severity: "suggestion", fix: { old_text: "teh", new_text: "the" } });
  const shop = await project({
    solo: [all(write("a.txt", "teh\n"), finish("\u001b]0;title\u0007"))],
    reviewer: [approve(fix)],
  });
  const git = (...args) => execFileSync("git", args, { cwd: shop.folder, env: shop.env, encoding: "utf8" });
  writeFileSync(join(shop.root, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n");
  for (const args of [
    ["init", "-q"],
    ["add", "."],
    ["commit", "-qm", "Start"],
  ])
    git(...args);
  writeFileSync(join(shop.root, "sketch.jpg"), PIXEL, "base64");

  const ran = await shop.cli(["run", "--solo", "--yes", "--image", "../sketch.jpg", "Draw", "this"]);
  expect(ran).toMatchObject({ code: 0, stdout: expect.stringMatching(/a\.txt.*not verified.*A typo/is) });
  expect(JSON.stringify(shop.fake.requests[0].body.messages)).toMatch(/image\/png.*iVBOR|iVBOR.*image\/png/);
  const shown = await shop.cli(["show"]);
  expect(shown.stdout).toMatch(/Draw this.*Timeline.*solo.*reviewer.*generalist.*\$/s);
  expect(ran.stdout + ran.stderr + shown.stdout).not.toContain("\u001b");

  expect(await shop.cli(["apply", "--branch", "tags"])).toMatchObject({ code: 0 });
  expect([git("show", "tags:a.txt"), git("status", "--porcelain")]).toEqual(["teh\n", ""]);
  expect(await shop.cli(["apply", "--with-fixes"])).toMatchObject({ code: 0 });
  expect(shop.read("a.txt")).toBe("the\n");
});

test("review decides hunk by hunk, and revise goes on from what is left", async () => {
  const first = all(...["a", "b", "c"].map((name) => write(`api/${name}`, `${name}\n`)), finish());
  const shop = await project({ ...ONE_TASK, api: [first, all(write("api/c", "C\n"), finish())] }, {});
  const run = await shop.run();
  const reviewed = await shop.cli(["review"], { input: "?\r\nY\r\nn\r\ns\r\n" });
  expect(reviewed).toMatchObject({ code: 0, stdout: expect.stringMatching(/\+a.*\+b.*\+c.*1 hunk left/s) });
  expect(shop.files()).toEqual({ "api/a": "a\n" });

  const revise = ["revise", "Shout it", "--path", "./api/c", "--yes", "--apply"];
  expect(await shop.cli(revise)).toMatchObject({ code: 0 });
  expect(shop.files()).toEqual({ "api/a": "a\n", "api/c": "C\n" });
  expect((await shop.open(run.id)).state.comments).toHaveLength(1);
});

test("a secret that commands may read is in no request, journal, output or export", async () => {
  const secret = "hunter2-0123456789";
  const peeks = [shell("cat .env; env"), read(".env"), call("search", { pattern: "hunter" })];
  const shop = await project(
    {
      planner: [plan([part("api", { verify: "cat .env" })], { checks: ["cat .env; false"] })],
      api: [all(...peeks), ...builds("api")],
      integrator: [finish()],
    },
    { ".env": `PASSWORD="${secret}"\r\n` },
  );
  const printed = [await shop.cli(["run", "Add tags", "--yes", "--json", "--share-secret", ".env"])];
  printed.push(
    ...(await Promise.all([["show", "--markdown"], ["show", "--json"], ["diff"]].map((args) => shop.cli(args)))),
  );
  expect(printed.map(({ code }) => code)).toEqual([3, 0, 0, 0]);
  expect(shop.results("api")[0].text).toMatch(/PASSWORD="\[secret:\w+\]"/);
  const kept = shop.kept(/./).map((file) => readFileSync(file, "utf8"));
  const everything = JSON.stringify([printed, kept, shop.fake.requests.map(({ body }) => body)]);
  for (const value of [secret, shop.env.ANTHROPIC_API_KEY]) expect(everything.includes(value)).toBe(false);
});

test("applying a ready run that changes nothing is no error", async () => {
  const shop = await project({ planner: [call("submit_answer", { answer: "It is a shop." })] });
  await shop.run();
  expect(await shop.cli(["apply"])).toMatchObject({ code: 0, stdout: expect.stringContaining("no change") });
});
