// The figures of one run, from its journal's events.
import { modelTime } from "./modelled-time.mjs";

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

export function measure(events, rates) {
  const calls = events.filter(({ type }) => type === "model_called");
  const plan = events.findLast(({ type }) => type === "plan_proposed")?.plan;
  const contracts = plan?.contracts.map(({ key }) => key) ?? [];
  const workers = plan?.tasks.map(({ id }) => id) ?? [];
  const gaps = events.slice(1).map((event, index) => (event.type === "run_resumed" ? 0 : event.at - events[index].at));
  const modelled = modelTime(events, rates);
  return {
    tasks: workers.length,
    contract_changes: events.filter(
      ({ type, key, author }) => type === "board_written" && contracts.includes(key) && workers.includes(author),
    ).length,
    requests: calls.length,
    tokens: sum(calls.map(({ usage }) => usage.input + usage.output + usage.cache_read + usage.cache_write)),
    cost_usd: calls.some(({ cost_usd }) => cost_usd === null) ? null : sum(calls.map(({ cost_usd }) => cost_usd)),
    seconds: sum(gaps) / 1000,
    modelled_seconds: modelled.seconds,
    modelled_parts: modelled.parts,
  };
}
