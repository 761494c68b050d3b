import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";

declare module "vitest" {
  interface ProvidedContext {
    buildFolder: string;
  }
}

/** Gives all test files one folder to build in, away from the checkout's own dist/. */
export default function setup(project: TestProject) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "crewboard-build-")));
  project.provide("buildFolder", folder);
  return () => rmSync(folder, { recursive: true, force: true });
}
