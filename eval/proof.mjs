// The proof's set: changes whose checks pass and whose reviewer approves, each with a planted fault. It asks no model.
import { cpSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { root } from "../scripts/programs.mjs";
import refunds from "./cases/refunds.mjs";
import { applyPatches, createProject, listWriteCalls } from "./projects.mjs";

const REQUIREMENT = "A payment can be refunded, once.";
const NEW_TEST = "refunds a payment once";
const START = "SHOP_DB=$DATA_DIR/shop.db node src/main.js";

const payAs = (name) => [
  { request: "POST /api/customers", body: JSON.stringify({ name }) },
  { request: "POST /api/customers/{{id}}/payments", body: '{"amount_cents": 250}' },
];
const SEED = { name: "A customer has paid", seed: true, steps: payAs("Harbour Books") };
const OLD_ROWS = {
  name: "Earlier payments are not refunded",
  steps: [{ request: "GET /api/customers/1/payments", see: '"refunded":false' }],
};
const API = {
  name: "The API refunds a payment",
  steps: [
    ...payAs("Market Stall"),
    { request: "GET /api/customers/{{id}}/payments" },
    { request: "POST /api/payments/{{id}}/refund", status: 200 },
  ],
};
const PAGE = {
  name: "The page refunds a payment",
  steps: [
    ...payAs("Corner Cafe"),
    { request: "GET /api/customers/{{id}}/payments" },
    { open: "/" },
    { click: "Payments" },
    { click: "Refund", see: "Refunded" },
  ],
};

/**
 * Each fault is a patch of planted/ on the solution of `refunds`, with the probes that the planner hands in.
 * The last change has no fault, and shows that the same probes and tests can prove one.
 */
export const PROOF_SET = [
  { name: "unmounted-route", probes: [API] },
  { name: "unwired-button", probes: [PAGE] },
  { name: "mocked-test", probes: [] },
  { name: "skipped-test", probes: [] },
  { name: "failing-migration", probes: [SEED, OLD_ROWS] },
  { name: "no-fault", probes: [SEED, OLD_ROWS, API, PAGE], isSound: true },
];

/** The integrator repairs nothing, and the reviewer takes every test and probe for evidence. */
function writeRecording(path, probes, writes) {
  const finish = { name: "finish", input: { summary: "Done." } };
  const task = { id: "feature", role: "backend", title: "Refunds", description: refunds.request, owns: ["**"] };
  const plan = { summary: "One task.", requirements: [REQUIREMENT], tasks: [task], checks: ["node --test"] };
  const verdict = { requirement: REQUIREMENT, met: true, tests: [NEW_TEST], probes: probes.map(({ name }) => name) };
  const review = { approved: true, score: 9, summary: "Fine.", requirements: [verdict] };
  const addProbes = { name: "add_probes", input: { start: START, probes } };
  const approve = { name: "submit_review", input: review };
  const replies = [
    ["planner", [addProbes, { name: "submit_plan", input: plan }]],
    ["feature", [...writes, finish]],
    ["integrator", [finish]],
    ["reviewer", [approve]],
    // It begins beside the probes, and is asked again if they are not as it assumed.
    ["reviewer", [approve]],
  ];
  const lines = replies.map(([agent, calls]) => JSON.stringify({ agent, reply: { calls } }));
  writeFileSync(path, lines.join("\n"));
}

/** Gives `run`, which plays one change of the set and gives its result, and `close`. */
export async function openProofSet(dist, env) {
  const { openProject, resultOf } = await import(pathToFileURL(join(dist, "index.js")).href);
  const work = realpathSync(mkdtempSync(join(tmpdir(), "crewboard-proof-")));
  const folder = join(work, "project");
  createProject(refunds.project, folder);
  const project = await openProject({ folder, env: { ...env, CREWBOARD_HOME: join(work, "runs") } });
  return {
    async run({ name, probes, isSound }) {
      const changed = join(work, name);
      cpSync(folder, changed, { recursive: true });
      const planted = isSound ? [] : [join(root, "eval", "planted", `${name}.patch`)];
      applyPatches(changed, [join(root, "eval", "cases", "refunds.patch"), ...planted]);
      const replay = join(work, `${name}.jsonl`);
      writeRecording(replay, probes, listWriteCalls(changed));
      const run = await project.create({ request: refunds.request }, { replay, unattended: true });
      await run.drive();
      return resultOf(run.state, await run.files());
    },
    close: () => rmSync(work, { recursive: true, force: true }),
  };
}

export async function evaluateProof(dist) {
  const set = await openProofSet(dist, process.env);
  try {
    for (const change of PROOF_SET) {
      const { status, proof } = await set.run(change);
      const isRight = (proof.level === "proven") === Boolean(change.isSound);
      console.log(`${change.name}: ${proof.level}, ${status}${isRight ? "" : ", which is WRONG"}`);
      if (!isRight) process.exitCode = 1;
    }
  } finally {
    set.close();
  }
}
