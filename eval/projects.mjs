import { cpSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { installPackages } from "../scripts/npm-packages.mjs";
import { root, run } from "../scripts/programs.mjs";

// `server` is the file that starts the app, and `dataVariable` tells it where to keep its data.
export const NOTES = { folder: "examples/notes", server: "server/main.js", dataVariable: "NOTES_DB", emptyData: true };
export const SHOP = { folder: "eval/projects/shop", server: "src/main.js", dataVariable: "SHOP_DB" };

/** Makes `folder` a git repository that holds the project, installed. With no project it stays empty. */
export function createProject(project, folder) {
  mkdirSync(folder, { recursive: true });
  if (!project.folder) return;
  cpSync(join(root, project.folder), folder, { recursive: true });
  installPackages(folder);
  commitAll(folder);
}

/** Makes `folder` a git repository with one commit. `addFlags` are for `git add`. */
export function commitAll(folder, ...addFlags) {
  const identity = ["-c", "user.name=Crewboard", "-c", "user.email=eval@example.com", "-c", "commit.gpgsign=false"];
  git(folder, "init");
  git(folder, "add", "--all", ...addFlags);
  git(folder, ...identity, "commit", "--quiet", "--no-verify", "--message", "Start");
}

export function applyPatches(folder, patches) {
  for (const patch of patches) git(folder, "apply", patch);
}

/** The tool calls that write what is uncommitted in this repository. */
export function listWriteCalls(folder) {
  const paths = git(folder, "ls-files", "--modified", "--others", "--exclude-standard").trim().split("\n");
  return paths.map((path) => ({
    name: "write_file",
    input: { path, content: readFileSync(join(folder, path), "utf8") },
  }));
}

export const git = (folder, ...args) =>
  run("git", ["-c", "core.autocrlf=false", ...args], { cwd: folder, stdio: "pipe" });
