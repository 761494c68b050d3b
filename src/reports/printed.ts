import type { OutputReader, TestOutcome } from "./report";

// Runners that print a line for each test, given the variables of hooks.ts.

const STATUSES: Record<string, TestOutcome["status"]> = {
  PASSED: "passed",
  XPASS: "passed",
  FAILED: "failed",
  ERROR: "failed",
  XFAIL: "skipped",
  PASS: "passed",
  FAIL: "failed",
  SKIP: "skipped",
  ok: "passed",
  ignored: "skipped",
};

export const readPytest: OutputReader = (lines) => {
  const start = lines.findIndex((line) => /^=+ short test summary info =+$/.test(line));
  if (start < 0) return [];
  return lines.slice(start).flatMap((line): TestOutcome[] => {
    const [, word = "", id = ""] = /^([A-Z]+) (\S+\.py(?:::[^\s[]+(?:\[.*?\](?= - |$))?)?)/.exec(line) ?? [];
    const status = STATUSES[word];
    if (!status) return [];
    return [{ id, status: status === "failed" && !id.includes("::") ? "unloaded" : status }];
  });
};

export const readGo: OutputReader = (lines) => {
  const outcomes: TestOutcome[] = [];
  let inPackage: TestOutcome[] = [];
  for (const line of lines) {
    const [, word = "", id = ""] = /^\s*--- (PASS|FAIL|SKIP): (\S+) \(/.exec(line) ?? [];
    const status = STATUSES[word];
    if (status) inPackage.push({ id, status });
    const [, verdict, name] = /^(ok {2}|FAIL)\t(\S+)/.exec(line) ?? [];
    if (!name) continue;
    for (const test of inPackage) outcomes.push({ ...test, id: `${name} ${test.id}` });
    const failedOutsideTests = verdict === "FAIL" && !inPackage.some((test) => test.status === "failed");
    if (failedOutsideTests) outcomes.push({ id: name, status: "unloaded" });
    inPackage = [];
  }
  return outcomes;
};

export const readCargo: OutputReader = (lines) =>
  lines.flatMap((line): TestOutcome[] => {
    const [, target] = /^error: could not compile (.*?\btest\b.*?\))/.exec(line) ?? [];
    if (target) return [{ id: target, status: "unloaded" }];
    const [, id = "", word = ""] = /^test (.+) \.\.\. (ok|FAILED|ignored)\b/.exec(line) ?? [];
    const status = STATUSES[word];
    // A doc test's name holds its line, which moves with every edit above it.
    return status ? [{ id: id.replace(/ \(line \d+\)/, ""), status }] : [];
  });

/** Maven prints no test's name when they do not compile. */
export const readMavenCompilation: OutputReader = (lines) =>
  lines.some((line) => /^\[ERROR\] Failed to execute goal .*:testCompile\b/.test(line))
    ? [{ id: "src/test", status: "unloaded" }]
    : [];

/** The lines that those variables add, which say nothing to a reader. */
export const ADDED_LINE = /^(=== (RUN|PAUSE|CONT|NAME) |\s*--- PASS: |PASSED \S+\.py::)/;
