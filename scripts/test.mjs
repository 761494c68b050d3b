// `npm test`: installs what is missing, then runs every check. One that fails does not stop the others.
import { main } from "./main.mjs";
import { installPackages } from "./npm-packages.mjs";
import { run } from "./programs.mjs";
import { installPrograms, TO_TEST } from "./system-programs.mjs";

const STEPS = ["lint", "typecheck", "lint:unused", "build", "test:unit", "test:editor"];

function attempt(step) {
  console.log(`\n> npm run ${step}`);
  const start = performance.now();
  let outcome = "passed";
  try {
    run("npm", ["run", "--silent", step]);
  } catch {
    outcome = "FAILED";
    process.exitCode = 1;
  }
  return `${outcome}  ${step.padEnd(12)} ${((performance.now() - start) / 1000).toFixed(0).padStart(4)} s`;
}

await main(() => {
  installPackages();
  installPrograms(TO_TEST);
  console.log(`\n${STEPS.map(attempt).join("\n")}`);
});
