import { exec } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { prepareReport } from "../../src/reports/collect";

/** Runs a real test runner on these files, as a check would. */
async function report(command, files) {
  const base = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "crewboard-reports-")));
  onTestFinished(() => fs.rmSync(base, { recursive: true, force: true }));
  const root = join(base, "a copy");
  for (const [path, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(root, path)), { recursive: true });
    fs.writeFileSync(join(root, path), text);
  }
  const { options, read } = await prepareReport({ root, temp: base });
  const PATH = [resolve("node_modules/.bin"), process.env.PATH].join(delimiter);
  const env = { PATH, HOME: process.env.HOME, CI: "1", NO_COLOR: "1", ...options.addEnv({}) };
  const output = await new Promise((done) => exec(`(${command}) 2>&1`, { cwd: root, env }, (_, text) => done(text)));
  return (await read(output)).tests;
}

const NODE_TESTS = {
  "a.test.mjs": `import { describe, test } from "node:test";
    describe("cart", () => { test("adds", () => {}); test("rounds", () => { throw 1; }); });
    test.skip("later", () => {});`,
  "b.test.mjs": 'import "./missing.mjs";',
};

test.each(["tap", "spec"])("node:test, as %s", async (reporter) => {
  expect(await report(`node --test --test-reporter=${reporter}`, NODE_TESTS)).toEqual({
    passed: ["cart > adds"],
    failed: ["cart > rounds"],
    skipped: ["later"],
    unloaded: ["b.test.mjs"],
  });
});

test("Vitest", async () => {
  const files = {
    "a.test.js":
      'describe("cart", () => { test("adds", () => {}); test("rounds", () => { throw 1; }); }); test.skip("later");',
    "b.test.js": 'import "./missing.js";',
  };
  expect(await report("vitest run --globals", files)).toEqual({
    passed: ["a.test.js > cart > adds"],
    failed: ["a.test.js > cart > rounds"],
    skipped: ["a.test.js > later"],
    unloaded: ["b.test.js"],
  });
});

const PYTHON_TESTS = {
  "test_a.py": [
    "import unittest",
    "class Cart(unittest.TestCase):",
    "    def test_adds(self): pass",
    "    def test_rounds(self): self.fail()",
    "    @unittest.skip('')",
    "    def test_later(self): pass",
  ].join("\n"),
  "test_b.py": "import missing",
};

test("unittest, which Django's tests run on", async () => {
  expect(await report("python3 -m unittest discover", PYTHON_TESTS)).toEqual({
    passed: ["test_a.Cart.test_adds"],
    failed: ["test_a.Cart.test_rounds"],
    skipped: ["test_a.Cart.test_later"],
    unloaded: ["test_b"],
  });
});

test("pytest", async () => {
  expect(await report("pytest -q", PYTHON_TESTS)).toMatchObject({
    passed: ["test_a.py::Cart::test_adds"],
    failed: ["test_a.py::Cart::test_rounds"],
    unloaded: ["test_b.py"],
  });
});

test("Go", async () => {
  const source = (body) => `package a\nimport "testing"\n${body}\n`;
  const files = {
    "go.mod": "module shop\n",
    "a/a_test.go": source(
      "func TestAdds(t *testing.T) {}\nfunc TestRounds(t *testing.T) { t.Fail() }\nfunc TestLater(t *testing.T) { t.Skip() }",
    ),
    "b/b_test.go": source("func TestNew(t *testing.T) { Missing() }"),
  };
  expect(await report("go test -vet=off ./...", files)).toEqual({
    passed: ["shop/a TestAdds"],
    failed: ["shop/a TestRounds"],
    skipped: ["shop/a TestLater"],
    unloaded: ["shop/b"],
  });
  // A first run compiles Go's standard library.
}, 400_000);

test("Cargo", async () => {
  const files = {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\n',
    "src/lib.rs": "#[test] fn adds() {}\n#[test] fn rounds() { panic!() }\n#[test] #[ignore] fn later() {}\n",
  };
  expect(await report("cargo test --offline", files)).toEqual({
    passed: ["adds"],
    failed: ["rounds"],
    skipped: ["later"],
    unloaded: [],
  });
});

test("any other command has no report", async () => {
  expect(await report("echo 'ok 1 - looks like a test'", { a: "" })).toBeUndefined();
});
