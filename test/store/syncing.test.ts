import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { createJournal, journalFile, openJournal } from "../../src/store/journal-file";
import { fixture } from "../workspace/fixture";

const synced = vi.hoisted(() => [] as number[]);
vi.mock("node:fs", async (original) => {
  const real = await original<typeof fs>();
  return { ...real, fdatasyncSync: (descriptor) => synced.push(real.fstatSync(descriptor).ino) };
});

test("only a flushed append waits for the disk, and for the values before it first", async () => {
  const { dir } = fixture();
  await createJournal(dir, []);
  const writer = openJournal(dir, fs.statSync(journalFile(dir)).size);
  writer.append([{ long: "x".repeat(20_000) }], { flush: false });
  expect(synced).toEqual([]);
  writer.append([{ short: 1 }], { flush: true });
  writer.close();
  const [value] = fs.readdirSync(join(dir, "values"));
  expect(synced).toEqual([join(dir, "values", value), journalFile(dir)].map((file) => fs.statSync(file).ino));
});
