// `npm test`: installs what is missing, then runs every check. One that fails does not stop the others.
import { once } from "node:events";
import { rmSync } from "node:fs";
import { getPriority, setPriority } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { main } from "./main.mjs";
import { installPackages } from "./npm-packages.mjs";
import { root, start } from "./programs.mjs";
import { installLanguageServers, installPrograms, TO_TEST } from "./system-programs.mjs";
import { findTemporal } from "./temporal.mjs";
import { readTestFiles } from "./test-report.mjs";

const STATIC = ["lint", "typecheck", "lint:unused", "build"];
const EDITOR = "test:editor";
/**
 * The lists run side by side, since the editor's tests often wait and leave the cores to the others.
 * Native Windows has no sandbox for a run's commands.
 */
const STEP_LISTS =
  process.platform === "win32"
    ? [STATIC, ["test:unit test/run/ test/text/ test/models/ test/manifest test/package/installed"]]
    : [[...STATIC, "test:unit"], [EDITOR]];

/** The editor's tests cannot catch up later, since they run one at a time, so every other step gives way to them. */
const LOWER_PRIORITY = 5;
const SLOWEST_SHOWN = 8;

const formatSeconds = (ms) => `${(ms / 1000).toFixed(0).padStart(4)} s`;

/** Prints the step's output under its name. */
async function runStep(step) {
  const [script, ...args] = step.split(" ");
  const report = join(root, ".cache", `${script.replace(":", "-")}.json`);
  rmSync(report, { force: true });
  if (script.startsWith("test:")) args.push("--reporter=default", "--reporter=json", `--outputFile=${report}`);
  const startedAt = performance.now();
  const child = start("npm", ["run", "--silent", script, "--", ...args]);
  if (script !== EDITOR) setPriority(child.pid, Math.max(getPriority(), LOWER_PRIORITY));
  for (const input of [child.stdout, child.stderr]) {
    createInterface({ input }).on("line", (line) => console.log(`[${script}] ${line}`));
  }
  const [code] = await once(child, "close");
  return {
    step,
    verdict: code === 0 ? "passed" : "FAILED",
    ms: performance.now() - startedAt,
    files: readTestFiles(report),
  };
}

async function runInOrder(steps) {
  const results = [];
  for (const step of steps) results.push(await runStep(step));
  return results;
}

/** A starved editor drops clicks and keys. So its failed files get one more try, with the machine to themselves. */
async function retryInEditor(result) {
  const failed = result.files.filter(({ failure }) => failure).map(({ path }) => path);
  if (result.step !== EDITOR || failed.length === 0) return [result];
  const again = await runStep([EDITOR, ...failed].join(" "));
  return [{ ...result, verdict: again.verdict === "passed" ? "FLAKY " : "FAILED" }, again];
}

function printSummary(results, ms) {
  const files = results.flatMap(({ files }) => files);
  console.log("\nThe slowest files:");
  for (const { path, ms } of files.toSorted((a, b) => b.ms - a.ms).slice(0, SLOWEST_SHOWN))
    console.log(`       ${formatSeconds(ms)}  ${path}`);
  for (const { path, failure } of files) if (failure) console.log(`\nFailed in ${path}: ${failure}`);
  console.log();
  for (const { verdict, ms, step } of results) console.log(`${verdict} ${formatSeconds(ms)}  ${step}`);
  console.log(`in all ${formatSeconds(ms)}`);
}

await main(async () => {
  installPackages();
  installPrograms(TO_TEST);
  if (process.platform !== "win32") installLanguageServers();
  if (process.platform === "linux") findTemporal();
  const startedAt = performance.now();
  const firstTries = await Promise.all(STEP_LISTS.map(runInOrder));
  const results = (await Promise.all(firstTries.flat().map(retryInEditor))).flat();
  printSummary(results, performance.now() - startedAt);
  if (results.some(({ verdict }) => verdict === "FAILED")) process.exitCode = 1;
});
