import { describe, expect, test } from "vitest";
import { describeExcess, withDefaultLimits } from "../../src/sandbox/broker/limits";
import { copyAssets, KINDS, machine, ON_LINUX, processesWith } from "./support";

const assets = copyAssets();

// Every command here takes a fixed, small amount, so a limit that failed would not hurt the machine.
const holding = (mb) => `node -e 'globalThis.kept = Buffer.alloc(${mb} * 2 ** 20, 1); setTimeout(() => {}, 30_000)'`;

describe.each(KINDS)("%s", (kind) => {
  test("memory is limited for all of a command's processes together", async () => {
    const { run } = machine(kind, assets);
    const result = await run(`${holding(100)} & ${holding(100)} & ${holding(100)}`, { limits: { memoryMb: 250 } });
    expect(result).toMatchObject({ exit: 137, output: expect.stringMatching(/250 MB of memory.*--max-memory/) });
  });

  test("processes are limited, and none is left", async () => {
    const { run } = machine(kind, assets);
    const seconds = `30.${process.pid}`;
    const result = await run(`for n in {1..40}; do sleep ${seconds} & done; wait`, { limits: { processes: 30 } });
    expect(result).toMatchObject({ exit: 137, output: expect.stringMatching(/30 processes.*--max-processes/) });
    expect(processesWith(`sleep ${seconds}`)).toEqual([]);
  });
});

test.runIf(ON_LINUX).each(["/tmp", "/dev/shm", "/var/tmp"])("what a command keeps in %s is limited", async (folder) => {
  const { run } = machine("confined", assets);
  const result = await run(`head -c 20M /dev/zero > ${folder}/big; sleep 30`, { limits: { tmpMb: 10 } });
  expect(result).toMatchObject({ exit: 137, output: expect.stringMatching(/10 MB in \/tmp.*--max-tmp/) });
});

test("reserved memory, files in the copy and use below the limits stop nothing", async () => {
  const { run } = machine("confined", assets);
  const reserve = "node -e 'globalThis.kept = new WebAssembly.Memory({ initial: 16_384 }); setTimeout(() => {}, 700)'";
  const command = `head -c 20M /dev/zero > big; head -c 5M /dev/zero > /tmp/small; ${reserve}`;
  expect(await run(command, { limits: { memoryMb: 250, processes: 30, tmpMb: 10 } })).toMatchObject({ exit: 0 });
});

test("a command is stopped for a full disk only if the disk filled up while it ran", () => {
  const usage = { memoryMb: 1, processes: 1, tmpMb: 0, freeDiskMb: 900 };
  expect(describeExcess(usage, withDefaultLimits(), 50_000)).toMatch(/disk filled up/);
  expect(describeExcess(usage, withDefaultLimits(), 950)).toBeUndefined();
});
