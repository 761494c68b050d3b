// What a team costs: time beyond the critical path, use of the prompt cache, and memory for each further agent.
import { approve, edit, finish, plan, read, task, write } from "../../test/support/script.mjs";
import { createProject, crewboard, modulePath, report, runArgs } from "./harness.mjs";

const REPLY_MS = 1_500;
const ROLES = ["database", "backend", "frontend", "tests", "docs"];

function createSteps(n) {
  const path = modulePath(n);
  return [
    read(path),
    edit(path, "LIMIT = 10;", "LIMIT = 99;"),
    write(`notes/${n}.md`, "Raised.\n"),
    read(path),
    finish(),
  ];
}

/** Every reply begins at once and takes `hold` to complete, as a streamed one does. */
export function partsFor(dependencies, hold) {
  const tasks = dependencies.map((before, n) =>
    task(`t${n}`, ROLES[n], [modulePath(n), `notes/${n}.md`], { depends_on: before.map((id) => `t${id}`) }),
  );
  const parts = {
    planner: [plan(tasks)],
    reviewer: [approve()],
    ...Object.fromEntries(tasks.map(({ id }, n) => [id, createSteps(n)])),
  };
  return Object.fromEntries(
    Object.entries(parts).map(([agent, replies]) => [agent, replies.map((reply) => ({ ...reply, hold }))]),
  );
}

async function fiveTasks() {
  const parts = partsFor([[], [], [], [0, 1], [2]], REPLY_MS);
  const { fake, wallMs } = await crewboard(runArgs, { folder: createProject(30), parts });
  const criticalMs = (1 + 2 * createSteps(0).length + 1) * REPLY_MS;
  const usages = fake.requests.filter((request) => request.task).map(({ usage }) => usage);
  const sum = (count) => usages.reduce((total, usage) => total + count(usage), 0);
  const cached = (usage) => usage.cache_read_input_tokens;
  return {
    "Process start to exit, in critical paths": wallMs / criticalMs,
    "Workers' input read from the cache, %":
      (100 * sum(cached)) / sum((usage) => usage.input_tokens + usage.cache_creation_input_tokens + cached(usage)),
    "Workers that start cold": sum((usage) => Number(cached(usage) === 0)),
  };
}

async function furtherAgents() {
  const peakWith = async (agents) =>
    (await crewboard(runArgs, { folder: createProject(30), parts: partsFor(Array(agents).fill([]), 100) })).engine;
  return { "Memory for each further agent, MiB": ((await peakWith(4)) - (await peakWith(1))) / 3 };
}

export async function team(runs) {
  await report(`Five tasks, replies of ${REPLY_MS} ms`, Math.min(runs, 3), fiveTasks);
  await report("Four agents against one", runs, furtherAgents);
}
