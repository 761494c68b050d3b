// A throwaway project with a home of its own, and the built command line at work in it.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";

const REPOSITORY = fileURLToPath(new URL("../..", import.meta.url));

/** Inside the repository, since the command line finds ripgrep among its packages. */
export function newBuildFolder() {
  fs.mkdirSync(join(REPOSITORY, ".cache"), { recursive: true });
  return fs.mkdtempSync(join(REPOSITORY, ".cache", "cli-"));
}

export function buildCommandLine(dist) {
  execFileSync(process.execPath, ["esbuild.mjs", "--outdir", dist, "--only", "cli", "--only", "broker"], {
    cwd: REPOSITORY,
  });
}

/** The processes whose command line holds `text`. */
export function processesWith(text) {
  const lines = execFileSync("ps", ["-axww", "-o", "pid=,command="], { encoding: "utf8" }).split("\n");
  return lines.filter((line) => line.includes(text));
}

export const jsonLines = (text) => text.split("\n").slice(0, -1).map(JSON.parse);

const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;

/** `variables` point at a fake model. Of this process's own, only PATH is passed on. */
export function projectFolder(dist, files, variables) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "crewboard-test-")));
  const folder = join(root, "shop");
  const home = join(root, "state");
  const env = { PATH: process.env.PATH, HOME: root, CREWBOARD_HOME: home, ...variables };
  const children = new Set();

  function put(path, content) {
    fs.mkdirSync(dirname(join(folder, path)), { recursive: true });
    fs.writeFileSync(join(folder, path), content);
  }
  const filesIn = (dir) =>
    fs
      .readdirSync(dir, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name));

  /** With `terminal`, it runs in a pseudo-terminal, and all that it prints is in `stdout`. */
  function start(args, { terminal = false, env: more } = {}) {
    const argv = [process.execPath, join(dist, "cli.js"), ...args];
    const inTerminal =
      process.platform === "darwin"
        ? ["script", "-q", "/dev/null", ...argv]
        : ["script", "-qefc", `exec ${argv.map(quote).join(" ")}`, "/dev/null"];
    const [program, ...rest] = terminal ? inTerminal : argv;
    const child = spawn(program, rest, { cwd: folder, env: { ...env, ...more } });
    const printed = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"])
      child[name].setEncoding("utf8").on("data", (text) => {
        printed[name] += text;
      });
    child.stdin.on("error", () => {});
    children.add(child);
    const ended = once(child, "close").then(([code]) => {
      children.delete(child);
      return { code, ...printed };
    });
    return { child, printed, ended };
  }

  fs.mkdirSync(folder);
  for (const [path, content] of Object.entries(files)) put(path, content);
  return {
    root,
    folder,
    home,
    env,
    put,
    start,
    read: (path) => fs.readFileSync(join(folder, path), "utf8"),
    /** Every file of the project, by path. */
    files: () =>
      Object.fromEntries(filesIn(folder).map((file) => [relative(folder, file), fs.readFileSync(file, "utf8")])),
    /** The files of Crewboard's own whose path matches, in order. */
    kept: (pattern) =>
      (fs.existsSync(home) ? filesIn(home) : []).filter((file) => pattern.test(relative(home, file))).sort(),
    cli(args, { input = "", ...options } = {}) {
      const { child, ended } = start(args, options);
      child.stdin.end(input);
      return ended;
    },
    async remove() {
      await Promise.all([...children].map((child) => child.kill("SIGKILL") && once(child, "exit")));
      fs.rmSync(root, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
