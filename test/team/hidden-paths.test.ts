// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the shell's.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { put } from "../sandbox/support";
import { answering, builds, ONE_TASK, part, project } from "../support/project";
import { call, finish, plan, write } from "../support/script.mjs";

const ATTENDED = { unattended: false };
const running = (command) => call("run_command", { command });
/** The command's own home is another, so it finds the user's from the path of its copy. */
const IN_HOME = '"${PWD%/state/*}"';
const READ_DATA = `cat ${IN_HOME}/data/a.csv`;

async function shopWithData(parts) {
  const shop = await project(parts);
  for (const name of ["a.csv", "b.csv", ".env"]) put(join(shop.root, "data", name), `rows of ${name}\n`);
  return { ...shop, file: join(shop.root, "data/a.csv") };
}

test("the user is asked about a hidden path, but not a secret one, and may allow its folder", async () => {
  const commands = [`cat ${IN_HOME}/data/.env`, READ_DATA, `cat ${IN_HOME}/data/b.csv`];
  const shop = await shopWithData({ ...ONE_TASK, api: [...commands.map(running), ...builds("api")] });
  const run = await shop.create(ATTENDED);
  const asks = answering(run, () => "Allow its whole folder");
  await run.drive();
  expect(asks).toMatchObject([{ kind: "plan" }, { kind: "path", detail: shop.file }]);
  const [, first, second] = shop.results("api");
  expect(first.text).toContain("The user has now allowed it");
  expect(second.text).toContain("rows of b.csv");
});

test("a check runs again once its path is allowed", async () => {
  const shop = await shopWithData(ONE_TASK);
  const run = await shop.create({ ...ATTENDED, checks: [READ_DATA] });
  answering(run, () => "Allow");
  await run.drive();
  expect(run.state.status).toBe("ready");
  expect(run.state.checkRuns.at(-1).results).toMatchObject([{ outcome: "passed", output: "rows of a.csv\n" }]);
});

test("an unattended run refuses, and names the flag that allows it", async () => {
  const shop = await shopWithData({ ...ONE_TASK, api: [running(READ_DATA), ...builds("api")] });
  const { state } = await shop.run();
  expect(state.notices).toEqual([expect.stringMatching(/data\/a\.csv.*--allow-read/)]);
  expect(shop.results("api")[0].text).toContain("Do without it");

  await shop.cli(["run", "Add tags", "--yes", "--allow-read", "../data"]);
  expect(shop.results("api").map(({ text }) => text)).toContainEqual(expect.stringContaining("rows of a.csv"));
});

test("the rest of the repository stays hidden in a folder that is allowed", async () => {
  const command = `cd ${IN_HOME}; cat notes.txt shop/.env linked/.env; cat shop/.git/HEAD`;
  const shop = await project({ ...ONE_TASK, api: [running(command), ...builds("api")] }, { "web/a.js": "\n" });
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@example.com", ...args], {
      cwd: shop.folder,
      env: shop.env,
    });
  git("init", "-q");
  git("add", "-A");
  git("commit", "-qm", "Start");
  git("worktree", "add", "-q", "../linked");
  for (const path of ["notes.txt", "shop/.env", "linked/.env"]) put(join(shop.root, path), `text of ${path}\n`);
  const engine = await shop.engine({ folder: join(shop.root, "linked/web") });
  const run = await engine.create({ request: "Add tags" }, { unattended: true, allow_read: ["~"] });
  await run.drive();
  expect(shop.results("api")[0].text.match(/(text of|ref:) .*/g)).toEqual(["text of notes.txt"]);
});

test("a failure in a pipe fails a verify command, setup and a check", async () => {
  const broken = "node api/index.js 2>&1 | tail";
  const verifying = await project({
    planner: [plan([part("api", { verify: broken })])],
    api: [write("api/index.js", "broken(\n"), finish(), write("api/index.js", "\n"), finish()],
  });
  await verifying.run();
  expect(verifying.results("api")[1].text).toContain("Your verify command fails");

  for (const commands of [{ checks: ["false | cat"] }, { setup: "false | cat", checks: ["true"] }]) {
    const shop = await project({ ...ONE_TASK, planner: [plan([part("api")], commands)], integrator: [finish()] });
    expect((await shop.run()).state.status).toBe("needs_attention");
  }
});
