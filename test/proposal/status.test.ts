import { expect, test } from "vitest";
import { decide, findConflicts, markConflicts } from "../../src/proposal/decide";
import { numbered, proposed } from "./proposed";

const around = (text) => `top\n${text}end\n`;

test("an accepted hunk stays so through the user's edits to it, unless they start from the old lines", async () => {
  // The old lines, the new ones, the user's after accepting, and the state that is shown.
  const cases = [
    ["x = 3;\n", "x = 4;\n", "x = 5;\n", "accepted"],
    ["x = 3;\n", "x = 4;\n", "x = 3; // mine\n", "undecided"],
    ["run()\n", "try:\n  run()\nexcept A:\n  log()\n", "try:\n  run()\nexcept B:\n  log()\n", "accepted"],
    ["", "added line\n", "added word\n", "accepted"],
    ["", "added line\n", "mine\n", "undecided"],
    ["gone\n", "", "mine\n", "accepted"],
    ["gone\n", "", "gone // mine\n", "undecided"],
    ["a(b)\n", "  a(b)\n", "    a(b)\n", "accepted"],
  ];
  const side = (column) => Object.fromEntries(cases.map((row, index) => [index, around(row[column])]));
  const p = await proposed(side(0), side(1));
  await p.acceptAll();
  p.write(side(2));
  const { files } = await p.proposal();
  expect(files.map(({ hunks }) => hunks[0].state)).toEqual(cases.map((row) => row[3]));
  expect(files[0].hunks[0].edited).toEqual({ lines: ["x = 5;"], by: "user" });
});

test("a taken fix is shown, on a hunk and beside one, and goes when its hunk is taken out or discarded", async () => {
  const p = await proposed({ a: numbered(), b: "old\n" }, { a: numbered({ 2: "line 2 teh\n" }), b: "new\n" });
  p.review(["a", "teh", "the"], ["a", "line 7", "seven"], ["b", "new", "old"]);
  const listTaken = async () => (await p.proposal()).fixes.map(({ taken }) => taken);
  await decide(p.context, { fixes: [0, 1, 2] });
  expect((await p.proposal()).files).toMatchObject([
    {
      hunks: [{ edited: { lines: ["line 2 the"], by: "fix" } }],
      fixedLines: [{ baseLine: 6, edited: { lines: ["seven"] } }],
    },
    { hunks: [{ state: "accepted", edited: { lines: ["old"] } }] },
  ]);
  await decide(p.context, { reopen: await p.ids("a") });
  expect([p.read("a"), await listTaken()]).toEqual([numbered({ 7: "seven\n" }), [false, true, true]]);
  p.write({ a: numbered() });
  expect(await listTaken()).toEqual([false, false, true]);
});

test("conflict markers keep the file's line endings, and a merge that keeps both sides can be marked resolved", async () => {
  const p = await proposed({ a: around("x = 3;\n") }, { a: around("x = 4;\n") });
  const crlf = (text) => around(text).replaceAll("\n", "\r\n");
  const resolve = await p.ids();
  p.write({ a: crlf("x = 5;\n") });
  p.write({ a: await markConflicts(p.context, "a") });
  expect(p.read("a")).toBe(crlf("<<<<<<< Yours\nx = 5;\n=======\nx = 4;\n>>>>>>> Crewboard's proposal\n"));
  expect(await findConflicts(p.context)).toEqual(resolve);
  expect((await decide(p.context, { resolve })).conflicts).toEqual([
    { path: "a", reason: expect.stringMatching(/markers/) },
  ]);
  p.write({ a: crlf("x = 3;\ny = 4;\n") });
  await decide(p.context, { resolve });
  expect((await p.proposal()).files[0].hunks).toMatchObject([{ state: "accepted" }]);
});

test("a renamed file that git has brought back is offered again, and applying removes it", async () => {
  const p = await proposed({ old: numbered() }, "mv old new; sed -i s/2/two/ new");
  await p.acceptAll();
  p.write({ old: numbered() });
  expect((await p.proposal()).files[0].hunks).toMatchObject([{ state: "undecided" }]);
  expect(await p.acceptAll()).toEqual({ written: ["old"], conflicts: [] });
});
