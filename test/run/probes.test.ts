import { expect, test } from "vitest";
import { addProbeRun } from "../../src/run/state/fold-probes";
import { compareProbes } from "../../src/run/state/probes";

/** The verdict on one probe, after runs that end in this order. */
function judgeAfter(...runs) {
  const probing = { probes: [{ name: "Lists", steps: [] }], runs: [], edition: 1 };
  const state = { base: { tree: "base" }, head: { tree: "head" }, probing };
  for (const [tree, outcome] of runs) addProbeRun(state, { tree, edition: 1, results: [{ name: "Lists", outcome }] });
  return compareProbes(state)[0].verdict;
}

test.each([
  ["failed", "proves"],
  ["passed", "passes"],
  ["not_started", "passes"],
  ["no_answer", "passes"],
])("a probe that passes, and whose outcome on the base is %s, %s", (outcome, verdict) => {
  expect(judgeAfter(["base", outcome], ["head", "passed"])).toBe(verdict);
});

test("the head's run is kept when the base's ends after it", () => {
  expect(judgeAfter(["head", "passed"], ["base", "failed"])).toBe("proves");
});
