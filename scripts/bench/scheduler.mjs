// The time to fold an event and ask the scheduler what is next, on the largest run there can be.
import { median } from "../median.mjs";
import { loadTypeScript, report } from "./harness.mjs";

const TASKS = 24;
const STEPS = 20;

function measure({ schedule, fold, initialState, Settings, Plan }) {
  const tasks = Array.from({ length: TASKS }, (_, n) => ({
    id: `t${n}`,
    role: "backend",
    title: "Part",
    description: "Part.",
    owns: [`src/part${n}/**`, `test/part${n}/*.{js,ts}`, `docs/part${n}.md`],
    depends_on: [n - 6, n - 7].filter((before) => before >= 0).map((before) => `t${before}`),
  }));
  const settings = Settings.parse({ unattended: true });
  const state = initialState({ run: "bench", folder: "", request: "", settings, roles: [], seq: 1, at: 0 });
  const times = [];
  const take = (event) => {
    const started = performance.now();
    fold(state, { ...event, seq: state.seq + 1, at: 0 });
    const next = schedule(state);
    times.push(performance.now() - started);
    return next;
  };
  const version = (name) => ({ commit: name, tree: name });
  take({
    type: "snapshot_taken",
    base: version("base"),
    head: version("base"),
    withheld: [],
    oversized: [],
    dropped: [],
  });
  let next = take({ type: "plan_proposed", plan: Plan.parse({ summary: "", tasks }), by: "planner" });
  for (let turn = 1; next.record || next.status === "building"; turn++) {
    const { task } = next.run?.[turn % next.run.length] ?? {};
    const merged = { type: "task_merged", task, summary: "", files: [`src/${task}.js`], head: version(`head${turn}`) };
    const step = { type: "call_started", agent: task, call: "", name: "", label: "" };
    for (const event of next.record ?? [turn % STEPS === 0 ? merged : step]) next = take(event);
  }
  if (state.tasks.some(({ status }) => status !== "done")) throw new Error("The scheduler left a task undone.");
  times.sort((a, b) => a - b);
  return { "Median per event, ms": median(times), "99th percentile, ms": times[Math.floor(times.length * 0.99)] };
}

export async function scheduler(runs) {
  const engine = await loadTypeScript(
    "src/team/scheduler/schedule",
    "src/run/state/fold",
    "src/run/schema/settings",
    "src/run/schema/plan",
  );
  await report(`Scheduling ${TASKS} tasks`, runs, () => measure(engine));
}
