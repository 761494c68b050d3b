import { mkdir, writeFile } from "node:fs/promises";
import { delimiter, join, sep } from "node:path";
import { formatSelection, type Selection } from "./selection";

// Makes test runners name every test, through their environment, so that the project's command stays as it is.

/** Names a JSON file with the paths of the only test files that are to run. */
const ONLY_VARIABLE = "CREWBOARD_ONLY_TESTS";

/**
 * Vitest and Jest take a reporter and a list of files only as arguments, which this adds from inside their process.
 * node:test runs each file in a process of its own, which this ends if the file is not wanted.
 */
const NODE_HOOK = `
const { argv, env } = process;
const file = require("node:path").join(__dirname, process.pid + "-" + Date.now() + ".json");
const script = (argv[1] || "").replaceAll("\\\\", "/");
const only = env.${ONLY_VARIABLE} && JSON.parse(require("node:fs").readFileSync(env.${ONLY_VARIABLE}, "utf8"));
const hasOwnReport = argv.some((word) => word.startsWith("--outputFile") || word === "--json");
const add = (...flags) => argv.splice(argv.includes("--") ? argv.indexOf("--") : argv.length, 0, ...flags);
const narrow = (filters) => {
  if (!argv.includes("--passWithNoTests")) add("--passWithNoTests=true");
  add(...filters);
  // A test may start a runner of its own.
  delete env.${ONLY_VARIABLE};
};
if (!hasOwnReport && /\\/(\\.bin\\/vitest|vitest\\/vitest\\.mjs)$/.test(script)) {
  if (!argv.some((word) => word.startsWith("--reporter"))) add("--reporter=default");
  add("--reporter=json", "--outputFile.json=" + file);
  if (only) narrow(only);
}
if (!hasOwnReport && /\\/(\\.bin\\/jest|jest(-cli)?\\/bin\\/jest\\.js)$/.test(script)) {
  add("--json", "--outputFile=" + file);
  if (only) narrow(only.map((path) => path.replace(/[^\\w/-]/g, ".")));
}
if (only && env.NODE_TEST_CONTEXT) {
  if (!only.includes(script)) process.exit();
  delete env.${ONLY_VARIABLE};
}
`;

/** For unittest, and so for Django. Python loads the first module of this name, so it then loads the one that it hid. */
const PYTHON_HOOK = `
import importlib, json, os, sys

folder = os.path.dirname(__file__)
if {"test", "unittest"} & set(getattr(sys, "orig_argv", ())):
    import unittest

    def record(method, status):
        original = getattr(unittest.TextTestResult, method)

        def recording(self, test, *details):
            if method != "addSubTest" or details[1] is not None:
                with open(os.path.join(folder, "unittest.jsonl"), "a") as file:
                    file.write(json.dumps({"id": test.id(), "status": status}) + "\\n")
            return original(self, test, *details)

        setattr(unittest.TextTestResult, method, recording)

    record("addSuccess", "passed")
    record("addSkip", "skipped")
    for method in ("addFailure", "addError", "addSubTest", "addUnexpectedSuccess"):
        record(method, "failed")

    if "${ONLY_VARIABLE}" in os.environ:
        with open(os.environ["${ONLY_VARIABLE}"], encoding="utf-8") as file:
            only = {os.path.realpath(path) for path in json.load(file)}
        list_names = unittest.TestLoader.getTestCaseNames

        def list_wanted_names(self, case):
            paths = {os.path.realpath(getattr(sys.modules.get(one.__module__), "__file__", "")) for one in case.__mro__}
            return list_names(self, case) if paths & only else []

        unittest.TestLoader.getTestCaseNames = list_wanted_names

sys.path[:] = [path for path in sys.path if os.path.abspath(path) != os.path.abspath(folder)]
own = sys.modules.pop(__name__)
try:
    importlib.import_module(__name__)
except ImportError:
    sys.modules[__name__] = own
`;

type Variables = Record<string, string>;

/** Writes the hooks into the folder, in which they then leave their reports. Gives the variables that turn them on. */
export async function installHooks(
  folder: string,
  root: string,
  only?: Selection,
): Promise<(env: Variables) => Variables> {
  const nodeHook = join(folder, "hook.cjs");
  const list = join(folder, "only.list");
  await mkdir(folder);
  await Promise.all([writeFile(nodeHook, NODE_HOOK), writeFile(join(folder, "sitecustomize.py"), PYTHON_HOOK)]);
  if (only) await writeFile(list, JSON.stringify(only.paths.map((path) => join(root, path).replaceAll(sep, "/"))));
  const flags = only && formatSelection(only);
  const words = (...parts: (string | undefined)[]): string => parts.filter(Boolean).join(" ");
  return (env) => {
    const reporting = {
      NODE_OPTIONS: words(env.NODE_OPTIONS, `--require ${JSON.stringify(nodeHook)}`),
      PYTHONPATH: [env.PYTHONPATH, folder].filter(Boolean).join(delimiter),
      PYTEST_ADDOPTS: words(env.PYTEST_ADDOPTS, "-rpfExX --continue-on-collection-errors", flags?.pytest),
      GOFLAGS: words(env.GOFLAGS, "-v", flags?.go),
    };
    return flags ? { ...reporting, MAVEN_OPTS: words(env.MAVEN_OPTS, flags.maven), [ONLY_VARIABLE]: list } : reporting;
  };
}
