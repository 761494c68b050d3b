import { join } from "node:path";
import { launchChromium } from "../scripts/chromium.mjs";
import { installPackages } from "../scripts/npm-packages.mjs";
import { hiddenTests } from "./hidden-tests.mjs";
import { createProject } from "./projects.mjs";

export function openSmallCase(definition) {
  return {
    create: (folder) => createProject(definition.project, folder),
    checks: [],
    tryHiddenTests: ({ work, folder }) => tryHiddenTests(definition, folder, join(work, "original")),
  };
}

async function tryHiddenTests(definition, folder, original) {
  createProject(definition.project, original);
  try {
    installPackages(folder);
  } catch (error) {
    return [{ name: "installs", passed: false, error: error.message }];
  }
  const browser = await launchChromium();
  const results = [];
  for await (const result of hiddenTests(definition, { folder, original, browser })) results.push(result);
  await browser.close();
  return results;
}
