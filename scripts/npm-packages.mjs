import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { findPrefix, findProgram, root, run } from "./programs.mjs";

/** The packages that an npm lockfile lists, by path. */
export function readLock(path) {
  return existsSync(path) ? JSON.parse(readFileSync(path, "utf8")).packages : {};
}

/** Installs what the folder's lockfile lists, unless exactly that is there. */
export function installPackages(folder = root) {
  const installed = readLock(join(folder, "node_modules", ".package-lock.json"));
  const current = Object.entries(readLock(join(folder, "package-lock.json"))).every(
    ([path, { version, optional }]) =>
      path === "" || (installed[path] ? installed[path].version === version : optional),
  );
  if (current) return;
  if (folder === root) console.error("Installing npm packages");
  // A script that `npm install --global` runs inherits that flag and its prefix.
  const here = ["--global=false", "--prefix", folder];
  const flags = [
    "--include=dev",
    "--prefer-offline",
    "--ignore-scripts",
    "--no-audit",
    "--no-fund",
    "--loglevel=error",
  ];
  run("npm", ["ci", ...here, ...flags], { cwd: folder, stdio: ["ignore", "ignore", "inherit"] });
}

/** A program from the npm package `spec`, installed on first use, so that its many packages stay out of the lockfile. */
export function fromNpm(spec, program) {
  const prefix = findPrefix(spec);
  const find = () => findProgram(program, [join(prefix, "node_modules", ".bin")]);
  const flags = ["--global=false", "--prefix", prefix, "--ignore-scripts", "--no-audit", "--no-fund"];
  if (!find()) run("npm", ["install", ...flags, spec], { stdio: "pipe" });
  return find();
}
