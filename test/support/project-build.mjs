import { rmSync } from "node:fs";
import { newBuildFolder } from "./project-folder.mjs";

/** Gives all test files one folder for the command line. The first that needs it builds it. */
export default function setup(project) {
  const dist = newBuildFolder();
  const remove = () => rmSync(dist, { recursive: true, force: true });
  project.provide("dist", dist);
  // In watch mode the source has changed, so the next run builds again.
  project.onTestsRerun(remove);
  return remove;
}
