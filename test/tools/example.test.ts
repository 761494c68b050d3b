import { execFile } from "node:child_process";
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { buildBundles } from "../support/build";
import { ONE_TASK, project } from "../support/project";
import { newBuildFolder } from "../support/project-folder.mjs";

test("the example script builds a request through the package's exports, and applies it", async () => {
  const crewboard = newBuildFolder();
  onTestFinished(() => rmSync(crewboard, { recursive: true }));
  cpSync(await buildBundles(), join(crewboard, "dist"), { recursive: true });
  for (const file of ["package.json", "examples/script.mjs"]) cpSync(file, join(crewboard, file));

  const { folder, env, read } = await project(ONE_TASK);
  const args = [join(crewboard, "examples/script.mjs"), "Add tags"];
  const { stdout, stderr } = await promisify(execFile)(process.execPath, args, { cwd: folder, env });
  expect(JSON.parse(stdout)).toMatchObject({ status: "ready", files: ["api/index.js"] });
  expect(stderr).toContain("Built api.");
  expect(read("api/index.js")).toBe("api\n");
});
