import { describe, expect, test, vi } from "vitest";
import { undo } from "../../src/proposal/undo";
import { finishWrites } from "../../src/proposal/writes";
import { UserError } from "../../src/run/errors";
import { contents, numbered, proposed } from "./proposed";

const disk = vi.hoisted(() => ({ folder: undefined, callsLeft: 0, fault: undefined }));

// Each call that changes the user's folder is a moment at which the process can die or the disk can fill up.
vi.mock("node:fs/promises", async (original) => {
  const fs = await original();
  const faulty =
    (name) =>
    (...args) => {
      const counts = args.some((arg) => typeof arg === "string" && arg.startsWith(disk.folder));
      return counts && disk.callsLeft-- === 0 ? disk.fault() : fs[name](...args);
    };
  return {
    ...fs,
    ...Object.fromEntries(["open", "rename", "rm", "rmdir", "mkdir", "symlink"].map((name) => [name, faulty(name)])),
  };
});

const FILES = { a: numbered(), "old/b": "bye\n", thing: "a file\n", z: "last\n" };
const WORK = "echo new >> a; rm -r old thing; mkdir -p thing/in; echo part > thing/in/c; ln -s a link; echo end > z";

/** Stops the action for good at that call. False if it finished first. */
function crash(folder, callsLeft, action) {
  return new Promise((resolve, reject) => {
    Object.assign(disk, { folder, callsLeft, fault: () => new Promise(() => resolve(true)) });
    action().then(() => resolve(false), reject);
  }).finally(() => Object.assign(disk, { folder: undefined }));
}

describe("after a crash at any call", () => {
  test("an accept and an undo are finished", async () => {
    const p = await proposed(FILES, WORK);
    const before = contents(p.folder);
    const after = contents(p.copy.root);
    let calls = 0;
    for (let crashed = true; crashed; calls++) {
      crashed = await crash(p.folder, calls, p.acceptAll);
      await finishWrites(p.context);
      expect([contents(p.folder), p.state.decisions.length]).toEqual([after, 1]);
      crashed = (await crash(p.folder, calls, () => undo(p.context, "last"))) || crashed;
      await finishWrites(p.context);
      expect([contents(p.folder), p.state.decisions.length]).toEqual([before, 0]);
    }
    expect(calls).toBeGreaterThan(12);
  });

  test("an accept is rolled back if the user has changed one of its files", async () => {
    const p = await proposed(FILES, WORK);
    const before = contents(p.folder);
    for (let calls = 0; await crash(p.folder, calls, p.acceptAll); calls++) {
      p.write({ a: "mine\n" });
      await finishWrites(p.context);
      expect([p.read("a"), p.events.at(-1)]).toEqual(["mine\n", { type: "files_written", kept: false }]);
      p.write({ a: FILES.a });
      expect(contents(p.folder)).toEqual(before);
    }
    expect(p.events.length).toBeGreaterThan(24);
  });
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
