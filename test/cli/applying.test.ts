import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { hunksOf, ONE_TASK, part, project } from "../support/project";
import { jsonLines } from "../support/project-folder.mjs";
import { all, approve, call, finding, finish, plan, shell, task, write } from "../support/script.mjs";
import { signalAfterWrite } from "../support/signal-after-write.mjs";

const fix = (path, old_text, new_text) =>
  finding(path, "A typo.", { severity: "suggestion", fix: { old_text, new_text } });
const solo = (steps, more?) => ({
  planner: [plan([task("solo", "backend", ["**"])], more)],
  solo: [all(...steps, finish())],
});
const result = async (shop) => jsonLines((await shop.cli(["show", "--json"])).stdout).at(-1);

function commitAll(shop) {
  const git = (...args) => execFileSync("git", args, { cwd: shop.folder, env: shop.env, encoding: "utf8" });
  git("init", "-q");
  git("config", "user.name", "Test");
  git("config", "user.email", "test@example.com");
  git("add", "-A");
  git("commit", "-qm", "Start");
  return git;
}

describe("the reviewer's fixes", () => {
  test("--with-fixes leaves out a fix that lies on a rejected hunk, and says so", async () => {
    const api = [all(write("api/a", "teh a\n"), write("api/b", "teh b\n"), finish())];
    const reviewer = [approve(fix("api/a", "teh", "the"), fix("api/b", "teh", "the"))];
    const shop = await project({ ...ONE_TASK, api, reviewer }, {});
    const run = await shop.run();
    await run.decide({ reject: await hunksOf(run, "api/a") });
    const applied = await shop.cli(["apply", "--with-fixes"]);
    expect(applied).toMatchObject({ code: 0, stdout: expect.stringMatching(/fix to api\/a.*you rejected/) });
    expect(shop.files()).toEqual({ "api/b": "the b\n" });
  });

  test("change no protected file, and are flagged and listed like any other change", async () => {
    const files = { "vendor/v": "v1\n", ".crewboard/config.json": '{ "protected": ["vendor"] }', "README.md": "teh\n" };
    const contracts = [{ key: "api", value: "v1\n", path: "api.txt" }];
    const reviewer = [
      approve(
        fix("vendor/v", "v1", "v2"),
        fix(".crewboard/config.json", "vendor", "none"),
        fix("api.txt", "v1", "v2"),
        fix("package.json", '"test"', '"postinstall"'),
        fix("README.md", "teh", "the"),
      ),
    ];
    const manifest = '{ "scripts": { "test": "true" } }';
    const shop = await project({ ...solo([write("package.json", manifest)], { contracts }), reviewer }, files);
    const run = await shop.run();
    expect((await run.proposal()).fixes.map(({ finding }) => finding)).toEqual([3, 4]);
    for (const index of [0, 1, 2]) await expect(run.decide({ fixes: [index] })).rejects.toThrow(/cannot be taken/);

    expect((await shop.cli(["show"])).stdout).toMatch(/vendor\/v.*\[its fix is not offered/);
    expect((await shop.cli(["apply", "--with-fixes"])).stdout).toMatch(
      /package.json.*postinstall.*README.md.*Left out a fix to vendor\/v/s,
    );
    expect(shop.files()).toEqual({ ...files, "api.txt": "v1\n", "package.json": manifest });
    await shop.cli(["review"], { input: "y\ny\n" });
    expect(await result(shop)).toMatchObject({
      files: ["api.txt", "package.json", "README.md"],
      flags: [{ path: "package.json", kind: "runs_by_itself" }],
    });
  });
});

describe("on another base than the one that was checked", () => {
  const needsHelper = solo([write("app.sh", ". ./helper.sh\n")], { checks: ["test ! -f app.sh || sh app.sh"] });

  test("apply names the difference, and the checks can be run there", async () => {
    const shop = await project(needsHelper, { "helper.sh": "true\n" });
    await shop.run();
    shop.put("helper.sh", "exit 1\n");
    const applied = await shop.cli(["apply"]);
    expect(applied).toMatchObject({ code: 0, stdout: expect.stringMatching(/helper.sh.*stale.*crewboard check/s) });
    expect(await result(shop)).toMatchObject({ verified: false, differences: ["helper.sh"] });
    expect(await shop.cli(["check"])).toMatchObject({ code: 3, stdout: expect.stringContaining("Check failed") });
    shop.put("helper.sh", "true\n");
    expect(await result(shop)).toMatchObject({ verified: true, differences: [] });
  });

  test("a branch that lacks an uncommitted file says so, and a terminal is asked whether to check it", async () => {
    const shop = await project(needsHelper);
    const git = commitAll(shop);
    shop.put("helper.sh", "true\n");
    await shop.run();
    const { child, printed, ended } = shop.start(["apply", "--branch", "app"], { terminal: true });
    await expect.poll(() => printed.stdout, { timeout: 60_000 }).toMatch(/helper.sh.*stale.*Run them now/s);
    child.stdin.write("y\n");
    expect(await ended).toMatchObject({ code: 3, stdout: expect.stringContaining("Check failed") });
    git("add", "-A");
    git("commit", "-qm", "Add the helper");
    expect((await shop.cli(["apply", "--branch", "whole"])).stdout).toBe("Made 1 commit on the branch whole.\n");
  });

  test("a check that changes the files there does not verify them", async () => {
    const shop = await project(solo([write("a", "new\n")], { checks: ["echo tidy > notes"] }), { notes: "tidy\n" });
    await shop.run();
    shop.put("notes", "untidy\n");
    expect(await shop.cli(["check"])).toMatchObject({
      code: 3,
      stdout: expect.stringMatching(/Check passed.*Not verified.*changed notes/s),
    });
    expect((await result(shop)).verified).toBe(false);
  });

  test("run --apply checks again if the folder changed during the run, and applies nothing that fails", async () => {
    const reviewer = () => {
      shop.put("helper.sh", "exit 1\n");
      return approve();
    };
    const shop = await project({ ...needsHelper, reviewer }, { "helper.sh": "true\n" });
    const { code, stdout } = await shop.cli(["run", "Add the app", "--yes", "--apply", "--json"]);
    expect([code, jsonLines(stdout).at(-1).verified, shop.files()["app.sh"]]).toEqual([3, false, undefined]);
  });
});

test("a signal does not leave an apply or an undo half done, and after a kill the user chooses", async () => {
  const files = Object.fromEntries(Array.from({ length: 40 }, (_, n) => [`f${n}`, "old\n"]));
  const shop = await project(solo([shell("perl -pi -e s/old/new/ f*")]), files);
  await shop.run();
  const countNew = () => Object.keys(files).filter((path) => shop.read(path) === "new\n").length;
  const interrupt = async (command, signal) => (await shop.cli([command], { env: signalAfterWrite(signal) })).code;
  expect([await interrupt("apply", "SIGINT"), countNew()]).toEqual([130, 40]);
  expect([await interrupt("undo", "SIGTERM"), countNew()]).toEqual([130, 0]);

  await interrupt("apply", "SIGKILL");
  expect([(await shop.cli(["runs"])).stderr, countNew()]).toEqual([
    expect.stringContaining("An apply was cut off after 1 of 40 files"),
    1,
  ]);
  expect([(await shop.cli(["undo"])).code, shop.files()]).toEqual([0, files]);
  await interrupt("apply", "SIGKILL");
  expect([(await shop.cli(["apply"])).code, countNew(), Object.keys(shop.files()).length]).toEqual([0, 40, 40]);
});

test("undo and apply look at the files, and not only at what was recorded", async () => {
  const shop = await project(solo([write("a", "new\n"), write("added", "new\n")]), { a: "old\n" });
  const git = commitAll(shop);
  await shop.run();
  await shop.cli(["apply"]);
  git("checkout", "-q", ".");
  expect((await shop.cli(["apply"])).stdout).toBe("Applied the proposal to 1 file.\n");
  git("stash", "-q");
  expect((await shop.cli(["undo"])).stdout).toMatch(/Took back the changes to 1 file.*applied to a is not in/s);
  git("stash", "pop", "-q");
  await shop.cli(["undo"]);
  expect([shop.read("a"), git("status", "--short")]).toEqual(["old\n", ""]);
});

test("show gives the verdict of the user's choice, and counts a renamed file once", async () => {
  const api = [all(write("api/needed", "1\n"), call("move_file", { from: "api/old", to: "api/new" }), finish())];
  const planner = [plan([part("api")], { checks: ["test ! -f api/new || test -f api/needed"] })];
  const shop = await project({ planner, api }, { "api/old": "moved\n" });
  const run = await shop.run();
  await run.decide({ reject: await hunksOf(run, "api/needed") });
  expect((await shop.cli(["show"])).stdout).toMatch(/Checks are stale · 2 files.*api\/needed \(rejected\)/s);
  await run.checkChosen(new AbortController().signal);
  expect((await shop.cli(["show"])).stdout).toMatch(/Checks failed · 2 files.*Check failed/s);
  expect(await result(shop)).toMatchObject({ verified: false, checks: [{ passed: false }] });
});

test("try opens a shell in a copy, and apply says what is still to do", async () => {
  const manifest = (dependencies) => JSON.stringify({ scripts: { migrate: "node m.js" }, dependencies });
  const steps = [
    write("package.json", manifest({ tags: "1.0.0" })),
    write("db/migrations/002_tags.sql", "CREATE TABLE tags (name);\n"),
    write(".env.example", "PORT=\nTAG_LIMIT=\nKNOWN=\n"),
  ];
  const files = { "package.json": manifest({}), "yarn.lock": "", ".env.example": "PORT=\n", ".env": "KNOWN=1\n" };
  const shop = await project(solo(steps), files);
  await shop.run();
  const tried = await shop.cli(["try"], { input: "cat .env.example; rm package.json; exit 7\n" });
  expect([tried.code, tried.stdout, shop.files()]).toEqual([7, expect.stringContaining("TAG_LIMIT"), files]);
  expect((await shop.cli(["apply"])).stdout).toContain(
    "Still to do:\n  Install packages: yarn install\n  Set TAG_LIMIT, as in .env.example\n  Migrate your database: npm run migrate\n",
  );
});

test("review asks once for hunks that belong together, splits them, and takes a merge by hand", async () => {
  const text = (first, second) => `${first}\nkept\n${second}\n`;
  const steps = ["a", "b", "c"].map((path) => write(path, text("one", "two")));
  const shop = await project(solo(steps), { a: text(1, 2), b: text(1, 2), c: text(1, 2) });
  await shop.run();
  shop.put("c", text("1, one", 2));
  const reviewed = await shop.cli(["review"], { input: "y\np\nn\ny\nm\n" });
  expect(reviewed).toMatchObject({ code: 0, stdout: expect.stringMatching(/conflicts with your own.*0 hunks left/s) });
  expect(shop.files()).toEqual({ a: text("one", "two"), b: text(1, "two"), c: text("1, one", "two") });
});
