import { posix } from "node:path";

// Which files hold tests, and how to have a runner run only some of them.

const TEST_FOLDER = /(^|\/)(tests?|specs?|__tests__|__snapshots__|__mocks__|testdata|e2e)\//i;
const TEST_NAME = /(^|\/)(test[_-][^/]*|tests?\.\w+|[^/]*[._-](test|spec)s?\.\w+)$/i;
const TEST_CLASS = /(^|\/)(Test\w*|\w*(Tests?|TestCase))\.(java|kt)$/;

/** Tests, and the helpers and fixtures that go with them. */
export function isTestFile(path: string): boolean {
  return TEST_FOLDER.test(path) || TEST_NAME.test(path) || posix.basename(path) === "conftest.py";
}

export interface Selection {
  /** Relative to the project's folder. */
  paths: string[];
  /** Go chooses tests by name, and not by file. */
  goTests: string[];
}

function holdsTests({ path, text }: { path: string; text: string }): boolean {
  if (/\.[cm]?[jt]sx?$/.test(path)) return /^\s*(test|it|describe)[.(]/m.test(text);
  return /\.(py|go)$/.test(path) ? TEST_NAME.test(path) : TEST_CLASS.test(path);
}

/** Nothing if none of the files holds tests: a changed helper or fixture may concern any test. */
export function selectTests(files: readonly { path: string; text: string }[]): Selection | undefined {
  if (!files.some(holdsTests)) return undefined;
  const goSources = files.filter(({ path }) => path.endsWith("_test.go")).map(({ text }) => text);
  const goTests = goSources.join("\n").match(/(?<=^func )(Test|Example|Fuzz)\w*/gm) ?? [];
  return { paths: files.map(({ path }) => path), goTests };
}

/** What to add to each runner's variable. The hooks of hooks.ts narrow the others, and Cargo has no way. */
export function formatSelection({ paths, goTests }: Selection): { pytest: string; go: string; maven: string } {
  const names = paths.map((path) => posix.basename(path));
  // These are patterns, in which `?` stands for whatever would need quoting.
  const modules = names.filter((name) => name.endsWith(".py")).map((name) => name.replace(/[^\w.-]/g, "?"));
  const classes = names.filter((name) => TEST_CLASS.test(name)).map((name) => posix.parse(name).name);
  return {
    pytest: `-o "python_files=${modules.join(" ")}"`,
    go: `-run=^(${goTests.join("|")})$`,
    maven: `-Dtest=${classes.join(",") || "None"} -Dsurefire.failIfNoSpecifiedTests=false -DfailIfNoTests=false`,
  };
}
