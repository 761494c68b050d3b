import { join, resolve } from "node:path";
import { Command, InvalidArgumentError } from "commander";
import { root } from "../scripts/programs.mjs";
import { CASES, CHANGES } from "./cases.mjs";

const positive = (isValid, what) => (text) => {
  if (isValid(Number(text)) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError(`Give ${what} above zero.`);
};
const whole = positive(Number.isInteger, "a whole number");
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

export function readOptions() {
  const command = new Command("npm run eval --")
    .description("Builds each case and tries its hidden tests. Run it again to go on where it stopped.")
    .argument("[names...]", `cases (${joinNames(CASES)}) or changes for the reviewer (${joinNames(CHANGES)})`)
    .option("--solo", "the baseline: no planner, and one worker")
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
    .option("--again", "forget the earlier results of what is run")
    .option("--report", "run nothing, and only report")
    .option("--json", "end with the figures as one line of JSON")
    .addHelpText("after", "\nThe hidden tests run what the model wrote outside the sandbox, with no variable but PATH.")
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
    .parse();

  const options = command.opts();
  const named = command.args.map(
    (name) =>
      [...CASES, ...CHANGES].find((known) => known.name === name) ??
      command.error(`There is no case or change "${name}". --help lists them.`),
  );
  const chosen = named.length > 0 ? named : options.reviews ? CHANGES : CASES;
  const absolute = (path) => resolve(process.env.INIT_CWD ?? ".", path);
  const out = options.out ? absolute(options.out) : defaultOut(options);
  const dist = options.dist && absolute(options.dist);
  return { ...options, out, dist, chosen: options.report ? [] : chosen, mode: options.solo ? "solo" : "team" };
}
