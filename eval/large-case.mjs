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

/** Runs every one of them, and fails if any does. */
function findTestCommand({ name, test }, { ownChecks }) {
  if (test) return test;
  const commands = ownChecks.filter((command) => /test/.test(command));
  if (commands.length === 0) throw new Error(`${name}: Crewboard finds no test command. Give the case a \`test\`.`);
  return `failed=0; ${commands.map((command) => `(${command}) || failed=1`).join("; ")}; exit $failed`;
}

/** Throws unless some hidden test fails on the parent and passes on the commit. */
async function verify(definition, project, options) {
  const { name, unfairTests } = definition;
  console.error(`Verifying ${name}`);
  const workplace = createWorkplace(project, options);
  const command = findTestCommand(definition, project);
  try {
    project.addHiddenTests(workplace.folder);
    const before = await runSandboxedCheck({ command }, workplace, options.dist);
    project.addSolution(workplace.folder);
    const after = await runSandboxedCheck({ command, setup: project.ownSetup }, workplace, options.dist);
    const names = listPassed(after).filter((passed) => !unfairTests.some((part) => passed.includes(part)));
    const passedBefore = listPassed(before).filter((passed) => names.includes(passed));
    if (names.length > passedBefore.length) return { names, passedBefore, testMs: after.ms };
    throw new Error(
      `${name}: no test of \`${command}\` fails on the parent and passes on the commit.\n${after.output}`,
    );
  } finally {
    workplace.remove();
  }
}

/** Installs and verifies the case if that has not been done, so that no model is paid for a case that cannot work. */
export async function openLargeCase(definition, options) {
  const { name, parent, commit, install, check, testFiles, unfairTests, test } = definition;
  const project = await openLargeProject(definition, options);
  const folder = await cacheFolder(
    `${name}-tests`,
    [parent, commit, install, testFiles, unfairTests, test],
    async (draft) =>
      writeFileSync(join(draft, "tests.json"), JSON.stringify(await verify(definition, project, options))),
  );
  const { names, passedBefore } = JSON.parse(readFileSync(join(folder, "tests.json"), "utf8"));
  return {
    ...project,
    checks: check ? [check] : [],
    async tryHiddenTests(workplace, attempt) {
      project.addHiddenTests(workplace.folder);
      // If the proposal needed its setup, as for a new dependency, so do the hidden tests.
      const lastChecks = attempt.events().findLast(({ type }) => type === "checks_ran");
      const setup = lastChecks?.setup_ms === undefined ? undefined : lastChecks.setup;
      const result = await runSandboxedCheck(
        { command: findTestCommand(definition, project), setup },
        workplace,
        options.dist,
      );
      attempt.write("hidden-tests.log", result.output);
      const passed = listPassed(result);
      return names.map((id) => ({ name: id, passed: passed.includes(id), passed_before: passedBefore.includes(id) }));
    },
  };
}

export async function verifyLargeCases(definitions, options) {
  const seconds = (ms) => `${(ms / 1000).toFixed(0)} s`;
  for (const definition of definitions) {
    const project = await openLargeProject(definition, options);
    const { names, passedBefore, testMs } = await verify(definition, project, options);
    console.log(
      `${definition.name}: of ${names.length} hidden tests, ` +
        `${passedBefore.length} pass on the parent, and all pass on the commit in ${seconds(testMs)}.`,
    );
  }
}
