import type { Driver } from "../../src/run/protocol/panel-messages";
import type { EventBody, RunEvent, Streamed } from "../../src/run/schema/events";
import { Plan } from "../../src/run/schema/plan";
import { Settings, type SettingsInput } from "../../src/run/schema/settings";
import { fold, initialState } from "../../src/run/state/fold";

const ROLES = ["frontend", "backend", "database", "tests"].map((name) => ({ name, skills: name, writes: true }));
const USAGE = { input: 900, output: 300, cache_read: 4000, cache_write: 0 };

const version = (name: string) => ({ commit: `commit-${name}`, tree: `tree-${name}` });

export const spec = (id: string, more = {}) => ({
  id,
  role: "backend",
  title: `Build ${id}`,
  description: `Build ${id}.`,
  owns: [`${id}/**`],
  ...more,
});

export type MadeUpRun = ReturnType<typeof madeUpRun>;

/** A run with no engine behind it: events go through the real fold, on a clock that the caller moves. */
export function madeUpRun(request = "Add tags", settings: SettingsInput = {}, startedAt = 1_000_000) {
  const first = {
    ...({ type: "run_started", run: "run-1", folder: "/project", request, images: [], roles: ROLES } as const),
    settings: Settings.parse(settings),
    seq: 1,
    at: startedAt,
  } as RunEvent & { type: "run_started" };
  const journal: RunEvent[] = [first];
  const run = {
    state: initialState(first),
    journal,
    now: startedAt,
    drivenBy: "here" as Driver,
    listener: undefined as { addEvent(event: RunEvent): void; addStreamed(streamed: Streamed): void } | undefined,
    events: (): Iterable<RunEvent> => journal.slice(),
    driver: () => run.drivenBy,

    /** Records an event, `ms` after the one before. */
    emit(body: EventBody, ms = 0) {
      run.now += ms;
      const event = { ...body, seq: journal.length + 1, at: run.now };
      journal.push(event);
      fold(run.state, event);
      run.listener?.addEvent(event);
    },
    propose(plan: object) {
      const base = version("base");
      run.emit({ type: "snapshot_taken", base, head: base, withheld: [".env"], oversized: [], dropped: [] });
      run.emit({ type: "plan_proposed", plan: Plan.parse({ summary: "A plan.", ...plan }), by: "planner" });
      run.emit({ type: "asked", ask: { id: "plan", agent: "planner", kind: "plan", text: "Approve?", options: [] } });
      run.emit({ type: "status_changed", status: "awaiting_approval" });
    },
    approve(ms = 0) {
      run.emit({ type: "answered", id: "plan", answer: "Approve" }, ms);
      run.emit({ type: "plan_approved", by: "@user" });
      run.emit({ type: "status_changed", status: "building" });
    },
    start(task: string) {
      run.emit({ type: "task_started", task });
      run.emit({ type: "prompted", agent: task, text: `The brief of ${task}.` });
    },
    /** One reply with one call, and the call's start. */
    call(
      agent: string,
      { name = "read_file", label = "Reading", input = {}, text = "", ms = 0, cost = 0.01 as number | null } = {},
    ) {
      const id = `call-${journal.length}`;
      const role = run.state.agents.find((one) => one.id === agent)?.role ?? agent;
      const reply = { text, calls: [{ id, name, input }], raw: { api: "fake", content: "raw blocks" } };
      run.emit({ type: "model_called", agent, role, model: "model-1", ms, usage: USAGE, cost_usd: cost, reply }, ms);
      run.emit({ type: "call_started", agent, call: id, name, label });
      return (result = "ok", { ms = 0, failed = false, changed = [] as string[] } = {}) =>
        run.emit({ type: "call_finished", agent, ms, result: { call: id, text: result, failed }, changed }, ms);
    },
    merge(task: string, summary = `Built ${task}.`, files = [`${task}/a.js`]) {
      run.emit({ type: "task_merged", task, summary, files, head: version(task) });
    },
  };
  return run;
}
