import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root, run } from "../scripts/programs.mjs";
import { attemptsIn, openAttempt } from "./attempts.mjs";
import { drawTimelines } from "./chart.mjs";
import { openLargeCase, verifyLargeCases } from "./large-case.mjs";
import { measure } from "./measure.mjs";
import { modelTime } from "./modelled-time.mjs";
import { evaluateProof } from "./proof.mjs";
import { report, summary } from "./report.mjs";
import { runCase } from "./run-case.mjs";
import { runReview } from "./run-review.mjs";
import { openSmallCase } from "./small-case.mjs";
import { openWorkplace } from "./workplace.mjs";

/** A build of its own, which nothing else changes while the evaluation runs. */
function build() {
  mkdirSync(join(root, ".cache"), { recursive: true });
  const dist = mkdtempSync(join(root, ".cache", "eval-build-"));
  process.once("exit", () => rmSync(dist, { recursive: true, force: true }));
  run(process.execPath, ["esbuild.mjs", "--outdir", dist]);
  return dist;
}

/** An attempt may spend what all the others have left. */
function settingsFor(attempt, { out, provider, model, baseUrl, budget, maxTokens }) {
  const others = attemptsIn(out).filter((other) => other.path("") !== attempt.path(""));
  const spent = others.map((other) => measure(other.events()));
  const left = (cap, figure) => cap && spent.reduce((rest, figures) => rest - figures[figure], cap);
  const caps = { budget_usd: left(budget, "cost_usd"), max_tokens: left(maxTokens, "tokens") };
  if (caps.budget_usd <= 0 || caps.max_tokens <= 0) throw new Error("The budget is spent. Raise it to go on.");
  return { provider, model, base_url: baseUrl, ...caps };
}

async function makeAttempt(definition, attempt, dist, options) {
  const settings = settingsFor(attempt, options);
  const { mode, name, repeat } = attempt;
  const { large = false } = definition;
  const project = large ? await openLargeCase(definition, { ...options, dist }) : openSmallCase(definition);
  const workplace = openWorkplace(attempt, project, options);
  const runAttempt = mode === "review" ? runReview : runCase;
  const outcome = await runAttempt(definition, attempt, workplace, { dist, settings, project });
  if (outcome || attempt.events().length === 0) workplace.remove();
  if (!outcome) throw new Error(`${name} did not finish. Once the cause is gone, the same command goes on from there.`);
  const kind =
    mode === "review" ? { faulty: Boolean(definition.fault) } : { large, kept_aside: Boolean(definition.keptAside) };
  const result = { mode, name, repeat, ...kind, ...outcome };
  attempt.write("result.json", JSON.stringify(result, null, 2));
}

const outcomeText = ({ verdict, status, passed }) => verdict ?? `${status}, hidden tests ${passed ? "pass" : "FAIL"}`;

function writeChart({ out, chart: name, rates }) {
  const timelines = Object.entries({ solo: "One agent", team: "The team" }).map(([mode, title]) => {
    const attempt = openAttempt(out, { mode, name, repeat: 1 });
    if (!attempt.result()) throw new Error(`There is no ${mode} run of ${name} to draw. Run it first.`);
    return { title, ...modelTime(attempt.events(), rates) };
  });
  writeFileSync(join(out, "timelines.svg"), drawTimelines(timelines));
}

export async function evaluate(options) {
  if (options.proof) return evaluateProof(options.dist ?? build());
  const { out, chosen, repeats } = options;
  if (options.verify) return verifyLargeCases(chosen, { ...options, dist: options.dist ?? build() });
  const queue = Array.from({ length: repeats }, (_, index) => index + 1).flatMap((repeat) =>
    chosen.map((definition) => {
      const mode = definition.solves ? "review" : options.mode;
      return [definition, openAttempt(out, { mode, name: definition.name, repeat })];
    }),
  );
  let { dist } = options;
  try {
    for (const [index, [definition, attempt]] of queue.entries()) {
      const heading = `[${index + 1}/${queue.length}] ${attempt.name} (${attempt.mode}, run ${attempt.repeat})`;
      if (options.again) attempt.forget();
      const earlier = attempt.result();
      if (!earlier) {
        console.error(heading);
        dist ??= build();
        await makeAttempt(definition, attempt, dist, options);
      }
      console.error(`${heading}: ${outcomeText(attempt.result())}${earlier ? " (an earlier result)" : ""}`);
    }
  } finally {
    const results = attemptsIn(out)
      .filter((attempt) => attempt.result())
      .map((attempt) => ({ ...attempt.result(), ...measure(attempt.events(), options.rates) }));
    console.log(`\n${report(results)}\n\nEvents, proposals and results are in ${out}`);
    if (options.json) console.log(JSON.stringify(summary(results, options.mode)));
  }
  if (options.chart) writeChart(options);
}
