import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { isLocked, tryLock, withLock } from "../../src/disk/lock";
import { writeWhole } from "../../src/disk/whole-file";
import { bundled, started } from "./other-process";

function folder() {
  const dir = fs.mkdtempSync(join(tmpdir(), "crewboard-"));
  onTestFinished(() => fs.rmSync(dir, { recursive: true }));
  return dir;
}

const holding = (dir: string) =>
  bundled(
    `require("./disk/lock").tryLock(${JSON.stringify(dir)}); console.log(process.pid); setInterval(() => {}, 1000);`,
  );

test("two holders in one process exclude each other, and releasing twice frees nobody else's lock", () => {
  const dir = join(folder(), "run");
  expect([isLocked(dir), fs.existsSync(dir)]).toEqual([false, false]);
  const first = tryLock(dir);
  expect([isLocked(dir), tryLock(dir)]).toEqual([true, undefined]);
  first?.release();
  expect(tryLock(dir)).toBeDefined();
  first?.release();
  expect(isLocked(dir)).toBe(true);
});

test("a killed process's lock is void at once", async () => {
  const dir = folder();
  const holder = started(process.execPath, ["-e", holding(dir)]);
  await holder.line();
  expect([isLocked(dir), tryLock(dir)]).toEqual([true, undefined]);
  holder.child.kill("SIGKILL");
  await holder.ended;
  expect(isLocked(dir)).toBe(false);
  expect(tryLock(dir)).toBeDefined();
});

test("so is that of a zombie, whose parent never waits for it", async () => {
  const dir = folder();
  const parent = started("sh", ["-c", '"$0" -e "$1" & exec sleep 100', process.execPath, holding(dir)]);
  const pid = Number(await parent.line());
  expect(isLocked(dir)).toBe(true);
  process.kill(pid, "SIGKILL");
  await expect.poll(() => isLocked(dir), { timeout: 20_000 }).toBe(false);
  expect(process.kill(pid, 0)).toBe(true);
});

test.runIf(process.platform === "linux")("and that of a process whose id has gone to another", () => {
  const dir = folder();
  tryLock(dir);
  const [holder] = fs.readdirSync(join(dir, "lock"));
  fs.renameSync(join(dir, "lock", holder), join(dir, "lock", holder.replace(/_\d+_/, "_1_")));
  expect(tryLock(dir)).toBeDefined();
});

test("processes that take turns lose no update", async () => {
  const dir = folder();
  const count = join(dir, "count");
  fs.writeFileSync(count, "0");
  const script = bundled(`const fs = require("fs/promises"), [dir, count] = process.argv.slice(1);
    const add = async () => fs.writeFile(count, String(Number(await fs.readFile(count)) + 1));
    (async () => { for (let n = 0; n < 100; n++) await require("./disk/lock").withLock(dir, add); })();`);
  await Promise.all([1, 2, 3].map(() => started(process.execPath, ["-e", script, dir, count]).ended));
  expect(fs.readFileSync(count, "utf8")).toBe("300");
});

test("waiters go in order, past one that gives up and one that fails", async () => {
  const dir = folder();
  const held = tryLock(dir);
  const stop = new AbortController();
  const order = [] as number[];
  const turns = Promise.allSettled([
    withLock(dir, () => order.push(0), stop.signal),
    withLock(dir, () => Promise.reject(order.push(1))),
    withLock(dir, () => order.push(2)),
  ]);
  stop.abort();
  held?.release();
  await withLock(dir, () => order.push(3));
  expect((await turns).map(({ status }) => status)).toEqual(["rejected", "rejected", "fulfilled"]);
  expect([order, isLocked(dir)]).toEqual([[1, 2, 3], false]);
});

test("a file is written whole with its mode, or nothing is left", async () => {
  const dir = folder();
  await writeWhole(join(dir, "new/file"), "one", { mode: 0o666 });
  expect(fs.statSync(join(dir, "new/file")).mode & 0o777).toBe(0o666);
  fs.symlinkSync("new/file", join(dir, "link"));
  await writeWhole(join(dir, "link"), "two");
  await expect(writeWhole(join(dir, "new"), "three")).rejects.toThrow();
  expect(fs.readFileSync(join(dir, "new/file"), "utf8")).toBe("one");
  expect(fs.readdirSync(dir).sort()).toEqual(["link", "new"]);
});
