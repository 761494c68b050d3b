import { rmSync } from "node:fs";
import { newBuildFolder } from "./project-folder.mjs";

/** Gives all test files one folder to build in, away from the checkout's own dist/. */
export default function setup(project) {
  const folder = newBuildFolder();
  const remove = () => rmSync(folder, { recursive: true, force: true });
  project.provide("buildFolder", folder);
  // In watch mode the source has changed, so the next run builds again.
  project.onTestsRerun(remove);
  return remove;
}
