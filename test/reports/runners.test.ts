import { exec } from "node:child_process";
import { delimiter, dirname, resolve } from "node:path";
import { expect, test } from "vitest";
import { fromNpm } from "../../scripts/npm-packages.mjs";
import { prepareReport } from "../../src/reports/collect";
import { selectTests } from "../../src/reports/selection";
import { fixture, put } from "../workspace/fixture";

/** Gives a function that runs a real test runner on these files, as a check would, or only on the `changed` ones. */
async function runner(command, files, folders = []) {
  const { base, start } = fixture(files);
  const { copy } = await start({ dir: resolve(base, "a folder") });
  const PATH = [...folders, resolve("node_modules/.bin"), process.env.PATH].join(delimiter);
  const { HOME, JAVA_HOME } = process.env;
  return async (changed?) => {
    put(copy.root, changed ?? {});
    const only = changed && selectTests(Object.entries(changed).map(([path, text]) => ({ path, text })));
    const { options, read } = await prepareReport(copy, only);
    const env = { PATH, HOME, JAVA_HOME, CI: "1", NO_COLOR: "1", ...options.addEnv({}) };
    const output = await new Promise((done) =>
      exec(`(${command}) 2>&1`, { cwd: copy.root, env }, (_, text) => done(text)),
    );
    const result = await read(output);
    return result.tests ?? result.output;
  };
}

const NODE_TESTS = {
  "a.test.mjs": `import { describe, test } from "node:test";
    describe("cart", () => { test("adds", () => {}); test("rounds", () => { throw 1; }); });
    test.skip("later", () => {});`,
  "b.test.mjs": 'import "./missing.mjs";',
};

test.each(["tap", "spec"])("node:test, as %s", async (reporter) => {
  const run = await runner(`node --test --test-reporter=${reporter}`, NODE_TESTS);
  expect(await run()).toEqual({
    passed: ["cart > adds"],
    failed: ["cart > rounds"],
    skipped: ["later"],
    unloaded: ["b.test.mjs"],
  });
  const changed = { "c.test.mjs": 'import { test } from "node:test";\ntest("taxes", () => { throw 1; });' };
  expect(await run(changed)).toMatchObject({ failed: ["taxes"], skipped: [], unloaded: [] });
});

test.each([
  ["Vitest", "vitest run --globals", () => []],
  ["Jest", "jest --runInBand --cacheDirectory=.cache", () => [dirname(fromNpm("jest@30.5.2", "jest"))]],
])("%s", async (_, command, findFolders) => {
  const files = {
    "package.json": "{}",
    "a.test.js":
      'describe("cart", () => { test("adds", () => {}); test("rounds", () => { throw 1; }); }); test.skip("later", () => {});',
    "b.test.js": 'require("./missing.js");',
  };
  const run = await runner(command, files, findFolders());
  expect(await run()).toEqual({
    passed: ["a.test.js > cart > adds"],
    failed: ["a.test.js > cart > rounds"],
    skipped: ["a.test.js > later"],
    unloaded: ["b.test.js"],
  });
  expect(await run({ "(shop)/c.test.js": 'test("taxes", () => { throw 1; });' })).toEqual({
    passed: [],
    failed: ["(shop)/c.test.js > taxes"],
    skipped: [],
    unloaded: [],
  });
});

const pythonTests = (framework) => ({
  "test_a.py": [
    `import unittest, ${framework}`,
    `class Cart(${framework}.TestCase):`,
    "    def test_adds(self): pass",
    "    def test_rounds(self): self.fail()",
    "    @unittest.skip('')",
    "    def test_later(self): pass",
  ].join("\n"),
  "test_b.py": "import missing",
  "settings.py": 'SECRET_KEY = "x"\nDATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3"}}\n',
});
const CHANGED_PYTHON = {
  "test_c.py": "import unittest\nclass Tax(unittest.TestCase):\n    def test_taxes(self): self.fail()\n",
};
const UNITTEST_RUNNERS = [
  ["unittest", "python3 -m unittest discover", "unittest"],
  ["Django", "django-admin test --pythonpath=. --settings=settings", "django.test"],
  // Homebrew has no Django.
].slice(0, process.platform === "linux" ? 2 : 1);

test.each(UNITTEST_RUNNERS)("%s", async (_, command, framework) => {
  const run = await runner(command, pythonTests(framework));
  expect(await run()).toEqual({
    passed: ["test_a.Cart.test_adds"],
    failed: ["test_a.Cart.test_rounds"],
    skipped: ["test_a.Cart.test_later"],
    unloaded: ["test_b"],
  });
  expect(await run(CHANGED_PYTHON)).toMatchObject({ passed: [], failed: ["test_c.Tax.test_taxes"] });
});

test("pytest", async () => {
  const run = await runner("pytest -q", pythonTests("unittest"));
  expect(await run()).toMatchObject({
    passed: ["test_a.py::Cart::test_adds"],
    failed: ["test_a.py::Cart::test_rounds"],
    unloaded: ["test_b.py"],
  });
  expect(await run(CHANGED_PYTHON)).toMatchObject({ passed: [], failed: ["test_c.py::Tax::test_taxes"], unloaded: [] });
});

test("Go", async () => {
  const source = (body) => `package a\nimport "testing"\n${body}\n`;
  const run = await runner("go test -vet=off ./...", {
    "go.mod": "module shop\n",
    "a/a_test.go": source(
      "func TestAdds(t *testing.T) {}\nfunc TestRounds(t *testing.T) { t.Fail() }\nfunc TestLater(t *testing.T) { t.Skip() }",
    ),
    "b/b_test.go": source("func TestNew(t *testing.T) { Missing() }"),
  });
  expect(await run()).toEqual({
    passed: ["shop/a TestAdds"],
    failed: ["shop/a TestRounds"],
    skipped: ["shop/a TestLater"],
    unloaded: ["shop/b"],
  });
  const changed = { "a/c_test.go": source("func TestTaxes(t *testing.T) { t.Fail() }") };
  expect(await run(changed)).toMatchObject({ passed: [], failed: ["shop/a TestTaxes"] });
  // A first run compiles Go's standard library.
}, 400_000);

test("Cargo", async () => {
  const run = await runner("cargo test --offline", {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\n',
    "src/lib.rs": "#[test] fn adds() {}\n#[test] fn rounds() { panic!() }\n#[test] #[ignore] fn later() {}\n",
  });
  expect(await run()).toEqual({ passed: ["adds"], failed: ["rounds"], skipped: ["later"], unloaded: [] });
});

test("Maven", async () => {
  const plugin = (name, version) =>
    `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version></plugin>`;
  const source = (name, body) => `import org.junit.*;\npublic class ${name} { ${body} }\n`;
  // Only the goals that matter, and no optimising compiler, to keep it quick.
  const run = await runner(
    'MAVEN_OPTS="$MAVEN_OPTS -XX:TieredStopAtLevel=1" mvn -B compiler:testCompile surefire:test',
    {
      ".gitignore": "target\n",
      "pom.xml": `<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
      <properties><forkCount>0</forkCount></properties>
      <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies>
      <build><plugins>${plugin("compiler", "3.14.1")}${plugin("surefire", "3.5.4")}</plugins></build></project>`,
      "src/test/java/CartTest.java": source(
        "CartTest",
        "@Test public void adds() {} @Test public void rounds() { Assert.fail(); } @Test @Ignore public void later() {}",
      ),
    },
  );
  const taxTest = (body) => ({
    "src/test/java/TaxTest.java": source("TaxTest", `@Test public void taxes() { ${body} }`),
  });
  expect(await run(taxTest("Assert.fail();"))).toMatchObject({ passed: [], failed: ["TaxTest.taxes"] });
  expect(await run()).toEqual({
    passed: ["CartTest.adds"],
    failed: ["CartTest.rounds", "TaxTest.taxes"],
    skipped: ["CartTest.later"],
    unloaded: [],
  });
  expect(await run(taxTest("Tax.add();"))).toEqual({ passed: [], failed: [], skipped: [], unloaded: ["src/test"] });
  // A first run fetches the plugins.
}, 400_000);

test("any other command has no report", async () => {
  const run = await runner("echo 'ok 1 - looks like a test'", { a: "" });
  expect(await run()).toBe("ok 1 - looks like a test\n");
});
