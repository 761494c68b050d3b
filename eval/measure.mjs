// The figures of one run, from its journal's events.

/** These work only while nobody else does, so each of their calls follows every earlier call. */
const ALONE = ["planner", "integrator", "reviewer"];

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/**
 * The most model calls that had to be made one after another, whatever each took. A call follows its agent's earlier
 * calls. A task follows its dependencies, the tasks that it slept on, and whoever let it start: by ending and so
 * freeing a slot or a scope, by proposing it, or by changing a contract.
 */
export function longestChain(events) {
  const chains = new Map();
  const getChain = (agent) => chains.get(agent) ?? 0;
  const longest = () => Math.max(0, ...chains.values());
  const awaited = new Map();
  const awaits = (task, ...others) => awaited.set(task, [...(awaited.get(task) ?? []), ...others]);
  let lastToEnd;
  let lastToWrite;

  for (const event of events) {
    const { type, agent, task } = event;
    if (type === "model_called") chains.set(agent, (ALONE.includes(agent) ? longest() : getChain(agent)) + 1);
    else if (type === "plan_proposed") for (const spec of event.plan.tasks) awaited.set(spec.id, spec.depends_on);
    else if (type === "task_added") awaits(event.spec.id, event.by, ...event.spec.depends_on);
    else if (type === "board_written" && chains.has(event.author)) lastToWrite = event.author;
    else if (type === "task_reopened" && event.cause?.kind === "contract") awaits(task, lastToWrite);
    else if (type === "task_merged" || type === "task_failed") lastToEnd = task;
    else if (type === "task_slept") {
      lastToEnd = task;
      if (event.on === "task") awaits(task, event.id);
    } else if (type === "task_started" || type === "task_woke") {
      const before = [task, ...ALONE, ...(awaited.get(task) ?? []), ...(type === "task_started" ? [lastToEnd] : [])];
      chains.set(task, Math.max(...before.map(getChain)));
    }
  }
  return longest();
}

export function measure(events) {
  const calls = events.filter(({ type }) => type === "model_called");
  const plan = events.findLast(({ type }) => type === "plan_proposed")?.plan;
  const contracts = plan?.contracts.map(({ key }) => key) ?? [];
  const workers = plan?.tasks.map(({ id }) => id) ?? [];
  const gaps = events.slice(1).map((event, index) => (event.type === "run_resumed" ? 0 : event.at - events[index].at));
  return {
    tasks: workers.length,
    contract_changes: events.filter(
      ({ type, key, author }) => type === "board_written" && contracts.includes(key) && workers.includes(author),
    ).length,
    requests: calls.length,
    tokens: sum(calls.map(({ usage }) => usage.input + usage.output + usage.cache_read + usage.cache_write)),
    cost_usd: calls.some(({ cost_usd }) => cost_usd === null) ? null : sum(calls.map(({ cost_usd }) => cost_usd)),
    seconds: sum(gaps) / 1000,
    longest_chain: longestChain(events),
  };
}
