// A large case's files: its clone, the installed parent, and the copies of that in which runs take place.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { findPrefix, run } from "../scripts/programs.mjs";
import { commitAll, git } from "./projects.mjs";

export const CACHE = findPrefix("large-cases");
const TEST_FILE = /(^|\/)test_[^/]*$|[._](test|spec)\.\w+$/;

/** Gives a folder that `fill` has filled for this key, now or earlier. Several evaluations may do this at once. */
export async function cacheFolder(name, key, fill) {
  const digest = createHash("sha256").update(JSON.stringify(key)).digest("hex");
  const folder = join(CACHE, `${name}-${digest.slice(0, 12)}`);
  if (fs.existsSync(folder)) return folder;
  fs.mkdirSync(CACHE, { recursive: true });
  const draft = fs.realpathSync(fs.mkdtempSync(join(CACHE, "draft-")));
  try {
    await fill(draft);
    fs.renameSync(draft, folder);
  } catch (error) {
    if (!fs.existsSync(folder)) throw error;
  } finally {
    fs.rmSync(draft, { recursive: true, force: true });
  }
  return folder;
}

async function findClone(repository, clones) {
  if (!clones) return cacheFolder("clone", repository, (draft) => run("git", ["clone", "--bare", repository, draft]));
  const [owner, name] = repository.split("/").slice(-2);
  const candidates = [join(clones, `${owner}+${name}`), join(clones, name)];
  const clone = candidates.find((path) => fs.existsSync(path));
  if (!clone) throw new Error(`There is no clone of ${repository}. Put one at ${candidates.join(" or ")}.`);
  return fs.realpathSync(clone);
}

/** Writes files of a commit into the folder, and changes nothing in the clone. */
function exportFiles(gitFolder, commit, paths, folder) {
  const temp = fs.mkdtempSync(join(tmpdir(), "crewboard-index-"));
  const env = { ...process.env, GIT_DIR: gitFolder, GIT_WORK_TREE: folder, GIT_INDEX_FILE: join(temp, "index") };
  const inClone = (...args) => run("git", ["-c", "core.autocrlf=false", ...args], { cwd: folder, env, stdio: "pipe" });
  try {
    inClone("checkout", commit, "--", ...paths);
  } finally {
    fs.rmSync(temp, { recursive: true, force: true });
  }
}

/** What `crewboard init` would write for the project as it is now. */
function readRecipe(draft, dist) {
  const [folder, home] = [join(draft, "project"), join(draft, "runs")];
  run(process.execPath, [join(dist, "cli.js"), "init"], {
    cwd: folder,
    env: { ...process.env, CREWBOARD_HOME: home },
    stdio: "pipe",
  });
  const file = join(folder, ".crewboard", "config.json");
  const recipe = fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8")) : {};
  for (const path of [join(folder, ".crewboard"), home]) fs.rmSync(path, { recursive: true, force: true });
  return recipe;
}

/** A Python package with no lockfile gets the virtual environment that its developer had on that date. */
function findPythonInstall(folder, date) {
  const has = (file) => fs.existsSync(join(folder, file));
  if (!["setup.py", "pyproject.toml"].some(has) || ["uv.lock", "poetry.lock"].some(has)) return undefined;
  const install = `${join(".venv", process.platform === "win32" ? "Scripts" : "bin", "python")} -m pip install`;
  return [
    "python3 -m venv .venv",
    `${install} "pip>=26"`,
    `${install} --uploaded-prior-to ${date} -e ".[dev,test,tests]"`,
  ].join(" && ");
}

function findInstall(draft, date, dist) {
  const steps = [readRecipe(draft, dist).setup, findPythonInstall(join(draft, "project"), date)];
  return steps.filter(Boolean).join(" && ") || undefined;
}

/** The new repository has one commit, so it holds nothing of the feature. */
function installParent({ name, parent, install: given }, gitFolder, draft, dist) {
  const folder = join(draft, "project");
  fs.mkdirSync(folder);
  exportFiles(gitFolder, parent, ["."], folder);
  commitAll(folder, "--force");
  const env = Object.fromEntries(Object.entries(process.env).filter(([key]) => !/^(ANTHROPIC|OPENAI)_/.test(key)));
  const date = git(gitFolder, "show", "--no-patch", "--format=%cI", parent).trim();
  const install = given ?? findInstall(draft, date, dist);
  console.error(`Installing ${name}: ${install ?? "it needs nothing"}`);
  if (install) run(install, [], { cwd: folder, env, shell: true, stdio: ["ignore", 2, 2] });
  const { checks = [], setup } = readRecipe(draft, dist);
  // Installers write the project's path into their launchers. Git exits with 1 if there are none.
  const search = ["grep", "--no-index", "-Ilz", "--fixed-strings", folder];
  const launchers = spawnSync("git", search, { cwd: folder, encoding: "utf8" }).stdout.split("\0").filter(Boolean);
  fs.writeFileSync(join(draft, "installed.json"), JSON.stringify({ at: folder, launchers, checks, setup }));
}

const readInstalled = (installed) => JSON.parse(fs.readFileSync(join(installed, "installed.json"), "utf8"));

function copyInstalled(installed, folder) {
  fs.cpSync(join(installed, "project"), folder, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
  const { at, launchers } = readInstalled(installed);
  for (const path of launchers.map((launcher) => join(folder, launcher))) {
    fs.writeFileSync(path, fs.readFileSync(path, "utf8").split(at).join(folder));
  }
}

const listChanges = (gitFolder, { parent, commit }, filter) =>
  git(gitFolder, "diff", "--name-only", "-z", "--no-renames", `--diff-filter=${filter}`, parent, commit)
    .split("\0")
    .filter(Boolean);

export async function openLargeProject(definition, { clones, dist }) {
  const { name, repository, parent, commit, install, testFiles } = definition;
  const clone = await findClone(repository, clones);
  const gitFolder = git(clone, "rev-parse", "--path-format=absolute", "--git-common-dir").trim();
  const installed = await cacheFolder(name, [parent, install], (draft) =>
    installParent(definition, gitFolder, draft, dist),
  );
  const { checks, setup } = readInstalled(installed);
  return {
    /** Where the feature's solution can be read. */
    answers: [clone, gitFolder],
    ownChecks: checks,
    /** What installs the packages that the feature adds. A case's own install has them already. */
    ownSetup: install ? undefined : setup,
    create: (folder) => copyInstalled(installed, folder),
    addSolution(folder) {
      for (const path of listChanges(gitFolder, definition, "D")) fs.rmSync(join(folder, path));
      // Its other tests stay as they were, since no proposal will have them.
      const sources = listChanges(gitFolder, definition, "d").filter((path) => !TEST_FILE.test(path));
      exportFiles(gitFolder, commit, sources, folder);
    },
    addHiddenTests(folder) {
      // Go compiles a package's tests together, so a new test with a hidden one's name would fail them all.
      const added = git(folder, "ls-files", "-z", "--others", "--exclude-standard", "*_test.go");
      for (const path of added.split("\0").filter(Boolean)) fs.rmSync(join(folder, path));
      exportFiles(gitFolder, commit, testFiles, folder);
    },
  };
}
