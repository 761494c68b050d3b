import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { decide, findConflicts } from "../../src/proposal/decide";
import { undo } from "../../src/proposal/undo";
import { UserError } from "../../src/run/errors";
import { COMMIT } from "../workspace/fixture";
import { contents, numbered, proposed } from "./proposed";

const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
const TWO_HUNKS = [{ a: numbered() }, { a: numbered({ 2: "two\n", 8: "eight\n" }) }] as const;

describe("every kind of file", () => {
  test("is shown, accepted byte for byte, and undone", async () => {
    const files = {
      changed: numbered(),
      "gone/deep/file": "bye\n",
      moved: "same\n",
      "old name": numbered({}, 20),
      binary: "\0one",
      "run.sh": "true\n",
      "both.sh": "one\n",
      wide: utf16("a\r\nb\r\n"),
      marked: "\ufeffa\n",
      legacy: Buffer.from("a\r\ncaf\xe9\nb", "latin1"),
      thing: "a file\n",
      "pack/inner": "in a folder\n",
    };
    const p = await proposed(
      files,
      `sed -i s/1/one/ changed; rm -r gone; mkdir -p 'new/[名]'; mv moved 'new/[名]/moved'; touch empty
       mv 'old name' 'new name'; sed -i 's/line 20/twenty/' 'new name'; printf '\\0two' > binary; chmod +x run.sh both.sh
       echo two > both.sh; sed -i s/b/c/ wide legacy; echo a > marked; ln -sfn binary link
       rm thing; mkdir thing; echo unlike > thing/part; rm -r pack; echo other > pack`,
      "ln -s changed link",
    );
    const shown = (await p.proposal()).files.map(({ path, kind, from, opaque, note, hunks }) =>
      [path, kind, from, opaque, note, ...hunks.map(({ removed, added }) => `-${removed} +${added}`)]
        .filter(Boolean)
        .join(" | "),
    );
    expect(shown).toEqual([
      "binary | changed | binary | - +",
      "both.sh | changed | made executable | -one +two",
      "changed | changed | -line 1 +line one",
      "empty | added | empty | - +",
      "gone/deep/file | removed | -bye +",
      "legacy | changed | -b +c",
      "link | changed | a link | - +",
      "marked | changed | its encoding or byte order mark changed | - +",
      "new name | renamed | old name | -line 20 +twenty",
      "new/[名]/moved | renamed | moved | only renamed | - +",
      "pack | added | - +other",
      "pack/inner | removed | -in a folder +",
      "run.sh | changed | made executable | - +",
      "thing | removed | -a file +",
      "thing/part | added | - +unlike",
      "wide | changed | -b +c",
    ]);
    const before = contents(p.folder);
    expect(await findConflicts(p.context)).toEqual([]);
    expect((await p.acceptAll()).conflicts).toEqual([]);
    expect(contents(p.folder)).toEqual(contents(p.copy.root));
    await undo(p.context, "last");
    expect(contents(p.folder)).toEqual(before);
  });

  test("keeps its permissions, and gets them back", async () => {
    const files = { edited: "a\n", moved: "moved\n", removed: "b\n", plain: "c\n", tool: "d\n" };
    const work = "echo x > edited; mv moved there; rm removed; chmod +x plain; chmod -x tool";
    const p = await proposed(files, work, "chmod 600 *; chmod 744 tool");
    const before = contents(p.folder);
    await p.acceptAll();
    expect(p.sh("stat -c '%n %a' *")).toBe("edited 600\nplain 700\nthere 600\ntool 644\n");
    await undo(p.context, "all");
    expect(contents(p.folder)).toEqual(before);
  });

  test("keeps its group, and gets it back", async () => {
    // Root may give a file any group. Anyone else needs a second one, as most accounts have.
    const group = process.getuid() === 0 ? 4321 : process.getgroups().at(-1);
    const files = { edited: "a\n", moved: "moved\n", removed: "b\n" };
    const p = await proposed(files, "echo x > edited; mv moved there; rm removed", `chgrp ${group} *`);
    await p.acceptAll();
    expect(p.sh("stat -c %g *")).toBe(`${group}\n`.repeat(2));
    await undo(p.context, "all");
    expect(p.sh("stat -c %g *")).toBe(`${group}\n`.repeat(3));
  });

  test("shows a new block with its own first line", async () => {
    const blocks = (...names) => names.map((name) => `@test\ndef ${name}():\n\n`).join("");
    const p = await proposed({ a: blocks("a", "c") }, { a: blocks("a", "b", "c") });
    expect((await p.proposal()).files[0].hunks).toMatchObject([{ baseLine: 3, added: ["@test", "def b():", ""] }]);
  });

  test("has one hunk for changes with only a brace between them", async () => {
    const p = await proposed({ a: "a\n}\n\nb\ncode\nc\n" }, { a: "A\n}\n\nB\ncode\nC\n" });
    expect((await p.proposal()).files[0].hunks.map(({ baseLine, added }) => [baseLine, added])).toEqual([
      [0, ["A", "}", "", "B"]],
      [5, ["C"]],
    ]);
  });
});

describe("the user's work", () => {
  test.each([
    ["an edit on the next line", numbered({ 3: "mine\n" }), numbered({ 2: "two\n", 3: "mine\n", 8: "eight\n" })],
    ["new lines at the top", `mine\n${numbered()}`, `mine\n${TWO_HUNKS[1].a}`],
    ["converted line endings", numbered().replaceAll("\n", "\r\n"), TWO_HUNKS[1].a.replaceAll("\n", "\r\n")],
    ["one of the changes, made by hand", numbered({ 2: "two\n" }), TWO_HUNKS[1].a],
  ])("survives accept and undo: %s", async (_, mine, merged) => {
    const p = await proposed(...TWO_HUNKS);
    p.write({ a: mine });
    expect(await p.acceptAll()).toEqual({ written: ["a"], conflicts: [] });
    expect(p.read("a")).toBe(merged);
    p.write({ a: merged.replace("line 5", "later") });
    await undo(p.context, "last");
    expect(p.read("a")).toBe(mine.replace("line 5", "later"));
  });

  test("only the hunk whose lines changed conflicts, and stops the whole decision", async () => {
    const p = await proposed(TWO_HUNKS[0], { ...TWO_HUNKS[1], b: "new\n" });
    p.write({ a: numbered({ 8: "mine\n" }) });
    const [first, second] = await p.ids("a");
    const before = contents(p.folder);
    expect(await findConflicts(p.context)).toEqual([second]);
    expect(await p.acceptAll()).toEqual({
      written: [],
      conflicts: [{ path: "a", reason: expect.stringMatching(/same lines/) }],
    });
    expect([contents(p.folder), p.events]).toEqual([before, []]);
    await decide(p.context, { accept: [first], reject: [second] });
    expect(p.read("a")).toBe(numbered({ 2: "two\n", 8: "mine\n" }));
  });

  test.each([
    ["an ignored file at an added path", "echo new > b", "echo b > .gitignore; echo mine > b", /another file/],
    ["a folder at an added path", "echo new > b", "mkdir b; touch b/mine", /a folder/],
    ["an edit to a removed file", "rm a", "echo mine >> a", /would lose/],
    ["the removal of a changed file", "echo new > a", "rm a", /removed or moved/],
    ["a file at a new name", "mv a b", "echo mine > b", /another file/],
    [
      "a link to a folder outside",
      "mkdir out; echo new > out/x",
      "mkdir ../outside; ln -s ../outside out",
      /out, a file or link/,
    ],
    ["a link into .git", "mkdir out; echo new > out/x", "mkdir .git; ln -s .git out", /out, a file or link/],
    ["a link in a changed file's place", "echo new > a", "mv a ../outside; ln -s ../outside a", /changed since/],
  ])("is a conflict: %s", async (_, work, mine, reason) => {
    const p = await proposed({ a: "old\n" }, work);
    p.sh(mine);
    const before = contents(p.user);
    expect((await p.acceptAll()).conflicts).toEqual([
      { path: expect.any(String), reason: expect.stringMatching(reason) },
    ]);
    expect(contents(p.user)).toEqual(before);
    expect(await findConflicts(p.context)).toEqual(await p.ids());
  });

  test("a tracked file outside a sparse checkout is not replaced", async () => {
    const setup = `${COMMIT}; git sparse-checkout set --sparse-index web`;
    const p = await proposed({ "web/a": "a\n", "api/b": "theirs\n" }, { "api/b": "new\n", "api/c": "new\n" }, setup);
    expect((await p.acceptAll()).conflicts).toEqual([{ path: "api/b", reason: expect.stringMatching(/sparse/) }]);
    expect(await findConflicts(p.context)).toEqual(await p.ids("api/b"));
  });

  test("a path in .git is never written", async () => {
    const p = await proposed({}, { a: "new\n" });
    const file = (await p.objects.find(p.state.head.commit, ["a"])).get("a");
    p.state.head = p.state.revisions[0].head = await p.objects.commit(
      p.state.base.commit,
      new Map([["sub/.GIT/config", file]]),
    );
    expect((await p.acceptAll()).conflicts).toEqual([
      { path: "sub/.GIT/config", reason: expect.stringMatching(/in .git/) },
    ]);
  });

  test("what is there already is accepted without a write, and stays on undo", async () => {
    const work = "echo new > b; rm a; mv c d";
    const p = await proposed({ a: "old\n", c: "moved\n" }, work);
    p.sh(work);
    const before = contents(p.folder);
    expect(await p.acceptAll()).toEqual({ written: [], conflicts: [] });
    await undo(p.context, "all");
    expect(contents(p.folder)).toEqual(before);
  });

  test("rejecting leaves saved and unsaved text alone", async () => {
    const p = await proposed(...TWO_HUNKS);
    p.write({ a: "newer\n" });
    p.unsaved.set("a", Buffer.from("typed\n"));
    await decide(p.context, { reject: await p.ids() });
    expect([p.read("a"), `${p.unsaved.get("a")}`]).toEqual(["newer\n", "typed\n"]);
  });

  test("an unsaved buffer takes the change, and its file is not touched", async () => {
    const p = await proposed(...TWO_HUNKS);
    const buffer = () => Buffer.from(p.unsaved.get("a")).toString();
    p.unsaved.set("a", Buffer.from(`${numbered()}typed`));
    await p.acceptAll();
    expect([p.read("a"), buffer()]).toEqual([numbered(), `${TWO_HUNKS[1].a}typed`]);
    await undo(p.context, "last");
    expect(buffer()).toBe(`${numbered()}typed`);
  });

  test("a file with unsaved text is not moved", async () => {
    const p = await proposed({ a: numbered() }, "mv a b");
    p.unsaved.set("a", Buffer.from(`${numbered()}typed`));
    expect((await p.acceptAll()).conflicts).toEqual([{ path: "a", reason: expect.stringMatching(/unsaved/) }]);
  });

  test("undo moves a file back with later edits, and keeps a folder that is in use", async () => {
    const p = await proposed({ a: numbered() }, "mkdir -p d/e; mv a d/e/b; sed -i s/2/two/ d/e/b");
    await p.acceptAll();
    p.sh("echo later >> d/e/b; touch d/mine");
    await undo(p.context, "last");
    expect([p.read("a"), Object.keys(contents(p.folder))]).toEqual([`${numbered()}later\n`, ["a", "d", "d/mine"]]);
  });

  test("undo does not remove an added file that was edited", async () => {
    const p = await proposed({}, { a: "new\n" });
    await p.acceptAll();
    p.write({ a: "new\nmine\n" });
    expect((await undo(p.context, "all")).conflicts).toHaveLength(1);
    expect([p.read("a"), p.state.decisions.length]).toEqual(["new\nmine\n", 1]);
  });
});

describe("decisions", () => {
  test("are made once, and an accepted hunk is not rejected unless it is reopened", async () => {
    const p = await proposed(...TWO_HUNKS);
    const [first, second] = await p.ids();
    const states = async () => (await p.proposal()).files[0].hunks.map(({ state }) => state);
    await decide(p.context, { accept: [first], reject: [second] });
    await decide(p.context, { accept: [first], reject: [first, second] });
    expect([await states(), p.events.length]).toEqual([["accepted", "rejected"], 2]);
    await p.acceptAll();
    expect(p.read("a")).toBe(TWO_HUNKS[1].a);
    await undo(p.context, "last");
    expect([await states(), p.read("a")]).toEqual([["accepted", "rejected"], numbered({ 2: "two\n" })]);
    for (const choice of [{ accept: ["unknown"] }, { fixes: [0] }])
      await expect(decide(p.context, choice)).rejects.toEqual(
        new UserError("The proposal has changed since it was shown. Look at it again, then decide."),
      );
  });

  test("any hunks in any order give exactly those changes, and each undo restores the bytes", async () => {
    const line = fc.constantFrom("a\n", "a\r\n", "b\n", "}\n", "\n", "caf\xe9\n");
    const text = fc.tuple(fc.array(line, { maxLength: 25, size: "max" }), fc.constantFrom("", "end"));
    const pairs = fc
      .sample(fc.tuple(text, text), { seed: 7, numRuns: 120 })
      .map((pair) => pair.map((parts) => parts.flat()));
    const side = (which) =>
      Object.fromEntries(pairs.map((pair, at) => [at, Buffer.from(pair[which].join(""), "latin1")]));
    const p = await proposed(side(0), side(1));
    const { files } = await p.proposal();
    const all = await p.ids();
    for (const order of fc.sample(fc.shuffledSubarray(all, { minLength: all.length >> 1 }), { seed: 7, numRuns: 2 })) {
      const history = [];
      for (let count = 50; count - 50 < order.length; count += 50) {
        history.push(contents(p.folder));
        const chosen = order.slice(0, count);
        expect((await decide(p.context, { accept: chosen })).conflicts).toEqual([]);
        for (const { path, hunks } of files) {
          const expected = [...pairs[path][0]];
          const head = pairs[path][1];
          for (const { id, baseLine, headLine, removed, added } of hunks.toReversed())
            if (chosen.includes(id))
              expected.splice(baseLine, removed.length, ...head.slice(headLine, headLine + added.length));
          expect(p.read(path)).toBe(expected.join(""));
        }
      }
      for (const before of history.reverse()) {
        await undo(p.context, "last");
        expect(contents(p.folder)).toEqual(before);
      }
    }
  });
});

describe("the reviewer's fixes", () => {
  test("bring the hunks under them, and leave the others open", async () => {
    const p = await proposed(...TWO_HUNKS);
    p.review(["a", "missing", "x"], ["a", "two", "two too"], ["a", "too", "2"], ["a", "line 7", "seven"]);
    await decide(p.context, { fixes: [1] });
    expect(p.read("a")).toBe(numbered({ 2: "two too\n" }));
    expect((await p.proposal()).fixes).toEqual([
      { finding: 1, path: "a", taken: true },
      { finding: 3, path: "a", taken: false },
    ]);
    await decide(p.context, { fixes: [1, 3] });
    expect(p.read("a")).toBe(numbered({ 2: "two too\n", 7: "seven\n" }));
    await p.acceptAll();
    expect(p.read("a")).toBe(numbered({ 2: "two too\n", 7: "seven\n", 8: "eight\n" }));
    await undo(p.context, "all");
    expect(p.read("a")).toBe(numbered());
  });

  test("fit a new file twice on one line, and a file that the proposal leaves alone", async () => {
    const p = await proposed({ other: "old\n" }, { "d/a": "one two\n" });
    p.review(["d/a", "one", "1"], ["d/a", "two", "2"], ["other", "old", "new"]);
    await decide(p.context, { fixes: [0, 1, 2] });
    expect([p.read("d/a"), p.read("other")]).toEqual(["1 2\n", "new\n"]);
  });

  test("are not offered where they change nothing", async () => {
    const p = await proposed(...TWO_HUNKS);
    p.review(["a", "two", "two"]);
    expect((await p.proposal()).fixes).toEqual([]);
  });
});

test("what an accept replaced outlasts the loose objects, which a power cut may take", async () => {
  const p = await proposed(...TWO_HUNKS);
  p.write({ a: numbered({ 5: "mine\n" }) });
  await p.acceptAll();
  p.sh("rm -rf git/objects/??", p.dir);
  await undo(p.context, "all");
  expect(p.read("a")).toBe(numbered({ 5: "mine\n" }));
});
