import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { saveDigest } from "../../src/engine/runs/list";
import { openRecord } from "../../src/engine/runs/record";
import { UserError } from "../../src/run/errors";
import { resultOf } from "../../src/run/views/result";
import { createJournal, journalFile, openJournal, readBatches } from "../../src/store/journal-file";
import { project } from "../support/project";
import { answer } from "../support/script.mjs";

const entriesIn = (dir) => [...readBatches(dir)].flatMap(({ entries }) => entries);

test("a journal that is cut at any byte keeps its whole batches, and takes the next", async () => {
  const { root: dir } = await project({});
  const batches = [[{ a: "é\n文" }, { long: "x".repeat(20_000), b: 1 }], [{ c: 1 }], [{ d: 1 }, { e: 1 }]];
  await createJournal(dir, []);
  const header = fs.statSync(journalFile(dir)).size;
  const writer = openJournal(dir, header);
  const ends = batches.map((batch) => writer.append(batch, { flush: false }));
  writer.close();
  const bytes = fs.readFileSync(journalFile(dir));
  expect(bytes.length).toBeLessThan(300);

  for (let cut = header; cut <= bytes.length; cut++) {
    fs.writeFileSync(journalFile(dir), bytes.subarray(0, cut));
    const next = openJournal(dir, [...readBatches(dir)].at(-1).end);
    next.append([{ next: 1 }], { flush: false });
    next.close();
    expect(entriesIn(dir)).toEqual([...batches.filter((_, at) => ends[at] <= cut).flat(), { next: 1 }]);
  }
});

test("a run that ends while it is being listed is listed as ended the next time", async () => {
  const shop = await project({ planner: [answer("A shop.")] });
  const run = await shop.create();
  const readEarly = openRecord(dirname(shop.kept(/journal.jsonl$/)[0]));
  await run.drive();
  await saveDigest(readEarly);
  expect(await (await shop.engine()).list()).toMatchObject([{ status: "ready" }]);
});

// The sample is never regenerated: a change that this test notices needs a new format, or must be made compatible.
test("a journal of format 1 opens", () => {
  const record = openRecord(join(import.meta.dirname, "format-1"));
  expect(new Set([...record.events()].map(({ type }) => type)).size).toBe(45);
  expect(resultOf(record.state, [])).toMatchObject({
    status: "needs_attention",
    tasks: [
      { id: "api", status: "done" },
      { id: "web", status: "done" },
      { id: "half", status: "skipped" },
      { id: "docs", status: "done" },
    ],
    review: { approved: true },
    verified: true,
  });
  expect(record.state).toMatchObject({ revisions: { length: 2 }, decisions: { length: 1 } });
});

test.each([
  ["of a newer format", (text) => text.replace('"format":1', '"format":2'), /newer Crewboard.*Update/],
  ["with an unknown event", (text) => `${text}{"seq":2,"at":0,"type":"from_the_future"}\n`, /from_the_future.*Update/],
  ["with a damaged line", (text) => `${text}\0\0\0\n`, /damaged/],
  ["that a power cut left empty", () => "", /damaged/],
])("a journal %s is refused as it is, and the other runs are still listed", async (_, damage, says) => {
  const shop = await project({});
  const { id } = await shop.create();
  const [file] = shop.kept(/journal.jsonl$/);
  fs.cpSync(dirname(file), `${dirname(file)}-good`, { recursive: true });
  const text = damage(fs.readFileSync(file, "utf8"));
  fs.writeFileSync(file, text);
  await expect(shop.open(id)).rejects.toSatisfy((error) => error instanceof UserError && says.test(error.message));
  expect(await (await shop.engine()).list()).toMatchObject([{ status: "paused" }, { id, status: "failed" }]);
  expect(fs.readFileSync(file, "utf8")).toBe(text);
});
