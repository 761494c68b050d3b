import fc from "fast-check";
import { expect, test } from "vitest";
import { storeContents } from "../../src/proposal/content";
import { decide, findConflicts } from "../../src/proposal/decide";
import { undo } from "../../src/proposal/undo";
import { carryOver } from "../../src/proposal/versions";
import { splitLines } from "../../src/text/lines";
import { proposed } from "./proposed";

// Every line is different, and the team puts a word of its own in place of "old", so that the text alone says
// whether the user has a hunk.

const LINES = 18;
const PATHS = ["a", "b"];
const original = (path) => Array.from({ length: LINES }, (_, n) => `old ${path}${n};\n`).join("");
const changed = (text, word, lines) =>
  lines.reduce((rest, n) => rest.replace(new RegExp(`^old (.${n};)$`, "m"), `${word} $1`), text);
const BASE = Object.fromEntries(PATHS.map((path) => [path, original(path)]));
const HEAD = Object.fromEntries(PATHS.map((path) => [path, changed(BASE[path], "new", [1, 7, 13])]));

const KINDS = [
  "accept",
  "accept",
  "reject",
  "change",
  "type",
  "type",
  "insert",
  "save",
  "discard",
  "checkout",
  "revise",
  "undo",
  "undo",
];
const steps = fc.array(fc.tuple(fc.constantFrom(...KINDS), fc.constantFrom(...PATHS), fc.nat(LINES - 1)), {
  minLength: 14,
  maxLength: 22,
});

test("after any decisions, typing, saving, discarding, revisions and undo, what is shown is true of the files", async () => {
  const p = await proposed(BASE, HEAD);
  const { objects, state, context, unsaved } = p;
  const start = structuredClone(state);
  const readText = (path) => (unsaved.has(path) ? Buffer.from(unsaved.get(path)).toString() : p.read(path));
  const listTyped = () => PATHS.flatMap((path) => readText(path).match(/mine\d+/g) ?? []);
  const seen = new Set();
  let count = 0;

  async function commit(from, texts, parents?) {
    const files = Object.entries(texts).map(([path, text]) => [path, { bytes: Buffer.from(text), mode: "100644" }]);
    const stored = await storeContents(
      objects,
      files.map(([, content]) => content),
    );
    return objects.commit(from, new Map(files.map(([path, content]) => [path, stored(content)])), parents);
  }

  async function revise(path, line) {
    context.record({ type: "changes_requested", comments: [] });
    const texts = Object.fromEntries(PATHS.map((name) => [name, readText(name)]));
    const base = await commit(state.base.commit, texts);
    const carried = await carryOver(objects, state, base, [state.head.commit]);
    context.record({ type: "snapshot_taken", base, withheld: [], oversized: [], ...carried });
    const text = changed(await p.textIn(carried.head, path), `revised${count}`, [4 + 6 * (line % 3)]);
    context.record({
      type: "contracts_written",
      head: await commit(carried.head.commit, { [path]: text }),
      versions: [],
    });
    context.record({ type: "status_changed", status: "ready" });
  }

  function type(path, line, edit) {
    const lines = splitLines(readText(path));
    lines[line] = edit(lines[line]);
    unsaved.set(path, Buffer.from(lines.join("")));
  }

  async function act(kind, path, line) {
    const hunks = (await p.proposal()).files.flatMap((file) => file.hunks);
    const hunk = hunks[line % hunks.length];
    const ids = hunk ? [hunk.id] : [];
    const mine = `mine${count++}`;
    if (kind === "accept") {
      const fits = hunk?.state === "undecided" && !(await findConflicts(context)).includes(hunk.id);
      const { conflicts } = await decide(context, { accept: ids });
      if (fits) expect(conflicts).toEqual([]);
    }
    if (kind === "reject") await decide(context, { reject: ids });
    if (kind === "change") await decide(context, { reopen: ids, reject: ids });
    // Half of the typing is on the lines of a hunk.
    if (kind === "type") type(path, line % 2 ? 1 + 6 * (line % 3) : line, (text) => `${text.trimEnd()} ${mine}\n`);
    if (kind === "insert") type(path, line, (text) => `${mine}\n${text}`);
    if (kind === "save") p.write({ [path]: readText(path) });
    if (kind === "checkout") p.write({ [path]: BASE[path] });
    if (["save", "discard", "checkout"].includes(kind)) unsaved.delete(path);
    if (kind === "revise") await revise(path, line);
    if (kind === "undo") await undo(context, line % 4 ? "last" : "all");
  }

  async function expectTruth() {
    const conflicts = await findConflicts(context);
    for (const { path, hunks } of (await p.proposal()).files) {
      const text = readText(path);
      const lines = text.split("\n");
      for (const { id, state: shown, removed, added, edited } of hunks) {
        const about = `${shown} ${JSON.stringify({ removed, added, edited })} in\n${text}`;
        const hasExactly = added.every((line) => lines.includes(line));
        if (shown !== "accepted") expect(hasExactly, about).toBe(false);
        else if (!edited) expect(hasExactly, about).toBe(true);
        else {
          expect(text, about).toContain(edited.lines.join("\n"));
          expect(text, about).toContain(added[0].split(";")[0]);
        }
        if (shown === "undecided")
          expect(conflicts.includes(id), about).toBe(!removed.every((line) => lines.includes(line)));
        seen.add(`${shown}${edited ? ", edited" : ""}${conflicts.includes(id) ? ", in conflict" : ""}`);
      }
    }
  }

  await fc.assert(
    fc.asyncProperty(steps, async (sequence) => {
      Object.assign(state, structuredClone(start));
      unsaved.clear();
      p.write(BASE);
      for (const [kind, path, line] of sequence) {
        const typed = listTyped();
        const revisions = state.revisions.length;
        await act(kind, path, line);
        await expectTruth();
        if (kind !== "discard" && kind !== "checkout") expect(listTyped()).toEqual(expect.arrayContaining(typed));
        if (kind !== "revise") expect(state.revisions.length).toBe(revisions);
      }
    }),
    { seed: 14, numRuns: 20, endOnFailure: true },
  );
  expect([...seen].sort()).toEqual(["accepted", "accepted, edited", "rejected", "undecided", "undecided, in conflict"]);
});
