import fc from "fast-check";
import { expect, test } from "vitest";
import { diffLines } from "../../src/text/diff";
import { splitLines } from "../../src/text/lines";
import { mergeLines, splice, toSplices } from "../../src/text/merge";

const changes = (from, to) => toSplices(diffLines(from, to), to);

function merge(...texts) {
  const [from, to, now] = texts.map((text) => splitLines(text.replaceAll(" ", "\n")));
  const { lines, conflicts } = mergeLines(from, changes(from, to), now);
  return [lines.join("").replaceAll("\n", " "), conflicts];
}

test.each([
  ["the next line changed", "a b c ", "A b c ", "a B c ", "A B c ", []],
  ["the line before changed", "a b c ", "a b x c ", "a B c ", "a B x c ", []],
  ["an insertion just before", "a b ", "a B ", "a x b ", "a x B ", []],
  ["an insertion just after", "a b ", "A b ", "a x b ", "A x b ", []],
  ["the same line changed", "a b c ", "A b C ", "x b c ", "x b C ", [0]],
  ["an insertion inside", "a b c ", "X c ", "a y b c ", "a y b c ", [0]],
  ["two insertions in one place", "a ", "a x ", "a y ", "a y ", [0]],
  ["a line to remove was edited", "a b c ", "a c ", "a B c ", "a B c ", [0]],
  ["it is there already", "a b c d ", "A b c d ", "A b c D ", "A b c D ", []],
  ["it is there, with the next line changed", "a b c ", "A b c ", "A B c ", "A B c ", []],
  ["it is removed with its neighbours", "a b c d ", "a c d ", "d ", "d ", []],
  ["only a part of it is removed", "a b c d ", "a d ", "a c d ", "a c d ", [0]],
  ["it is removed already", "a b c d ", "a c d ", "a c D ", "a c D ", []],
  ["it is there, among repeated lines", "a x x b c d ", "a x x x b c d ", "A x x x b c D ", "A x x x b c D ", []],
  ["its new line was put after the old one", "a x b ", "a N b ", "a x N b ", "a x N b ", [0]],
  ["its new line was put before the old one, with more", "a x b ", "a N b ", "a N y x b ", "a N y x b ", [0]],
  ["its insertion took the place of a neighbour", "a x b ", "a x N b ", "a N b ", "a N b ", [0]],
  ["a blank line was put beside it", "a x b ", "a N  M b ", "a x  b ", "a N  M  b ", []],
  ["the endings were converted", "a b c ", "a x b c ", "a\r b\r C\r ", "a\r x\r b\r C\r ", []],
  ["mixed endings were made uniform", "a\r b c ", "A\r b c ", "a b c ", "A b c ", []],
  ["lines added after a dropped final newline", "a b ", "a B", "a b c ", "a B c ", []],
])("merging where %s", (_, from, to, now, expected, conflicts) =>
  expect(merge(from, to, now)).toEqual([expected, conflicts]),
);

test("the spans turn one side into the other", () => {
  const lines = fc.array(fc.constantFrom("a", "b", "c", ""), { maxLength: 30, size: "max" });
  fc.assert(
    fc.property(lines, lines, (from, to) => {
      expect(splice(from, changes(from, to))).toEqual(to);
    }),
    { seed: 20, numRuns: 500 },
  );
});

test("changes to different lines are both kept, however close", () => {
  const line = fc.record({ by: fc.constantFrom("nobody", "agent", "user"), count: fc.nat(2) });
  fc.assert(
    fc.property(fc.array(line, { maxLength: 12 }), (lines) => {
      const side = (...authors) =>
        lines.flatMap(({ by, count }, at) => (authors.includes(by) ? Array(count).fill(`${by} ${at}\n`) : `${at}\n`));
      expect(mergeLines(side(), changes(side(), side("agent")), side("user"))).toEqual({
        lines: side("agent", "user"),
        conflicts: [],
      });
    }),
    { seed: 20, numRuns: 1_000 },
  );
});

test("a file with thousands of changes still has a span for each", () => {
  const from = Array.from({ length: 30_000 }, (_, at) => (at % 3 ? `line ${at}\n` : "}\n"));
  const to = from.map((line, at) => (at % 6 === 1 ? "changed\n" : line));
  expect(diffLines(from, to)).toHaveLength(5_000);
  expect(splice(from, changes(from, to))).toEqual(to);
});

test("lines are the same whatever similar text lends its strings", () => {
  const text = fc.array(fc.constantFrom("a", "b", "\n", "\r\n")).map((parts) => parts.join(""));
  const property = fc.property(text, text, (one, other) => {
    expect(splitLines(one, splitLines(other))).toEqual(one.split(/(?<=\n)/).filter(Boolean));
  });
  fc.assert(property, { seed: 5, numRuns: 300 });
});
