// The engine's own overhead: twelve steps against a model that answers at once.
import { call, edit, finish, plan, read, shell, task, write } from "../../test/support/script.mjs";
import { median } from "../median.mjs";
import { createProject, crewboard, git, modulePath, report, runArgs, tempDir } from "./harness.mjs";

const EDITED = [0, 1, 2].map(modulePath);
const WORKLOAD = {
  planner: [plan([task("solo", "backend", ["**"])])],
  solo: [
    ...EDITED.map(read),
    call("search", { pattern: "NEEDLE" }),
    ...EDITED.map((path) => edit(path, "LIMIT = 10;", "LIMIT = 99;")),
    write("notes/a.md", "# Limits\n\nThey are 99 now.\n"),
    write("src/d0/new.js", "export const ADDED = true;\n"),
    shell("sh check.sh | grep 'raised: *3'"),
    read(EDITED[0]),
    finish(),
  ],
};

async function measure(files, home) {
  const { fake, started, wallMs, engine, sandbox } = await crewboard(runArgs, {
    folder: createProject(files),
    home,
    parts: WORKLOAD,
  });
  const steps = fake.from("solo");
  const gaps = steps.slice(1).map((step, at) => step.receivedAt - steps[at].finishedAt);
  const { system, tools } = steps[0].body;
  return {
    "Start to first request, ms": fake.requests[0].receivedAt - started,
    "Median tool step, ms": median(gaps),
    "Slowest tool step, ms": Math.max(...gaps),
    "Whole run with plan and review, ms": wallMs,
    "Peak memory of the engine, MiB": engine,
    "Peak memory of the sandbox's processes, MiB": sandbox,
    "A worker's system prompt and tools, bytes": Buffer.byteLength(JSON.stringify(system) + JSON.stringify(tools)),
  };
}

export const steps = (runs) => report("12 steps, 30 files", runs, () => measure(30));

export async function size(runs) {
  const small = tempDir();
  const large = tempDir();
  await measure(30, small);
  await report("12 steps, 50,000 files, first run", 1, () => measure(50_000, large));
  await report("12 steps, 50,000 files, later runs", runs, async () => {
    const few = await measure(30, small);
    const many = await measure(50_000, large);
    const started = performance.now();
    git(createProject(50_000), "worktree", "add", "-q", "--detach", tempDir());
    const worktreeMs = performance.now() - started;
    const ratio = (name) => many[name] / few[name];
    const added = many["Whole run with plan and review, ms"] - few["Whole run with plan and review, ms"];
    return {
      ...many,
      "First request, times that of 30 files": ratio("Start to first request, ms"),
      "Tool step, times that of 30 files": ratio("Median tool step, ms"),
      "Time that the size adds, ms": added,
      "`git worktree add`, ms": worktreeMs,
      "Added time, in `git worktree add`s": added / worktreeMs,
    };
  });
}
