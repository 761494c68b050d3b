// `npm test`: installs what is missing, then runs every check. One that fails does not stop the others.
import { main } from "./main.mjs";
import { installPackages } from "./npm-packages.mjs";
import { run } from "./programs.mjs";
import { installPrograms, TO_TEST } from "./system-programs.mjs";

const STATIC = ["lint", "typecheck", "lint:unused", "build"];
/** The sandbox's own tests are written for Linux, and native Windows has no sandbox for a run's commands. */
const STEPS = {
  linux: [...STATIC, "test:unit", "test:editor"],
  darwin: [...STATIC, "test:unit --exclude test/sandbox/**", "test:editor"],
  win32: [...STATIC, "test:unit test/run/ test/text/ test/models/ test/manifest test/package/installed"],
}[process.platform];

function attempt(step) {
  console.log(`\n> npm run ${step}`);
  const [script, ...args] = step.split(" ");
  const start = performance.now();
  let outcome = "passed";
  try {
    run("npm", ["run", "--silent", script, "--", ...args]);
  } catch {
    outcome = "FAILED";
    process.exitCode = 1;
  }
  return `${outcome} ${((performance.now() - start) / 1000).toFixed(0).padStart(4)} s  ${step}`;
}

await main(() => {
  installPackages();
  installPrograms(TO_TEST);
  console.log(`\n${STEPS.map(attempt).join("\n")}`);
});
