// The real scheduler and fold, with dice in place of the agents, the commands and the user.
import { newsFor, withMessages } from "../../src/board/news";
import { entriesFor } from "../../src/roles/task-brief";
import { UserError } from "../../src/run/errors";
import { overlap } from "../../src/run/glob";
import { Plan, TaskSpec } from "../../src/run/schema/plan";
import { planFaults } from "../../src/run/schema/plan-rules";
import { Settings } from "../../src/run/schema/settings";
import { fold, initialState } from "../../src/run/state/fold";
import {
  allTasks,
  findAgent,
  findEntry,
  findTask,
  getTask,
  isOpen,
  listChecks,
  openAsks,
} from "../../src/run/state/queries";
import { describeMissedNews } from "../../src/team/jobs/merge";
import { schedule } from "../../src/team/scheduler/schedule";
import { steer } from "../../src/team/scheduler/steering";
import { contractFileVersions } from "../../src/team/scheduler/tasks";
import { needs } from "../../src/team/tools/wait-for";

export const FILES = ["a/1", "a/2", "b/1", "b/2", "c/1", "d/1", "e/1", "f/1"];
const GLOBS = [...FILES, "a/**", "b/*", "{c,d}/1", "*/2"];
const CONTRACTS = [
  { key: "api", value: "1", path: "api.d.ts" },
  { key: "schema", value: "1" },
];
const ROLES = [{ name: "backend", skills: "", writes: true }];
const STOP = { name: "no_progress", message: "It gave up." };
const NO_USAGE = { input: 0, output: 0, cache_read: 0, cache_write: 0 };
const MOST_STEPS = 5_000;

/**
 * Plays a run to its end. `roll(n)` gives a number below n. `observe(state, event)` sees the state after each event.
 * Agents may fail for ever, but whatever the product puts no limit on happens `surprises` times at most.
 */
export function simulate(roll, observe) {
  const pick = (list) => list[roll(list.length)];
  const some = (list, oneIn) => list.filter(() => roll(oneIn) === 0);
  let surprises = roll(40);
  let serial = 0;
  const surprise = (oneIn) => roll(oneIn) === 0 && surprises-- > 0;
  const version = () => ({ commit: `c${++serial}`, tree: `t${serial}` });
  const settings = () => Settings.parse({ parallel: 1 + roll(4), unattended: roll(3) === 0 });
  const first = settings();
  const state = initialState({ run: "r", folder: "/", request: "", settings: first, roles: ROLES, seq: 1, at: 0 });

  function record(...events) {
    for (const event of events) {
      fold(state, { ...event, seq: state.seq + 1, at: 0 });
      observe(state, event);
    }
  }

  function newTask(earlier) {
    const id = `t${++serial}`;
    const depends_on = some(earlier, 4).map((task) => task.id);
    const uses = some(CONTRACTS, 2).map(({ key }) => key);
    return TaskSpec.parse({ id, role: "backend", title: id, description: id, owns: some(GLOBS, 7), depends_on, uses });
  }

  function newPlan() {
    const plan = Plan.parse({ summary: "", tasks: [], contracts: CONTRACTS, checks: some(["test", "lint"], 2) });
    for (let tries = 1 + roll(14); tries > 0; tries--) {
      const tasks = [...plan.tasks, newTask(plan.tasks)];
      if (planFaults({ ...plan, tasks }, ROLES).length === 0) plan.tasks = tasks;
    }
    return plan;
  }

  function asUser(command) {
    try {
      const event = steer(state, command);
      if (event) record(event);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
    }
  }

  function answer({ id, kind }) {
    const onPlan = surprise(4) ? pick(["Smaller", "Discard"]) : "Approve";
    asUser({ type: "answer", id, answer: kind === "plan" ? onPlan : "Yes" });
  }

  // The process drives as the settings of its last start say, so the run is also resumed after a crash.
  const resume = () => record({ type: "run_resumed", settings: settings(), roles: ROLES, retry: roll(4) > 0 });

  function interfere() {
    const task = pick(allTasks(state)).spec.id;
    const { key } = pick(CONTRACTS);
    pick([
      () => asUser({ type: pick(["stop_task", "skip_task", "retry_task", "take_partial"]), task }),
      () => asUser({ type: pick(["retry_task", "take_partial"]), task }),
      () => asUser({ type: "post", key, value: "", expected_version: findEntry(state, key)?.history.length }),
      () => asUser({ type: "stop_run" }),
      () => asUser({ type: "note", to: pick(["planner", "reviewer", "all", task]), text: "Note" }),
      () => openAsks(state).forEach(answer),
      resume,
    ])();
  }

  function oddStep(task) {
    const { id } = task.spec;
    const other = pick(state.tasks);
    const globs = [pick(GLOBS)];
    const spec = newTask(state.tasks.map(({ spec }) => spec));
    const ask = { id: `ask${++serial}`, agent: id, kind: "question", text: "", options: [] };
    const probe = { name: pick(FILES), seed: roll(4) === 0 };
    const finished = state.tasks.filter((one) => !isOpen(one)).map((one) => one.spec.id);
    const grown = { ...state.plan, tasks: [...state.tasks.map((one) => one.spec), spec] };
    const isFree = state.tasks.every((one) => one === task || !isOpen(one) || !overlap(globs, one.spec.owns));
    const waits = isOpen(other) && !needs(state, other, task);
    const wait = () => waits && record({ type: "task_slept", task: id, on: "task", id: other.spec.id });
    pick([
      wait,
      wait,
      () => record({ type: "asked", ask }, { type: "task_slept", task: id, on: "ask", id: ask.id }),
      () => record({ type: "board_written", key: pick(CONTRACTS).key, value: "", author: id }),
      () => record({ type: "probes_changed", by: id, app: {}, probes: [probe], removed: some(FILES, 8) }),
      () => isFree && record({ type: "scope_granted", task: id, globs }),
      () => planFaults(grown, ROLES, finished).length === 0 && record({ type: "task_added", spec, by: id }),
      () => record({ type: "run_halted", stop: { name: pick(["budget", "crashed"]), message: "" } }),
    ])();
  }

  function build({ task: id, key: job }) {
    const task = getTask(state, id);
    const news = newsFor(state, id);
    const files = FILES.filter((file) => overlap([file], task.spec.owns) && roll(2));
    if (findAgent(state, id).job !== job)
      record(
        { type: "conversation_started", agent: id, job, role: "backend", system: "", tools: [] },
        { type: "prompted", agent: id, ...withMessages(state, id, "", entriesFor(state, task)) },
      );
    else if (news) hearNews(id);
    else if (surprise(2)) oddStep(task);
    else if (roll(4) === 0)
      record(
        { type: "partial_kept", task: id, commit: version().commit, files },
        { type: "task_failed", task: id, stop: STOP },
      );
    else record({ type: "candidate_submitted", task: id, commit: JSON.stringify(files), summary: "" });
  }

  function merge({ task: id }) {
    const files = JSON.parse(getTask(state, id).candidate.commit);
    if (describeMissedNews(state, id) || surprise(6)) record({ type: "candidate_returned", task: id });
    else record({ type: "task_merged", task: id, summary: "", files, head: roll(5) ? version() : state.head });
  }

  function lead({ key: job }) {
    const agent = "planner";
    const isTask = findTask(state, agent)?.status === "running";
    const isNew = findAgent(state, agent)?.job !== job;
    if (isNew) record({ type: "conversation_started", agent, job, role: agent, system: "", tools: [] });
    hearNews(agent);
    const mayChange =
      state.head && !state.wantsSnapshot && allTasks(state).every((task) => !isOpen(task) || task.spec.id === agent);
    const plan = newPlan();
    if (isTask && roll(6) === 0) record({ type: "task_failed", task: agent, stop: STOP });
    else if (isTask || (mayChange && roll(3) === 0))
      record(
        { type: "planner_took_task", commands: { checks: state.plan?.checks ?? ["test"] } },
        { type: "candidate_submitted", task: agent, commit: JSON.stringify(some(FILES, 3)), summary: "" },
      );
    else if (plan.tasks.length === 0) record({ type: "stage_failed", agent, stop: STOP });
    else if (state.planStage !== "drafting") record({ type: "planner_replied", text: "" });
    else if (roll(10) === 0) record({ type: "request_answered", text: "" });
    else record({ type: "plan_proposed", plan, by: agent });
  }

  function hearNews(agent) {
    const news = newsFor(state, agent);
    if (news) record({ type: "prompted", agent, ...news });
    record({ type: "model_called", agent, role: agent, model: "", ms: 0, usage: NO_USAGE, cost_usd: 0, reply: {} });
  }

  const perform = {
    build,
    merge,
    trial: ({ version }) => record({ type: "tests_tried", base: state.base.tree, head: version.tree, results: [] }),
    probe({ version: { tree } }) {
      const { probes, edition } = state.probing;
      const results = probes.map(({ name }) => ({ name, outcome: pick(["passed", "passed", "failed", "not_run"]) }));
      record({ type: "probes_ran", tree, edition, results });
    },
    planner: lead,
    snapshot() {
      const base = version();
      record({ type: "snapshot_taken", base, head: state.head ? version() : base, withheld: [], dropped: [] });
    },
    head() {
      record({ type: "contracts_written", head: version(), versions: contractFileVersions(state) });
      for (const { spec, partial } of allTasks(state))
        if (partial?.status === "wanted") record({ type: "partial_taken", task: spec.id, head: version() });
    },
    check({ version: { tree } }) {
      const outcome = () => pick(["passed", "passed", "passed", "failed", "failed", "not_started"]);
      const results = listChecks(state).map((command) => ({
        command,
        outcome: outcome(),
        output: "",
        tests: roll(2) ? { passed: [], failed: some(FILES, 4), skipped: [], unloaded: [] } : undefined,
        blocked_hosts: [],
      }));
      const rewrites = roll(8) === 0 && { rewrites: [{ command: "lint", files: ["a/1"] }], rewritten: version() };
      record({ type: "checks_ran", tree, results, ...rewrites });
    },
    review() {
      const findings = some(FILES, 10).map((path) => ({ path, severity: "blocking", message: "" }));
      const review = { approved: findings.length === 0, score: 8, summary: "", findings, requirements: [] };
      if (roll(10) === 0) record({ type: "stage_failed", agent: "reviewer", stop: STOP });
      else record({ type: "review_submitted", tree: state.head.tree, review });
    },
  };

  function isWaiting({ kind, task: id = "planner" }) {
    const task = findTask(state, id);
    return (kind === "build" || kind === "planner") && Boolean(task?.asleep || task?.candidate);
  }

  function work(jobs) {
    if (new Set(jobs.map(({ lane }) => lane)).size < jobs.length) throw new Error("Two jobs share a lane.");
    const moves = [
      ...jobs.filter((job) => !isWaiting(job)).map((job) => () => perform[job.kind](job)),
      ...openAsks(state).map((ask) => () => answer(ask)),
    ];
    if (moves.length === 0) throw new Error(`Nothing can move while the run is ${state.status}.`);
    pick(moves)();
  }

  for (let step = 0; step < MOST_STEPS; step++) {
    if (surprise(12)) interfere();
    const next = schedule(state);
    if (next.record) record(...next.record);
    else if (next.run) work(next.run);
    else {
      record({ type: "status_changed", status: next.end, stop: next.stop });
      const halted = next.end === "paused" || next.stop?.name === "crashed";
      if (!halted && !surprise(2)) return state;
      if (next.end === "cancelled") asUser({ type: "restore_plan" });
      if (state.revisions.length > 0 && roll(2))
        record({ type: "changes_requested", comments: [{ path: pick(FILES), text: "" }] });
      resume();
    }
  }
  throw new Error(`The run had not ended after ${MOST_STEPS} steps.`);
}
