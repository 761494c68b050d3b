import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import {
  acceptAll,
  builds,
  eventsOf,
  eventually,
  gave,
  ONE_TASK,
  part,
  project,
  proposed,
  refused,
  resume,
} from "../support/project";
import { processesWith } from "../support/project-folder.mjs";
import { all, approve, call, edit, finding, finish, gate, plan, reject, shell, write } from "../support/script.mjs";

const FILES = { "api/list.txt": "a\n", "api/old.txt": "old\n", "api/junk.txt": "junk\n" };

/** Replies that depend on the request alone, so that any resumed run gets the same. No call here may be done twice. */
function steadyModel({ agent, prompt, body }) {
  const step = body.messages.filter(({ role }) => role === "assistant").length;
  const tasks = [part("api", { uses: ["tags"] }), part("web", { depends_on: ["api"] })];
  const move = call("move_file", { from: "api/old.txt", to: "api/new.txt" });
  const conversations = {
    planner: [plan(tasks, { contracts: [{ key: "tags", value: "v1\n", path: "tags.txt" }] })],
    api: [
      all(edit("api/list.txt", "a\n", "a\nb\n"), move, call("delete_file", { path: "api/junk.txt" })),
      all(call("board_write", { key: "tags", value: "v2\n", expected_version: 1 }), finish()),
    ],
    web: [all(write("web/a.txt", "rough\n"), finish()), all(write("web/a.txt", "POLISHED\n"), finish())],
    reviewer: [prompt.includes("POLISHED") ? approve() : reject(finding("web/a.txt", "TOO-ROUGH"))],
  };
  return conversations[agent][step];
}

/** A copy as a kill would leave it: with no lock held. Git may be at work meanwhile, so a file can vanish. */
function freeze(from, to) {
  try {
    fs.cpSync(from, to, { recursive: true, preserveTimestamps: true, filter: (path) => !/\block$/.test(path) });
  } catch (error) {
    if (error.code !== "ENOENT") throw error;
    freeze(from, to);
  }
}

test("a run resumes from every prefix of its journal to the same files, and pays for no step twice", async () => {
  const shop = await project(steadyModel, FILES);
  const whole = await shop.create();
  const [journal] = shop.kept(/journal.jsonl$/);
  // Each prefix gets the copies as they were when the next write to the journal was torn. A mark comes just before a
  // change of a file, so its prefix is also tried with the copies as they were before that change.
  const crashes = [];
  whole.subscribe({
    onEvent({ seq, type }) {
      if (seq !== whole.state.seq) return;
      const frozen = join(shop.root, `frozen-${seq}`);
      freeze(shop.home, frozen);
      crashes.push({ frozen, torn: 9 }, ...(type === "call_marked" ? [{ frozen, torn: 0 }] : []));
    },
  });
  await whole.drive();
  const patch = await whole.patch();
  const steps = shop.fake.requests.length;
  expect([whole.state.status, steps]).toEqual(["ready", 7]);
  expect(await whole.files()).toEqual([...Object.keys(FILES), "api/new.txt", "tags.txt", "web/a.txt"].sort());
  expect(crashes.length).toBeGreaterThan(40);

  for (const { frozen, torn } of crashes) {
    fs.rmSync(shop.home, { recursive: true });
    freeze(frozen, shop.home);
    fs.truncateSync(journal, fs.statSync(journal).size - torn);
    const run = await shop.open();
    const after = [...run.events()].at(-1);
    const paid = eventsOf(run, "model_called").length - shop.fake.requests.length;
    await resume(run);
    expect({
      after,
      status: run.state.status,
      patch: `${await run.patch()}`,
      steps: paid + shop.fake.requests.length,
      failed: eventsOf(run, "call_finished").filter(({ result }) => result.failed),
    }).toEqual({ after, status: "ready", patch: `${patch}`, steps, failed: [] });
  }
}, 900_000);

test("after Stop in the second of three calls, each has a result, and the command is not run again", async () => {
  const command = "echo ran >> api/log; echo started; sleep 7001 & sleep 7001";
  const shop = await project({
    ...ONE_TASK,
    api: [all(write("api/a", "a"), shell(command), write("api/b", "b")), finish()],
  });
  const run = await shop.create();
  run.subscribe({ onStreamed: ({ text }) => text.includes("started") && void run.stop() });
  await run.drive();
  expect([run.state.status, run.state.stop.name, processesWith("sleep 7001")]).toEqual(["paused", "stopped", []]);

  const reopened = await shop.open();
  await resume(reopened);
  expect(shop.results("api")).toEqual([gave(), refused(/cut off/), gave()]);
  await acceptAll(reopened);
  expect(shop.files()).toMatchObject({ "api/a": "a", "api/log": "ran\n", "api/b": "b" });
});

/** From the first write to the journal that holds `text`, the disk is full for so many of its writes. */
function fillDisk(text, writes) {
  const { appendFileSync } = fs;
  let full = false;
  let left = writes;
  const spy = vi.spyOn(fs, "appendFileSync").mockImplementation((file, bytes) => {
    full ||= bytes.includes(text);
    if (!full || left-- <= 0) return appendFileSync(file, bytes);
    appendFileSync(file, bytes.subarray(0, 20));
    throw Object.assign(new Error("ENOSPC: no space left on device, write"), { code: "ENOSPC" });
  });
  const free = () => {
    spy.mockRestore();
    syncBuiltinESMExports();
  };
  syncBuiltinESMExports();
  onTestFinished(free);
  return free;
}

test.each([
  ["task_merged", 1],
  ["task_merged", Number.POSITIVE_INFINITY],
  ["call_marked", 1],
])("a disk that is full at %s for %d writes stops the run and loses nothing", async (type, writes) => {
  const shop = await project(ONE_TASK);
  const run = await shop.create();
  const free = fillDisk(`"type":"${type}"`, writes);
  await expect(run.drive()).rejects.toThrow(/no space/);
  free();
  expect(run.state).toEqual((await shop.open()).state);
  await resume(run);
  expect([run.state.status, await proposed(run, "api/index.js")]).toEqual(["ready", "api\n"]);
  expect(shop.results("api")).toEqual([gave()]);
});

test("a full disk that git meets stops the run too, and the model is not paid to work around it", async () => {
  const shop = await project(ONE_TASK);
  const bin = join(shop.root, "bin");
  const full = join(shop.root, "full");
  const fails = `[ -e ${full} ] && case "$*" in *fast-import*) echo "fatal: Out of diskspace" >&2; exit 128;; esac`;
  fs.mkdirSync(bin);
  fs.writeFileSync(join(bin, "git"), `#!/bin/sh\n${fails}\nPATH=\${PATH#*:} exec git "$@"\n`, { mode: 0o755 });
  fs.writeFileSync(full, "");
  shop.env.PATH = `${bin}:${shop.env.PATH}`;
  const run = await shop.create();
  await expect(run.drive()).rejects.toThrow(/is full/);
  fs.rmSync(full);
  await resume(run);
  expect([run.state.status, shop.results("api")]).toEqual(["ready", [gave()]]);
});

test.each([
  ["its files", (slot) => fs.rmSync(join(slot, "work"), { recursive: true })],
  ["its record", (slot) => fs.rmSync(join(slot, "state.json"))],
])("a task whose copy has lost %s starts afresh", async (_, damage) => {
  const held = gate();
  const shop = await project({ ...ONE_TASK, api: [write("api/lost.js", ""), held.hold(finish()), ...builds("api")] });
  const run = await shop.create();
  void held.reached.then(run.stop);
  await run.drive();
  damage(dirname(shop.kept(/state.json$/)[0]));
  held.open();
  await resume(run);
  expect(eventsOf(run, "task_failed")).toMatchObject([{ stop: { name: "lost_copy" } }]);
  expect([run.state.status, await run.files()]).toEqual(["ready", ["api/index.js"]]);
});

test("a run has one driver, and two runs in one folder do not mix", async () => {
  const held = gate();
  const shop = await project(({ agent, run, results }) => {
    if (agent === "reviewer") return approve();
    return results.length > 0 ? { ...finish(), hold: held.opened } : write(`${run}.txt`, run);
  });
  const runs = [await shop.create({}, { solo: true }), await shop.create({}, { solo: true })];
  const driven = Promise.all(runs.map((run) => run.drive()));
  await eventually(() => shop.fake.requests.length === 4);

  const window = await shop.open(runs[0].id);
  const [runner] = await Promise.all([
    shop.cli(["resume", "--yes", runs[0].id]),
    expect(resume(window)).rejects.toThrow(/another window/),
    expect(resume(runs[0])).rejects.toThrow(/still going on/),
  ]);
  expect(runner).toMatchObject({ code: 2, stderr: expect.stringMatching(/another window/) });
  expect(window.driver()).toBe("elsewhere");
  held.open();
  await driven;
  expect(shop.fake.requests).toHaveLength(6);
  await Promise.all(runs.map(acceptAll));
  expect(shop.files()).toEqual({
    "README.md": "A shop.\n",
    ...Object.fromEntries(runs.map(({ id }) => [`${id}.txt`, id])),
  });
});

test("a crash just as a merge conflicts does not let the markers through", async () => {
  const wait = call("wait_for", { task: "api" });
  const started = gate();
  const shop = await project({
    planner: [plan([part("api"), part("web")])],
    api: [started.hold(write("api/index.js", "api\n")), finish()],
    web: [
      shell("mkdir api; echo web > api/index.js"),
      started.opens(wait),
      all(call("request_scope", { paths: ["api/index.js"], reason: "" }), finish()),
      all(write("api/index.js", "both\n"), finish()),
    ],
  });
  const run = await shop.create({ sandbox: false });
  const free = fillDisk('"reason":"conflict"', Number.POSITIVE_INFINITY);
  await expect(run.drive()).rejects.toThrow(/no space/);
  free();
  await resume(run, { sandbox: false });
  expect(shop.results("web").at(-1)).toEqual(refused(/conflict/));
  expect(await proposed(run, "api/index.js")).toBe("both\n");
});
