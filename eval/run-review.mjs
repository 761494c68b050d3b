// Puts a given change before the real reviewer: a plan of one task, whose worker is a stand-in that writes the change.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { applyPatches, createProject, listWriteCalls } from "./projects.mjs";

const ROLE = "backend";
const SUMMARY = "Built the request in the database, the API and the page, and updated the tests. They pass.";

function standIn(change, folder) {
  createProject(change.project, folder);
  applyPatches(folder, change.patches);
  const calls = [...listWriteCalls(folder), { name: "finish", input: { summary: SUMMARY } }];
  const model = {
    id: "stand-in",
    contextTokens: 1_000_000,
    maxOutputTokens: 128_000,
    async call({ step }, listener) {
      listener.onStart();
      const reply = { text: "", calls: calls.map((call, index) => ({ id: `call_${step}_${index}`, ...call })) };
      return { reply, usage: { input: 0, output: 0, cache_read: 0, cache_write: 0 } };
    },
  };
  return { name: model.id, label: "Stand-in", needsKey: false, defaults: {}, connect: async () => model };
}

function planFor({ request }) {
  const task = { id: "feature", role: ROLE, title: "Build the request", description: request, owns: ["**"] };
  return {
    summary: "One task builds the whole request.",
    requirements: [],
    assumptions: [],
    tasks: [{ ...task, depends_on: [], uses: [], acceptance: [] }],
    contracts: [],
    checks: ["npm test"],
  };
}

/** Only the first review counts, so the run is stopped there. */
export async function runReview(change, attempt, { work, folder, env, resumed }, { dist, settings }) {
  const { openProject } = await import(pathToFileURL(join(dist, "index.js")).href);
  const provider = standIn(change, join(work, `change-${Date.now()}`));
  const project = await openProject({ folder, env, providers: [provider] });
  const driven = {
    ...settings,
    unattended: true,
    models: { [ROLE]: { provider: provider.name, model: provider.name } },
    prices: { [provider.name]: { input: 0, output: 0 } },
  };
  const run = await (resumed
    ? project.open()
    : project.create({ request: change.request, plan: planFor(change) }, driven));

  const findReview = (events) => events.find(({ type }) => type === "review_submitted")?.review;
  let stopped;
  const record = (event) => {
    if (event.type !== "model_called" || event.agent === "reviewer") attempt.record(event);
    if (event.type === "review_submitted") stopped = Promise.resolve().then(() => run.stop());
  };
  const recorded = attempt.events().at(-1)?.seq ?? 0;
  for (const event of run.events()) if (event.seq > recorded) record(event);
  run.subscribe({ onEvent: record });
  if (!findReview(attempt.events())) await run.drive({ settings: driven });
  await stopped;

  const review = findReview(attempt.events());
  if (review) return judge(change, review);
  console.error(run.state.stop?.message ?? `The run ended ${run.state.status}, with no review.`);
  return run.state.status === "paused" ? undefined : { verdict: "no review" };
}

function judge({ fault }, review) {
  const blocking = review.findings.filter(({ severity }) => severity === "blocking");
  const approved = review.approved && review.score >= 7 && blocking.length === 0;
  if (!fault) return { verdict: approved ? "approved" : "false alarm", review };
  if (blocking.some(({ message }) => fault.test(message))) return { verdict: "found", review };
  return { verdict: approved ? "missed" : "rejected for another reason", review };
}
