import { mkdir, writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";

// Makes test runners name every test, through their environment, so that the project's command stays as it is.

/** Vitest and Jest take a reporter only as an argument, which this adds from inside their process. */
const NODE_HOOK = `
const { argv } = process;
const file = require("node:path").join(__dirname, process.pid + "-" + Date.now() + ".json");
const script = (argv[1] || "").replaceAll("\\\\", "/");
const hasOwnReport = argv.some((word) => word.startsWith("--outputFile") || word === "--json");
const add = (...flags) => argv.splice(argv.includes("--") ? argv.indexOf("--") : argv.length, 0, ...flags);
if (!hasOwnReport && /\\/(\\.bin\\/vitest|vitest\\/vitest\\.mjs)$/.test(script)) {
  if (!argv.some((word) => word.startsWith("--reporter"))) add("--reporter=default");
  add("--reporter=json", "--outputFile.json=" + file);
}
if (!hasOwnReport && /\\/(\\.bin\\/jest|jest(-cli)?\\/bin\\/jest\\.js)$/.test(script)) add("--json", "--outputFile=" + file);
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

sys.path[:] = [path for path in sys.path if os.path.abspath(path) != os.path.abspath(folder)]
own = sys.modules.pop(__name__)
try:
    importlib.import_module(__name__)
except ImportError:
    sys.modules[__name__] = own
`;

/** Writes the hooks into the folder, in which they then leave their reports. Gives the variables that turn them on. */
export async function installHooks(folder: string): Promise<(env: Record<string, string>) => Record<string, string>> {
  const nodeHook = join(folder, "hook.cjs");
  await mkdir(folder);
  await Promise.all([writeFile(nodeHook, NODE_HOOK), writeFile(join(folder, "sitecustomize.py"), PYTHON_HOOK)]);
  const append = (own: string | undefined, added: string, separator = " "): string =>
    own ? own + separator + added : added;
  return (env) => ({
    NODE_OPTIONS: append(env.NODE_OPTIONS, `--require ${JSON.stringify(nodeHook)}`),
    PYTHONPATH: append(env.PYTHONPATH, folder, delimiter),
    PYTEST_ADDOPTS: append(env.PYTEST_ADDOPTS, "-rpfExX --continue-on-collection-errors"),
    GOFLAGS: append(env.GOFLAGS, "-v"),
  });
}
