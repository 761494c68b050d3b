import type { OutputReader, TestOutcome } from "./report";

// node:test prints TAP to a pipe up to Node 22, and its "spec" form from Node 23.

const TAP_SUBTEST = /^((?: {4})*)# Subtest: (.*)$/;
const TAP_RESULT = /^((?: {4})*)(not )?ok \d+ - (.*?)(?: # (SKIP|TODO)\b.*)?$/;
const SPEC_SUITE = /^((?: {2})*)▶ (.*?)(?: \([\d.]+ms\))?$/;
const SPEC_RESULT = /^((?: {2})*)([✔✖﹣⚠]) (.*?)(?: \([\d.]+ms\))?( # .*)?$/;
/** A file is reported in place of its tests if it has none, or if it could not be loaded. */
const FILE = /^(\/.+|[A-Z]:\\.+|\S+)\.[cm]?[jt]sx?$/;

interface Level {
  name: string;
  hasChildren: boolean;
  hasFailedChild: boolean;
}

/** Follows nested results. A suite counts as a test only if it failed with no test of its own failing. */
function createTree(): {
  open(depth: number, name: string): void;
  close(depth: number, name: string, status: TestOutcome["status"]): void;
  outcomes: TestOutcome[];
} {
  const levels: Level[] = [];
  const outcomes: TestOutcome[] = [];
  return {
    outcomes,
    open(depth, name) {
      levels.length = Math.min(levels.length, depth);
      levels.push({ name, hasChildren: false, hasFailedChild: false });
    },
    close(depth, name, status) {
      const [own] = levels.splice(depth);
      const parent = levels.at(-1);
      if (parent) {
        parent.hasChildren = true;
        parent.hasFailedChild ||= status === "failed";
      }
      const isSuite = own?.name === name && own.hasChildren;
      if (isSuite && (status !== "failed" || own.hasFailedChild)) return;
      const id = [...levels.map((level) => level.name), name].join(" > ");
      outcomes.push({ id, status: status === "failed" && depth === 0 && FILE.test(name) ? "unloaded" : status });
    },
  };
}

export const readTap: OutputReader = (lines) => {
  if (!lines.some((line) => line.startsWith("# duration_ms "))) return [];
  const tree = createTree();
  for (const line of lines) {
    const subtest = TAP_SUBTEST.exec(line);
    if (subtest) tree.open((subtest[1] ?? "").length / 4, subtest[2] ?? "");
    const [result, indent = "", not, name = "", directive] = TAP_RESULT.exec(line) ?? [];
    const verdict = not ? "failed" : "passed";
    if (result) tree.close(indent.length / 4, name, directive ? "skipped" : verdict);
  }
  return tree.outcomes;
};

export const readSpec: OutputReader = (lines) => {
  const end = lines.findLastIndex((line) => /^ℹ tests \d+$/.test(line));
  const tree = createTree();
  let isRepeating = false;
  for (const line of lines.slice(0, Math.max(end, 0))) {
    // Each run lists its failures again after its totals, until the next command of the check begins.
    if (line === "✖ failing tests:" || line.startsWith("> ")) isRepeating = !line.startsWith("> ");
    if (isRepeating) continue;
    const suite = SPEC_SUITE.exec(line);
    if (suite) tree.open((suite[1] ?? "").length / 2, suite[2] ?? "");
    const [result, indent = "", mark, name = "", directive] = SPEC_RESULT.exec(line) ?? [];
    const verdict = mark === "✔" ? "passed" : "failed";
    if (result) tree.close(indent.length / 2, name, directive || mark === "﹣" ? "skipped" : verdict);
  }
  return tree.outcomes;
};
