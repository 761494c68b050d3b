import { cpSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { CASES, CHANGES } from "../../eval/cases.mjs";
import { hiddenTests } from "../../eval/hidden-tests.mjs";
import { applyPatches, createProject } from "../../eval/projects.mjs";
import { launchChromium } from "../../scripts/chromium.mjs";
import { run } from "../../scripts/programs.mjs";

const work = mkdtempSync(join(tmpdir(), "crewboard-cases-"));
const browser = await launchChromium();
afterAll(async () => {
  await browser.close();
  rmSync(work, { recursive: true, force: true });
});

function patched({ project, patches }) {
  const original = join(work, project.folder ?? "empty");
  if (!existsSync(original)) createProject(project, original);
  const folder = mkdtempSync(join(work, "patched-"));
  cpSync(original, folder, { recursive: true });
  applyPatches(folder, patches);
  return { folder, original, browser };
}

async function firstFailure(definition, places) {
  for await (const result of hiddenTests(definition, places)) if (!result.passed) return result;
  return undefined;
}

test.for(CASES)("the hidden tests of $name fail before the change and pass with its solution", async (definition) => {
  const places = patched(definition);
  expect(await firstFailure(definition, { ...places, folder: places.original })).toBeDefined();
  expect(await firstFailure(definition, places)).toBeUndefined();
});

test.for(CHANGES)("$name passes the project's own tests, and a planted fault is real", async (change) => {
  const places = patched(change);
  expect(run(process.execPath, ["--test"], { cwd: places.folder, stdio: "pipe" })).toMatch(/pass [1-9]/);
  if (change.fault) expect(await firstFailure(change, places)).toBeDefined();
});
