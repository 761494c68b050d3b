import { join, resolve } from "node:path";
import { Command, InvalidArgumentError } from "commander";
import { root } from "../scripts/programs.mjs";
import { CASES, CHANGES } from "./cases.mjs";
import { readLargeCases } from "./large-definitions.mjs";
import { RATES } from "./modelled-time.mjs";

const positive = (isValid, what) => (text) => {
  if (isValid(Number(text)) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError(`Give ${what} above zero.`);
};
const whole = positive(Number.isInteger, "a whole number");
const rate = positive(Number.isFinite, "a number");
const joinNames = (list) => list.map(({ name }) => name).join(", ");

/** Each model and address has a folder of its own, so that one's results are never taken for another's. */
function defaultOut({ provider = "anthropic", model, baseUrl }) {
  const address = baseUrl ?? process.env[provider === "anthropic" ? "ANTHROPIC_BASE_URL" : "OPENAI_BASE_URL"];
  const host = URL.canParse(address) ? new URL(address).host : undefined;
  return join(
    root,
    ".cache",
    "eval",
    [provider, model, host]
      .filter(Boolean)
      .join("-")
      .replace(/[^\w.-]/g, "-"),
  );
}

function chooseAll(options, large) {
  if (options.verify) return large;
  if (options.reviews) return CHANGES;
  return options.large ? [...CASES, ...large] : CASES;
}

const NOTES = `
A small case's hidden tests run what the model wrote outside the sandbox, with no variable but PATH.
A large case is a file of the --cases folder. It is cloned and installed once, outside the sandbox, and its hidden
tests run in the sandbox.`;

export async function readOptions() {
  const command = new Command("npm run eval --")
    .description("Builds each case and tries its hidden tests. Run it again to go on where it stopped.")
    .argument("[names...]", `cases (${joinNames(CASES)}) or changes for the reviewer (${joinNames(CHANGES)})`)
    .option("--solo", "the baseline: no planner, and one worker")
    .option("--large", "add the large cases, which are features of public projects")
    .option("--cases <folder>", "the large cases' files (default: eval/large)")
    .option("--clones <folder>", "their repositories, each as OWNER+NAME or NAME (default: clone them)")
    .option("--verify", "show that their hidden tests fail on the parent and pass on the commit; it asks no model")
    .option("--reviews", "run the reviewer's set in place of the cases")
    .option("--proof", "run the proof's set in place of the cases; it asks no model")
    .option("--repeats <n>", "runs of each", whole, 1)
    .option("--budget <usd>", "the cap on all runs in the results folder", positive(Number.isFinite, "an amount"), 30)
    .option("--max-tokens <n>", "the same cap in tokens, for a model with no known price", whole)
    .option("--provider <name>", "as for `crewboard run`")
    .option("--model <id>", "as for `crewboard run`")
    .option("--base-url <url>", "as for `crewboard run`")
    .option(
      "--out <folder>",
      "the results folder, all of which is reported (default: one for each model in .cache/eval)",
    )
    .option("--dist <folder>", "a build of Crewboard to evaluate (default: a new build of this checkout)")
    .option("--call-seconds <n>", "modelled time: what every call takes", rate, RATES.callSeconds)
    .option("--input-rate <n>", "modelled time: uncached tokens read in a second", rate, RATES.inputPerSecond)
    .option("--output-rate <n>", "modelled time: tokens written in a second", rate, RATES.outputPerSecond)
    .option("--command-speed <n>", "modelled time: how many times faster commands run", rate, RATES.commandSpeed)
    .option("--chart <case>", "draw that case's two timelines as timelines.svg in the results folder")
    .option("--again", "forget the earlier results of what is run")
    .option("--report", "run nothing, and only report")
    .option("--json", "end with the figures as one line of JSON")
    .addHelpText("after", NOTES)
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
    .parse();

  const options = command.opts();
  const absolute = (path) => path && resolve(process.env.INIT_CWD ?? ".", path);
  const cases = absolute(options.cases) ?? join(root, "eval", "large");
  const large = await readLargeCases(cases);
  if ((options.large || options.verify) && large.length === 0) command.error(`There are no large cases in ${cases}.`);
  const known = options.verify ? large : [...CASES, ...large, ...CHANGES];
  const named = command.args.map(
    (name) =>
      known.find((definition) => definition.name === name) ??
      command.error(`There is no case or change "${name}". Choose from ${joinNames(known)}.`),
  );
  const chosen = named.length > 0 ? named : chooseAll(options, large);
  return {
    ...options,
    out: absolute(options.out) ?? defaultOut(options),
    dist: absolute(options.dist),
    cases,
    rates: {
      callSeconds: options.callSeconds,
      inputPerSecond: options.inputRate,
      outputPerSecond: options.outputRate,
      commandSpeed: options.commandSpeed,
    },
    clones: absolute(options.clones),
    chosen: options.report ? [] : chosen,
    mode: options.solo ? "solo" : "team",
  };
}
