// `npm test`: installs what is missing, then runs every check. One that fails does not stop the others.
import { once } from "node:events";
import { getPriority, setPriority } from "node:os";
import { createInterface } from "node:readline";
import { main } from "./main.mjs";
import { installPackages } from "./npm-packages.mjs";
import { start } from "./programs.mjs";
import { installLanguageServers, installPrograms, TO_TEST } from "./system-programs.mjs";

const STATIC = ["lint", "typecheck", "lint:unused", "build"];
/**
 * The lists of a platform run side by side, since the editor's tests often wait and leave the cores to the others.
 * The sandbox's own tests are written for Linux, and native Windows has no sandbox for a run's commands.
 */
const STEP_LISTS = {
  linux: [[...STATIC, "test:unit"], ["test:editor"]],
  darwin: [[...STATIC, "test:unit --exclude test/sandbox/**"], ["test:editor"]],
  win32: [STATIC, ["test:unit test/run/ test/text/ test/models/ test/manifest test/package/installed"]],
}[process.platform];

/** The editor's tests cannot catch up later, since they run one at a time, so every other step gives way to them. */
const LOWER_PRIORITY = 5;

const secondsSince = (time) => `${((performance.now() - time) / 1000).toFixed(0).padStart(4)} s`;

/** Prints the step's output under its name, and gives its line of the summary. */
async function runStep(step) {
  const [script, ...args] = step.split(" ");
  const startedAt = performance.now();
  const child = start("npm", ["run", "--silent", script, "--", ...args]);
  if (script !== "test:editor") setPriority(child.pid, Math.max(getPriority(), LOWER_PRIORITY));
  for (const input of [child.stdout, child.stderr]) {
    createInterface({ input }).on("line", (line) => console.log(`[${script}] ${line}`));
  }
  const [code] = await once(child, "close");
  if (code !== 0) process.exitCode = 1;
  return `${code === 0 ? "passed" : "FAILED"} ${secondsSince(startedAt)}  ${step}`;
}

async function runInOrder(steps) {
  const summary = [];
  for (const step of steps) summary.push(await runStep(step));
  return summary;
}

await main(async () => {
  installPackages();
  installPrograms(TO_TEST);
  if (process.platform === "linux") installLanguageServers();
  const startedAt = performance.now();
  const summaries = await Promise.all(STEP_LISTS.map(runInOrder));
  console.log(`\n${summaries.flat().join("\n")}\nin all ${secondsSince(startedAt)}`);
});
