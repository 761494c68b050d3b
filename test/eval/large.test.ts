import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { commitAll, git } from "../../eval/projects.mjs";
import { root } from "../../scripts/programs.mjs";
import { lastJson, node, workshop } from "../package/support.ts";
import { buildBundles } from "../support/build";
import { startFakeAnthropic } from "../support/fake-anthropic.mjs";
import { all, finish, script, shell, write } from "../support/script.mjs";

const { folder, env } = workshop();
const clone = folder("clones/someone+sums");

function commit(files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(clone, path)), { recursive: true });
    writeFileSync(join(clone, path), text);
  }
  commitAll(clone);
  return git(clone, "rev-parse", "HEAD").trim();
}

const ADD = "exports.add = (a, b) => a + b;\n";
const OLD_TESTS = `const { test } = require("node:test");
const { equal } = require("node:assert");
const sums = require("../sums.js");
test("adds", () => equal(sums.add(1, 2), 3));
`;
const NEW_TESTS = `test("doubles", () => equal(sums.double(4), 8));
test("halves", () => equal(sums.half(4), 2));
test("cannot read the clone", () => equal(require("node:fs").existsSync(${JSON.stringify(join(clone, "sums.js"))}), false));
`;
const SUMS = {
  repository: "https://example.com/someone/sums",
  licence: "MIT",
  language: "JavaScript",
  parent: commit({
    ".gitignore": "node_modules\n",
    ".env.ci": "MODE=ci\n",
    "package.json": '{ "scripts": { "test": "node --test" } }',
    "sums.js": ADD,
    "test/sums.test.js": OLD_TESTS,
  }),
  commit: commit({
    "sums.js": `${ADD}exports.double = (n) => n * 2;\nexports.half = (n) => n / 2;\n`,
    "test/sums.test.js": OLD_TESTS + NEW_TESTS,
  }),
  request: "Add double and half.",
  // Like a real installer, it writes the project's path into a launcher.
  install: 'mkdir -p node_modules/.bin && echo "cd $(pwd -P) && node --test" > node_modules/.bin/check',
  check: "sh node_modules/.bin/check",
  testFiles: ["test/sums.test.js"],
  test: "node --test test/sums.test.js",
  keptAside: true,
};

async function evaluate(definition, args, modelEnv = {}) {
  writeFileSync(join(folder("cases"), "sums.mjs"), `export default ${JSON.stringify(definition)};`);
  const flags = ["--cases", folder("cases"), "--out", folder("out")];
  const options = { cwd: root, env: { ...env, ...modelEnv } };
  return node(["eval/main.mjs", ...args, ...flags, "--dist", await buildBundles()], options);
}

test("a large case starts with no later history, and its commit's tests judge the proposal one by one", async () => {
  const fake = await startFakeAnthropic(
    script({
      solo: [
        shell(`cat "${clone}/sums.js"; git cat-file --batch-all-objects --batch | grep -ac "exports[.]half"`),
        all(write("sums.js", `${ADD}exports.double = (n) => n + n;\n`), finish()),
      ],
    }),
  );
  onTestFinished(() => fake.close());
  const { stdout, stderr } = await evaluate(SUMS, ["sums", "--solo", "--json", "--clones", folder("clones")], fake.env);
  const [result] = lastJson(stdout).results;
  expect(result, stderr).toMatchObject({ large: true, kept_aside: true, status: "ready", passed: false });
  expect(result.proof).toBe("checked");
  expect(result.tests).toEqual([
    { name: "adds", passed: true, passed_before: true },
    { name: "doubles", passed: true, passed_before: false },
    { name: "halves", passed: false, passed_before: false },
    { name: "cannot read the clone", passed: true, passed_before: true },
  ]);
  expect(fake.from("solo")[1].news).toMatch(/(No such file|not permitted).*\n0\b/);
});

test("--verify clones a case, finds its commands, and refuses it if its hidden tests pass on the parent", async () => {
  const { install: _, check: __, test: ___, ...bare } = { ...SUMS, repository: pathToFileURL(clone).href };
  const sound = await evaluate({ ...bare, unfairTests: ["cannot read"] }, ["--verify"]);
  expect(sound.stdout, sound.stderr).toContain("of 3 hidden tests, 1 pass on the parent");
  const { exit, stderr } = await evaluate({ ...bare, unfairTests: ["doubles", "halves"] }, ["--verify"]);
  expect(stderr).toContain("fails on the parent and passes on the commit");
  expect(exit).toBe(1);
});

test("a package that the feature adds is installed before its hidden tests run", async () => {
  const needing = (...names) => ({
    "package.json": JSON.stringify({
      scripts: { test: "node --test" },
      dependencies: Object.fromEntries(names.map((name) => [name, `file:vendor/${name}`])),
    }),
    ...Object.fromEntries(names.map((name) => [`vendor/${name}/package.json`, JSON.stringify({ name })])),
  });
  const { install: _, check: __, test: ___, ...bare } = SUMS;
  const parent = commit(needing("old"));
  const usesPackage = `${OLD_TESTS}test("has the package", () => void require("added/package.json"));\n`;
  const definition = {
    ...bare,
    parent,
    commit: commit({ ...needing("old", "added"), "test/sums.test.js": usesPackage }),
  };
  const { stdout, stderr } = await evaluate(definition, ["--verify", "--clones", folder("clones")]);
  expect(stdout, stderr).toContain("of 2 hidden tests, 1 pass on the parent");
});
