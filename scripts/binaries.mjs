import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { readLock } from "./npm-packages.mjs";
import { root, run } from "./programs.mjs";

export const thisPlatform = `${process.platform}-${process.arch}`;

/** Leaves in a build only the programs that run on `target`, such as `darwin-arm64`. */
export function fitBinaries(dist, target) {
  if (target === thisPlatform) return;
  rmSync(join(dist, "bin"), { recursive: true });
  cpSync(join(fetchLocked(`@vscode/ripgrep-${target}`), "bin"), join(dist, "bin"), { recursive: true });
}

/** Gives the folder of a package that the lockfile lists but that npm leaves out on this platform. */
function fetchLocked(name) {
  const path = `node_modules/${name}`;
  const { version, integrity } = readLock(join(root, "package-lock.json"))[path];
  const prefix = join(root, ".cache", name);
  const flags = ["--force", "--ignore-scripts", "--no-audit", "--prefix", prefix];
  run("npm", ["install", ...flags, `${name}@${version}`], { stdio: "pipe" });
  if (readLock(join(prefix, "package-lock.json"))[path].integrity !== integrity) {
    throw new Error(`The registry's ${name} ${version} is not the one in package-lock.json.`);
  }
  return join(prefix, path);
}
