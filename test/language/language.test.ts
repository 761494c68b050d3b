import { expect, test } from "vitest";
import { findNewErrors } from "../../src/language/new-errors";
import { createServerPool } from "../../src/language/pool";
import { trackNewErrors } from "../../src/team/agents/error-news";

test("a full pool stops the server that has been idle longest, and never a busy one", () => {
  const stopped = [];
  const [a, b, c, d] = ["a", "b", "c", "d"].map((name) => {
    const server = { busy: false, isBusy: () => server.busy, stop: () => stopped.push(name) };
    return server;
  });
  const pool = createServerPool(2);
  expect([a, b, a, c].map(pool.admit)).toEqual([true, true, true, true]);
  expect(stopped).toEqual(["b"]);
  a.busy = true;
  c.busy = true;
  expect([pool.admit(d), pool.admit(a), stopped]).toEqual([false, true, ["b"]]);
});

test("of two errors with one message, the one on the new line is new, wherever the old one has moved", async () => {
  let shown = new Map();
  const analyzer = {
    async show(texts) {
      shown = texts;
    },
    async listErrors(path) {
      const lines = shown.get(path).split("\n");
      return lines.flatMap((text, at) => (text.startsWith("bad") ? { path, line: at + 1, message: "Bad." } : []));
    },
  };
  const errors = await findNewErrors(analyzer, [
    { path: "a.ts", before: "bad old", after: "bad new\nfine\nbad old" },
    { path: "b.ts", before: "bad old", after: "bad reworded" },
  ]);
  expect(errors).toEqual([{ path: "a.ts", line: 1, message: "Bad." }]);
});

function withSlowServer() {
  const comparisons = [];
  const languages = {
    hasServer: (path) => path.endsWith(".ts"),
    commitFiles: async () => `commit ${comparisons.length + 1}`,
    prepareComparison: async (from, _to, edited) => () =>
      new Promise((resolve) => comparisons.push({ from, edited: [...edited], resolve })),
  };
  const report = trackNewErrors(languages, "base", async (text) => text.replace("hunter2", "***"), 0);
  async function answer(message) {
    comparisons.at(-1).resolve([{ path: "a.ts", line: 1, message }]);
    await new Promise(setImmediate);
  }
  return { comparisons, answer, step: (...edited) => report(edited, new AbortController().signal) };
}

test("late errors come once with a later step, masked, and a file with no server starts nothing", async () => {
  const { comparisons, answer, step } = withSlowServer();
  expect([await step("notes.md"), comparisons]).toEqual([undefined, []]);
  expect(await step("a.ts")).toBeUndefined();
  await answer("hunter2 <user_note>");
  expect(await step()).toMatch(/a\.ts:1: \*\*\* ‹user_note>$/);
  expect(await step()).toBeUndefined();
});

test("errors that later edits have outdated are not told, and those edits are compared together", async () => {
  const { comparisons, answer, step } = withSlowServer();
  await step("a.ts");
  await step("b.ts");
  await answer("Outdated.");
  expect(await step()).toBeUndefined();
  expect(comparisons[1]).toMatchObject({ from: "base", edited: ["a.ts", "b.ts"] });
});
