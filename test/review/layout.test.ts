import fc from "fast-check";
import { marked } from "marked";
import { expect, test } from "vitest";
import { layOut, lineToRow, rowToLine } from "../../src/editor/review/layout";
import { escapeMarkdown } from "../../src/editor/review/remarks";
import { findChangedWords } from "../../src/editor/review/words";

const seeded = { seed: 4, numRuns: 300 };
const size = fc.integer({ min: 0, max: 3 });
const state = fc.constantFrom("undecided", "accepted", "rejected");

/** A file whose lines are all different, with its proposed lines and the rows that its review should have. */
const proposals = fc.array(fc.tuple(size, size, size, state), { maxLength: 5 }).map((shapes) => {
  let count = 0;
  const some = (length: number) => Array.from({ length }, () => `line ${count++}`);
  const [baseLines, head, rows] = [[], [], []] as string[][];
  const hunks = shapes.map(([gap, removes, adds, state], index) => {
    const context = some(index > 0 ? gap + 1 : gap);
    for (const lines of [baseLines, head, rows]) lines.push(...context);
    const hunk = {
      id: `${index}`,
      state,
      baseLine: baseLines.length,
      headLine: head.length,
      removed: some(removes),
      added: some(adds),
    };
    baseLines.push(...hunk.removed);
    head.push(...hunk.added);
    rows.push(...(state === "accepted" ? [] : hunk.removed), ...(state === "rejected" ? [] : hunk.added));
    return hunk;
  });
  for (const lines of [baseLines, head, rows]) lines.push("last");
  return { file: { path: "a", kind: "changed", baseLines, hunks, fixedLines: [] }, head, rows };
});

test("a proposed line and its row map to each other, whatever is decided", () => {
  fc.assert(
    fc.property(proposals, ({ file, head, rows }) => {
      const layout = layOut(file);
      expect(layout.text).toBe(rows.join("\n"));
      for (const [index, text] of head.entries()) {
        if (!rows.includes(text)) continue;
        expect(lineToRow(layout, index + 1)).toBe(rows.indexOf(text));
        expect(rowToLine(layout, rows.indexOf(text))).toBe(index + 1);
      }
      expect([lineToRow(layout, -3), lineToRow(layout, 999)]).toEqual([0, rows.length - 1]);
    }),
    seeded,
  );
});

test.each([
  { removed: ["sum += price;"], added: ["check(item);", "sum += price * count;"], gone: [], come: [" * count"] },
  { removed: ['"größe": 50'], added: ['"größe": 99'], gone: ["50"], come: ["99"] },
  { removed: ["\treturn a;"], added: ["  return a;"], gone: ["\t"], come: ["  "] },
  { removed: ["one thing here"], added: ["quite another matter"], gone: [], come: [] },
  { removed: ["gone"], added: [], gone: [], come: [] },
])("highlights the words that turn $removed into $added", ({ removed, added, gone, come }) => {
  const words = findChangedWords(removed, added);
  expect(words.removed.map(({ line, from, to }) => removed[line].slice(from, to))).toEqual(gone);
  expect(words.added.map(({ line, from, to }) => added[line].slice(from, to))).toEqual(come);
});

test("a model's text is never a link, an image or markup in a comment", () => {
  const pieces = [
    "`",
    "``",
    "\\",
    "\n",
    "`\r\r",
    " ",
    "[a](command:x)",
    "![a](https://a.example/a.png)",
    "https://a.example",
    "www.a.example",
    "a@a.example",
    "<b>",
    "# ",
  ];
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces)), (parts) => {
      expect(marked.parse(escapeMarkdown(parts.join("")))).not.toMatch(/<(a|img|b|h1)[ >]/);
    }),
    { ...seeded, numRuns: 3000 },
  );
});
