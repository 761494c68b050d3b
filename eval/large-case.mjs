// A large case's hidden tests are those that pass on its commit.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cacheFolder, openLargeProject } from "./large-project.mjs";
import { runSandboxedCheck } from "./sandboxed-check.mjs";
import { createWorkplace } from "./workplace.mjs";

/** A command whose tests cannot be told apart counts as one test. */
function listPassed({ command, outcome, tests }) {
  if (!tests) return outcome === "passed" ? [command] : [];
  return [...new Set(tests.passed)].filter((name) => !tests.failed.includes(name));
}

/** Throws unless the check passes on the parent, and the hidden tests fail there and pass on the commit. */
async function verify({ name, check, test }, project, options) {
  console.error(`Verifying ${name}`);
  const workplace = createWorkplace(project, options);
  async function expectOutcome(command, shouldPass, where) {
    const result = await runSandboxedCheck({ command }, workplace, options.dist);
    if ((result.outcome === "passed") === shouldPass) return result;
    throw new Error(`${name}: \`${command}\` must ${shouldPass ? "pass" : "fail"} on the ${where}.\n${result.output}`);
  }
  try {
    const checked = await expectOutcome(check, true, "parent");
    project.addHiddenTests(workplace.folder);
    const before = await expectOutcome(test, false, "parent");
    project.addSolution(workplace.folder);
    const after = await expectOutcome(test, true, "commit");
    const names = listPassed(after);
    if (names.length === 0) throw new Error(`${name}: \`${test}\` skips every test on the commit.\n${after.output}`);
    const passedBefore = listPassed(before).filter((passed) => names.includes(passed));
    return { names, passedBefore, checkMs: checked.ms, testMs: after.ms };
  } finally {
    workplace.remove();
  }
}

/** Installs and verifies the case if that has not been done, so that no model is paid for a case that cannot work. */
export async function openLargeCase(definition, options) {
  const { name, parent, commit, install, check, testFiles, test } = definition;
  const project = await openLargeProject(definition, options.clones);
  const folder = await cacheFolder(`${name}-tests`, [parent, commit, install, check, testFiles, test], async (draft) =>
    writeFileSync(join(draft, "tests.json"), JSON.stringify(await verify(definition, project, options))),
  );
  const { names, passedBefore } = JSON.parse(readFileSync(join(folder, "tests.json"), "utf8"));
  return {
    ...project,
    checks: [check],
    async tryHiddenTests(workplace, attempt) {
      project.addHiddenTests(workplace.folder);
      // If the proposal needed its setup, as for a new dependency, so do the hidden tests.
      const lastChecks = attempt.events().findLast(({ type }) => type === "checks_ran");
      const setup = lastChecks?.setup_ms === undefined ? undefined : lastChecks.setup;
      const result = await runSandboxedCheck({ command: test, setup }, workplace, options.dist);
      attempt.write("hidden-tests.log", result.output);
      const passed = listPassed(result);
      return names.map((id) => ({ name: id, passed: passed.includes(id), passed_before: passedBefore.includes(id) }));
    },
  };
}

export async function verifyLargeCases(definitions, options) {
  const seconds = (ms) => `${(ms / 1000).toFixed(0)} s`;
  for (const definition of definitions) {
    const project = await openLargeProject(definition, options.clones);
    const { names, passedBefore, checkMs, testMs } = await verify(definition, project, options);
    console.log(
      `${definition.name}: the check passes on the parent in ${seconds(checkMs)}. Of ${names.length} hidden tests, ` +
        `${passedBefore.length} pass on the parent, and all pass on the commit in ${seconds(testMs)}.`,
    );
  }
}
