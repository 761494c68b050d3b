import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { version } from "../../package.json";
import { ONE_TASK, project } from "../support/project";

const RUN = ["run", "--yes", "Add tags"];

function binWith(shop, git?) {
  const PATH = join(shop.root, "bin");
  mkdirSync(PATH);
  if (git) writeFileSync(join(PATH, "git"), `#!/bin/sh\necho git version ${git}\n`, { mode: 0o755 });
  return { PATH };
}

test.each([
  { what: "no key", says: /ANTHROPIC_API_KEY/, env: () => ({ ANTHROPIC_API_KEY: "" }) },
  { what: "no git", says: /[Ii]nstall/, env: binWith },
  { what: "an old git", says: /2\.20/, env: (shop) => binWith(shop, "2.20.1") },
  {
    what: "a home that is a file",
    says: /CREWBOARD_HOME/,
    env: (shop) => ({ CREWBOARD_HOME: join(shop.folder, "a.txt") }),
  },
  { what: "an empty request", says: /empty/, args: ["run", " "] },
  { what: "a request past the limit", says: /at most/, args: ["run", "--yes", "-"], input: "x".repeat(100_001) },
  { what: "no terminal", says: /--yes/, args: ["run", "Add tags"] },
  { what: "an unknown flag", says: /--paralel.*--parallel/, args: [...RUN, "--paralel", "2"] },
  { what: "a bad number", says: /--budget/, args: [...RUN, "--budget", "lots"] },
  { what: "an unknown provider", says: /acme.*anthropic/, args: [...RUN, "--provider", "acme"] },
  { what: "an unknown run", says: /no run "\.\.\/x"/, args: ["apply", "../x"] },
  { what: "no run", says: /no runs/, args: ["resume", "--yes"] },
  { what: "a picture that is none", says: /PNG/, args: [...RUN, "--image", "a.png"], files: { "a.png": "text" } },
  {
    what: "a misspelt plan",
    says: /check/,
    args: [...RUN, "--plan", "p"],
    files: { p: '{"summary":"","tasks":[],"check":[]}' },
  },
  { what: "nowhere to write a plan", says: /gone/, args: ["plan", "Add tags", "--out", "gone/plan.json"] },
  { what: "a broken config", says: /config.json, line 2/, files: { ".crewboard/config.json": '{\n"checks" []}' } },
  { what: "a config with an address", says: /base_url/, files: { ".crewboard/config.json": '{"base_url":""}' } },
])("$what gets one line and exit code 2, and changes nothing", async ({ says, args = RUN, env, input, files }) => {
  const before = { "a.txt": "a\n", ...files };
  const shop = await project(ONE_TASK, before);
  const { code, stdout, stderr } = await shop.cli(args, { env: env?.(shop), input });
  expect({ code, stdout, stderr }).toEqual({ code: 2, stdout: "", stderr: expect.stringMatching(/^crewboard: .*\n$/) });
  expect(stderr).toMatch(says);
  expect([shop.files(), shop.fake.requests, shop.kept(/journal/)]).toEqual([before, [], []]);
});

test("a wrong key and an unknown model pause the run with the way out, and it resumes once they are right", async () => {
  const unknown = { status: 404, message: "model: claude-nope" };
  const planner = ({ model }) => (model === "claude-nope" ? unknown : ONE_TASK.planner[0]);
  const shop = await project({ ...ONE_TASK, planner });
  const wrongKey = await shop.cli([...RUN, "--model", "claude-nope"], {
    env: { ANTHROPIC_API_KEY: "sk-wrong-0123456789" },
  });
  expect(wrongKey).toMatchObject({ code: 3, stdout: expect.stringMatching(/ANTHROPIC_API_KEY/) });
  const wrongModel = await shop.cli(["resume", "--yes"]);
  expect(wrongModel).toMatchObject({ code: 3, stdout: expect.stringMatching(/claude-nope/) });
  for (const { stdout, stderr } of [wrongKey, wrongModel]) expect(stdout + stderr).not.toMatch(/^\s+at |sk-wrong/m);
  expect(shop.fake.requests).toHaveLength(1);
  expect(await shop.cli(["resume", "--yes", "--model", "claude-opus-5-5"])).toMatchObject({ code: 0 });
  expect(shop.files()).toEqual({ "README.md": "A shop.\n" });
});

test("--help names the commands, --version the version, and doctor what works and what does not", async () => {
  const shop = await project({});
  const [help, told, well, ill] = await Promise.all([
    shop.cli(["--help"]),
    shop.cli(["--version"]),
    shop.cli(["doctor"]),
    shop.cli(["doctor"], { env: { ...binWith(shop), ANTHROPIC_API_KEY: "sk-wrong-0123456789" } }),
  ]);
  for (const name of "run resume diff apply undo runs show doctor note stop retry skip memory".split(" "))
    expect(help.stdout).toMatch(new RegExp(`^  ${name} `, "m"));
  expect([help.code, told]).toEqual([0, { code: 0, stdout: `${version}\n`, stderr: "" }]);
  expect(well).toMatchObject({ code: 0, stdout: expect.stringMatching(/^ok +git.*\nok +sandbox.*\n(ok .*\n){2,}$/) });
  expect(ill).toMatchObject({ code: 2, stdout: expect.stringMatching(/^FAIL git.*\nFAIL sandbox.*\n(FAIL .*\n)+$/) });
});
