import fs from "node:fs";
import { dirname, join } from "node:path";
import { expect, test, vi } from "vitest";
import { acceptAll, project } from "../support/project";
import { all, approve, finish, write } from "../support/script.mjs";

const LONG_AGO = Date.now() - 40 * 86_400_000;

function age(shop) {
  for (const journal of shop.kept(/journal.jsonl$/))
    fs.writeFileSync(journal, fs.readFileSync(journal, "utf8").replace(/"at":\d+/g, `"at":${LONG_AGO}`));
  for (const file of shop.kept(/objects|pruned$/)) fs.utimesSync(file, LONG_AGO / 1000, LONG_AGO / 1000);
}

test("a fault in pruning is a warning, and the run keeps its result", async () => {
  const shop = await project(({ agent }) => (agent === "reviewer" ? approve() : all(write("a", ""), finish())));
  const run = await shop.create({}, { solo: true });
  const marker = join(dirname(shop.kept(/journal.jsonl$/)[0]), "../../pruned");
  fs.mkdirSync(marker);
  fs.utimesSync(marker, LONG_AGO / 1000, LONG_AGO / 1000);
  const warn = vi.spyOn(process, "emitWarning").mockImplementationOnce(() => {});
  await run.drive();
  expect([run.state.status, warn.mock.calls]).toEqual(["ready", [[expect.stringContaining("could not prune")]]]);
});

test("pruning removes only old runs that are decided, and what is kept can still be applied and undone", async () => {
  const shop = await project(
    ({ agent, run }) => (agent === "reviewer" ? approve() : all(write("list.txt", `${run}\nb\nc\nd\n`), finish())),
    { "list.txt": "a\nb\nc\nd\n" },
  );
  const solo = () => shop.run({}, { solo: true });
  const undecided = await solo();
  const spent = await solo();
  const applied = await solo();
  const patch = await undecided.patch();
  await acceptAll(spent);
  await spent.undo("all");
  await spent.decide({ reject: (await spent.proposal()).files[0].hunks.map(({ id }) => id) });
  // Only the decision refers to this state of the file.
  shop.put("list.txt", "a\nb\nc\nmine\n");
  await acceptAll(applied);
  const runs = dirname(dirname(shop.kept(/journal.jsonl$/)[0]));
  for (let filler = 0; filler < 18; filler++)
    fs.cpSync(join(runs, spent.id), join(runs, `${applied.id}-${filler}`), { recursive: true });
  age(shop);

  await solo();
  expect(fs.readdirSync(runs)).toHaveLength(21);
  await expect(shop.open(spent.id)).rejects.toThrow(/no run/);
  expect(shop.kept(/\.pack$/)).not.toEqual([]);

  await (await shop.open(applied.id)).undo("all");
  expect(shop.read("list.txt")).toBe("a\nb\nc\nmine\n");
  const old = await shop.open(undecided.id);
  expect(await old.patch()).toEqual(patch);
  await acceptAll(old);
  expect(shop.read("list.txt")).toBe(`${old.id}\nb\nc\nmine\n`);
});
