// How long a run would take with a model of a known speed: the longest path through its journal.

export const RATES = { callSeconds: 1.5, inputPerSecond: 10_000, outputPerSecond: 60, commandSpeed: 1 };
export const PARTS = ["planning", "building", "waiting", "checks", "review"];

// A moment is the longest path that leads to it, as seconds for each part.
const START = Object.fromEntries(PARTS.map((part) => [part, 0]));
const toSeconds = (moment) => PARTS.reduce((sum, part) => sum + moment[part], 0);
const after = (moment, part, seconds) => ({ ...moment, [part]: moment[part] + seconds });
const latest = (...moments) =>
  moments.reduce((one, other) => (other && toSeconds(other) > toSeconds(one) ? other : one), START);

const timeCommand = (ms, rates) => ms / 1000 / rates.commandSpeed;

function timeCall({ input, cache_write, output }, rates) {
  return rates.callSeconds + (input + cache_write) / rates.inputPerSecond + output / rates.outputPerSecond;
}

/** Each agent, and each kind of evidence, has a lane in which one thing follows another. What follows `@` is not shown. */
function createLanes() {
  const moments = new Map();
  const spans = [];
  const now = (lane) => moments.get(lane) ?? START;
  function spend(lane, part, seconds, kind) {
    const start = toSeconds(now(lane));
    if (seconds > 0) spans.push({ lane: lane.split("@")[0], kind, start, end: start + seconds });
    moments.set(lane, after(now(lane), part, Math.max(0, seconds)));
  }
  return {
    spans,
    now,
    spend,
    startAfter: (lane, ...others) => moments.set(lane, latest(now(lane), ...others)),
    /** One task's wait for another is a part of its own, so that it shows. */
    waitUntil: (lane, moment) => spend(lane, "waiting", toSeconds(latest(moment)) - toSeconds(now(lane)), "waiting"),
  };
}

/** Follows the agents' calls, and what each task had to wait for. */
function followAgents(lanes, rates, hasPlanner) {
  const { now, spend, startAfter, waitUntil } = lanes;
  const dependencies = new Map();
  const awaitedByCall = new Map();
  const drafts = new Map();
  let lastToEnd;
  const findPart = (agent) =>
    ({ planner: hasPlanner ? "planning" : "building", reviewer: "review" })[agent] ?? "building";

  function addTask({ id, depends_on }, author) {
    dependencies.set(id, depends_on);
    startAfter(id, now(author));
    lastToEnd = undefined;
  }

  return {
    model_called({ agent, usage, reply }) {
      spend(agent, findPart(agent), timeCall(usage, rates), "model");
      for (const { id, name, input } of reply?.calls ?? []) if (name === "wait_for") awaitedByCall.set(id, input.task);
    },
    call_finished({ agent, ms, result }) {
      if (awaitedByCall.has(result.call) && !result.failed) waitUntil(agent, now(awaitedByCall.get(result.call)));
      spend(agent, findPart(agent), timeCommand(ms, rates), "tools");
    },
    plan_proposed({ plan, by }) {
      for (const spec of plan.tasks) addTask(spec, by);
    },
    task_added: ({ spec, by }) => addTask(spec, by),
    draft_shared: ({ task, commit }) => drafts.set(commit, now(task)),
    drafts_taken({ task, sources }) {
      for (const source of sources) waitUntil(task, drafts.get(source.commit) ?? now(source.task));
    },
    // A task that starts later than its plan did was let in by another's end, which freed a slot or a scope.
    task_started({ task }) {
      for (const other of [...(dependencies.get(task) ?? []), lastToEnd]) waitUntil(task, now(other));
    },
    task_slept({ task }) {
      lastToEnd = task;
    },
    task_merged({ task }) {
      lastToEnd = task;
    },
    task_failed({ task }) {
      lastToEnd = task;
    },
    task_reopened() {
      lastToEnd = undefined;
    },
  };
}

/** Follows the head, the evidence about it, and who is set to work because of that. */
function followEvidence(lanes, rates) {
  const { now, spend, startAfter } = lanes;
  const trees = new Map();
  const trials = new Map();
  let base;
  let head = START;
  /** What is known of the base, and of the head as it is now. */
  let known = { base: START, head: START };
  let written = START;
  let contractWriter;
  let baseProbed = START;
  let probes = { written: START, needBase: false };

  function moveHead({ tree }, moment) {
    head = latest(head, moment);
    trees.set(tree, head);
    known = { ...known, head };
  }

  function gather(lane, tree, ms, ...needs) {
    const side = tree === base ? "base" : "head";
    startAfter(lane, trees.get(tree), ...needs);
    spend(lane, "checks", timeCommand(ms, rates), "tools");
    known = { ...known, [side]: latest(known[side], now(lane)) };
  }

  const whenKnown = () => latest(known.base, known.head);
  const startBase = () => trees.has(base) || trees.set(base, now("planner"));
  return {
    whenKnown,
    snapshot_taken(event) {
      base = event.base.tree;
    },
    // The base's checks begin with a plan, or with the planner's first edit.
    call_finished: ({ changed }) => changed?.length && startBase(),
    planner_took_task: startBase,
    plan_proposed: startBase,
    skeleton_merged: (event) => moveHead(event.head, now("planner")),
    contracts_written: (event) => moveHead(event.head, now(contractWriter ?? "planner")),
    task_merged: (event) => moveHead(event.head, now(event.task)),
    rewrites_adopted: (event) => moveHead(event.head, known.head),
    board_written({ author }) {
      if (!author.startsWith("@")) contractWriter = author;
    },
    probes_changed({ by, app, probes: added }) {
      const needBase = probes.needBase || app.port !== undefined || added.some(({ seed }) => seed);
      probes = { written: latest(probes.written, now(by)), needBase };
    },
    checks_ran: ({ tree, ms }) => gather(tree === base ? "base checks" : "checks", tree, ms),
    // Changed probes end the replay of the earlier ones, so each replay has a lane of its own.
    probes_ran({ seq, tree, ms }) {
      const lane = `${tree === base ? "base probes" : "probes"}@${seq}`;
      gather(lane, tree, ms, probes.written, tree !== base && probes.needBase ? baseProbed : START);
      if (tree === base) baseProbed = now(lane);
    },
    // A trial ends when the head moves, so each has a lane of its own.
    tests_tried({ head: tree, tried, ms }) {
      const lane = `new tests on the base@${tree}`;
      gather(lane, tree, ms, now("base checks"), trials.get(tried));
      if (tried) trials.set(tried, now(lane));
    },
    conversation_started({ agent }) {
      if (agent === "reviewer") startAfter(agent, whenKnown(), written);
    },
    // The reviewer may start once every task that is left has shared a draft.
    draft_shared({ task }) {
      written = latest(written, now(task));
    },
    prompted({ agent, shown }) {
      if (shown) startAfter(agent, trees.get(shown.tree), shown.lacks_evidence ? START : whenKnown());
    },
    task_reopened({ task, cause }) {
      const causes = {
        checks: whenKnown(),
        findings: latest(now("reviewer"), whenKnown()),
        contract: now(contractWriter),
      };
      startAfter(task, causes[cause?.kind] ?? now("planner"));
    },
  };
}

/**
 * Gives the `seconds`, their `parts`, and the `spans` of every lane. The order in which replies really came does not
 * count: a step starts when all that it needs has ended.
 */
export function modelTime(events, rates = RATES) {
  const lanes = createLanes();
  const hasPlanner = events.some(({ type, by }) => type === "plan_proposed" && by === "planner");
  const evidence = followEvidence(lanes, rates);
  const followers = [followAgents(lanes, rates, hasPlanner), evidence];
  for (const event of events) for (const follower of followers) follower[event.type]?.(event);
  const agents = events.flatMap(({ type, agent }) => (type === "model_called" ? [agent] : []));
  const parts = latest(evidence.whenKnown(), ...[...new Set(agents)].map(lanes.now));
  return { seconds: toSeconds(parts), parts, spans: lanes.spans };
}
