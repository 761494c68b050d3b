import { describe, expect, test, vi } from "vitest";
import { decide } from "../../src/proposal/decide";
import { undo } from "../../src/proposal/undo";
import { findInterrupted, recoverInterrupted } from "../../src/proposal/write/interrupted";
import { UserError } from "../../src/run/errors";
import { contents, numbered, proposed } from "./proposed";

const disk = vi.hoisted(() => ({ folder: undefined, callsLeft: 0, fault: undefined, process: undefined, calls: [] }));

// Each call that changes the user's folder is a moment at which the process can die or the disk can fill up.
vi.mock("node:fs/promises", async (original) => {
  const fs = await original();
  disk.process = new (await import("node:async_hooks")).AsyncLocalStorage();
  const faulty =
    (name) =>
    (...args) => {
      if (disk.process.getStore()?.dead) return new Promise(() => {});
      const counts = args.some((arg) => typeof arg === "string" && arg.startsWith(disk.folder));
      if (counts && disk.callsLeft-- === 0) return disk.fault();
      const call = fs[name](...args);
      if (counts) disk.calls.push(call);
      return call;
    };
  return {
    ...fs,
    ...Object.fromEntries(["open", "rename", "rm", "rmdir", "mkdir", "symlink"].map((name) => [name, faulty(name)])),
  };
});

const FILES = { a: numbered(), "old/b": "bye\n", thing: "a file\n", z: "last\n" };
const WORK = "echo new >> a; rm -r old thing; mkdir -p thing/in; echo part > thing/in/c; ln -s a link; echo end > z";

/** Stops the action for good at that call. False if it finished first. */
async function crash(folder, callsLeft, action) {
  const life = { dead: false };
  const crashed = await new Promise((resolve, reject) => {
    const fault = () => {
      life.dead = true;
      resolve(true);
      return new Promise(() => {});
    };
    Object.assign(disk, { folder, callsLeft, fault });
    disk.process.run(life, action).then(() => resolve(false), reject);
  });
  disk.folder = undefined;
  await Promise.allSettled(disk.calls.splice(0));
  return crashed;
}

describe("after a crash at any call", () => {
  test("an accept and an undo can be finished", async () => {
    const p = await proposed(FILES, WORK);
    const before = contents(p.folder);
    const after = contents(p.copy.root);
    let calls = 0;
    for (let crashed = true; crashed; calls++) {
      crashed = await crash(p.folder, calls, p.acceptAll);
      await recoverInterrupted(p.context, "finish");
      expect([contents(p.folder), p.state.decisions.length]).toEqual([after, 1]);
      crashed = (await crash(p.folder, calls, () => undo(p.context, "last"))) || crashed;
      await recoverInterrupted(p.context, "finish");
      expect([contents(p.folder), p.state.decisions.length]).toEqual([before, 0]);
    }
    expect(calls).toBeGreaterThan(12);
  });

  test("an accept can be taken back, and is if the user has changed one of its files", async () => {
    const p = await proposed(FILES, WORK);
    const before = contents(p.folder);
    for (let calls = 0; await crash(p.folder, calls, p.acceptAll); calls++) {
      p.write({ a: "mine\n" });
      if (calls % 2) await recoverInterrupted(p.context, "roll_back");
      else await expect(recoverInterrupted(p.context, "finish")).rejects.toThrow(/a was changed meanwhile/);
      expect([p.read("a"), p.events.at(-1)]).toEqual(["mine\n", { type: "files_written", kept: false }]);
      p.write({ a: FILES.a });
      expect(contents(p.folder)).toEqual(before);
    }
    expect(p.events.length).toBeGreaterThan(24);
  });
});

test("what is half done is named, and no other decision finishes it, until the user has cleaned up", async () => {
  const p = await proposed({ gone: "bye\n", a: "old\n" }, "rm gone; echo new > a");
  const reject = await p.ids("a");
  await crash(p.folder, 1, p.acceptAll);
  expect(await findInterrupted(p.context)).toEqual({
    run: "run",
    action: "apply",
    written: ["gone"],
    remaining: ["a"],
  });
  await expect(decide(p.context, { reject })).rejects.toThrow(/cut off after 1 of 2 files.*crewboard undo/);
  p.write({ gone: "bye\n" });
  expect(await findInterrupted(p.context)).toBeUndefined();
  await decide(p.context, { reject });
  expect([p.read("gone"), p.read("a"), p.state.decisions.length]).toEqual(["bye\n", "old\n", 1]);
});

describe("a write that fails takes the others back", () => {
  test.each([0, 1, 5, 9, 14])("when the disk is full at call %i", async (callsLeft) => {
    const p = await proposed({ ...FILES, "old/other": "stays\n" }, WORK.replace("-r old", "old/b"));
    const before = contents(p.folder);
    Object.assign(disk, { folder: p.folder, callsLeft, fault: () => Promise.reject(new Error("ENOSPC")) });
    await expect(p.acceptAll()).rejects.toThrow(/Could not write .*ENOSPC.*no file was changed/);
    expect([contents(p.folder), p.state.decisions, p.state.writing]).toEqual([before, [], undefined]);
  });

  test("when the user types at that moment", async () => {
    const p = await proposed(FILES, WORK);
    const before = contents(p.folder);
    p.unsaved.set("z", Buffer.from(FILES.z));
    p.context.buffers.replace = async () => false;
    await expect(p.acceptAll()).rejects.toThrow(UserError);
    expect([contents(p.folder), p.events.at(-1)]).toEqual([before, { type: "files_written", kept: false }]);
  });
});
