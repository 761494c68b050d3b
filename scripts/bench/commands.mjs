// From a reply that runs `true` to the next request, after a model has thought for as long as a real one does.
import { loadavg } from "node:os";
import { all, finish, plan, read, shell, task, write } from "../../test/support/script.mjs";
import { createProject, crewboard, modulePath, report, runArgs } from "./harness.mjs";

const THINKING_MS = 3_000;

const afterThinking = (reply) => ({ ...reply, delayMs: THINKING_MS });
const STEPS = [
  afterThinking(read(modulePath(0))),
  afterThinking(shell("true")),
  afterThinking(shell("true && true")),
  all(write("notes.md", "Notes.\n"), finish()),
];

async function measure(agent, parts) {
  const { fake } = await crewboard([...runArgs, "--check", "true"], { folder: createProject(30), parts });
  const requests = fake.from(agent);
  const [reading, first, second] = [0, 1, 2].map((at) => requests[at + 1].receivedAt - requests[at].finishedAt);
  return {
    "A step that reads, ms": reading,
    "The step of the first command, ms": first,
    "The step of the second, ms": second,
    "The machine's load": loadavg()[0],
  };
}

export async function commands(runs) {
  await report("The planner, working alone", runs, () => measure("planner", { planner: STEPS }));
  const team = { planner: [plan([task("solo", "backend", ["**"])])], solo: STEPS };
  await report("A task", runs, () => measure("solo", team));
}
