import { rmSync } from "node:fs";
import { newBuildFolder } from "./project-folder.mjs";

/** Gives all test files one folder for the command line. The first that needs it builds it. */
export default function setup({ provide }) {
  const dist = newBuildFolder();
  provide("dist", dist);
  return () => rmSync(dist, { recursive: true, force: true });
}
