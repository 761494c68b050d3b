import { expect, test } from "vitest";
import { decide } from "../../src/proposal/decide";
import { readStatus } from "../../src/proposal/status/status";
import { buildChosenVersion, carryOver } from "../../src/proposal/versions";
import { numbered, proposed } from "./proposed";

const FOUR_HUNKS = { 2: "two\n", 4: "four\n", 6: "six\n", 8: "eight\n" };

test("the chosen version has the taken fixes and lacks what was rejected", async () => {
  const p = await proposed({ a: numbered() }, { a: numbered(FOUR_HUNKS), b: "new\n" });
  const [two, four] = await p.ids("a");
  await decide(p.context, { accept: [two] });
  expect(await buildChosenVersion(p.objects, await readStatus(p.context))).toBe(p.state.head);
  p.review(["a", "six", "6"]);
  await decide(p.context, { reject: [four, ...(await p.ids("b"))], fixes: [0] });
  const chosen = await buildChosenVersion(p.objects, await readStatus(p.context));
  expect(await p.textIn(chosen, "a")).toBe(numbered({ 2: "two\n", 6: "6\n", 8: "eight\n" }));
  expect(await p.textIn(chosen, "b")).toBeUndefined();
});

test("a file whose removal is rejected is not replaced by a folder", async () => {
  const p = await proposed({ a: "file\n" }, "rm a; mkdir a; echo inner > a/b");
  await decide(p.context, { reject: await p.ids("a") });
  expect((await buildChosenVersion(p.objects, await readStatus(p.context))).tree).toBe(p.state.base.tree);
});

test("undecided hunks are carried over with their ids, and agents are told of the rest", async () => {
  const p = await proposed({ a: numbered() }, { a: numbered(FOUR_HUNKS), "d/b": "new\n" });
  const [two, four, , eight] = await p.ids("a");
  await decide(p.context, { accept: [two], reject: [four] });
  p.write({ a: `top\n${numbered({ 2: "two\n", 6: "mine\n" })}`, d: "in the way\n" });
  const { version } = await p.workspace.snapshot();
  const { head, dropped } = await carryOver(p.objects, p.state, version);
  expect(await p.textIn(head, "a")).toBe(`top\n${numbered({ 2: "two\n", 6: "mine\n", 8: "eight\n" })}`);
  expect(dropped).toEqual([
    { path: "a", why: "rejected", patch: "@@ line 4 @@\n line 2\n line 3\n-line 4\n+four" },
    { path: "a", why: "conflict", patch: expect.stringContaining("+six") },
    { path: "d/b", why: "conflict", patch: "@@ new file @@\n+new" },
  ]);

  await p.revise(version, head, { c: "more\n" });
  expect((await p.proposal()).files.flatMap(({ hunks }) => hunks)).toMatchObject([
    { id: eight, state: "undecided", fresh: false },
    { added: ["more"], fresh: true },
  ]);
});

test("with nothing to carry, the head is the snapshot, unless it needs other parents", async () => {
  const p = await proposed({ a: "old\n" }, { a: "new\n" });
  await p.acceptAll();
  const { version } = await p.workspace.snapshot();
  expect(await carryOver(p.objects, p.state, version)).toEqual({ head: version, dropped: [] });
  const { head } = await carryOver(p.objects, p.state, version, [version.commit, p.state.head.commit]);
  expect([head.tree, head.commit === version.commit]).toEqual([version.tree, false]);
});

test("a decision stays with its own hunk among like ones, in a revision on the same base", async () => {
  const blocks = (...lines) => lines.map((line) => `open\n${line}\nclose\n`).join("");
  const p = await proposed({ a: blocks("x", "x", "x") }, { a: blocks("y", "y", "x") });
  await decide(p.context, { reject: (await p.ids()).slice(1) });
  await p.revise(p.state.base, p.state.head, { a: blocks("x", "y", "y") });
  expect((await p.proposal()).files[0].hunks).toMatchObject([
    { baseLine: 4, state: "rejected", fresh: false },
    { baseLine: 7, state: "undecided", fresh: true },
  ]);
});
