// Finds and runs programs. It imports no package, since it also serves before `npm ci`.
import { spawn, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));
const onWindows = process.platform === "win32";

/** Where a program that only the tests need is installed. */
export const findPrefix = (name) => join(homedir(), ".cache", "crewboard-dev", name);

export function findProgram(name, folders = process.env.PATH.split(delimiter)) {
  const names = onWindows ? [`${name}.exe`, `${name}.cmd`] : [name];
  return folders.flatMap((folder) => names.map((file) => join(folder, file))).find((path) => existsSync(path));
}

/** Windows starts a batch file, such as npm or code, only through its shell. */
function spawnArguments(program, args, options) {
  const isBatchFile = onWindows && (findProgram(program) ?? program).endsWith(".cmd");
  if (!isBatchFile) return [program, args, options];
  const line = [program, ...args].map((word) => `"${word}"`).join(" ");
  return [line, [], { ...options, shell: true }];
}

/** Starts a program, and gives the child process, whose output the caller must read. */
export function start(program, args) {
  return spawn(...spawnArguments(program, args, { cwd: root, stdio: ["ignore", "pipe", "pipe"] }));
}

/** Runs a program to its end, with its output shown, and throws if it fails. */
export function run(program, args, options = {}) {
  const result = spawnSync(
    ...spawnArguments(program, args, { cwd: root, stdio: "inherit", encoding: "utf8", ...options }),
  );
  if (result.status === 0) return result.stdout;
  const cause = result.error?.message ?? `exit code ${result.status ?? result.signal}`;
  throw new Error(`\`${[program, ...args].join(" ")}\` failed: ${cause}\n${result.stderr ?? ""}`.trim());
}

/** A program from the conda-forge package `spec`, installed on first use. Undefined without micromamba. */
export function fromCondaForge(spec, program) {
  const prefix = findPrefix(spec.split("=")[0]);
  const find = () => findProgram(program, [join(prefix, "bin")]);
  if (!find() && findProgram("micromamba") && !onWindows) {
    console.error(`Installing ${spec} from conda-forge into ${prefix}`);
    run("micromamba", ["create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge", spec]);
  }
  return find();
}

export function findChromium() {
  // Ubuntu's own Chromium is a snap, which cannot see the tests' temporary folders.
  const onPath = ["google-chrome", "chromium", "chromium-browser"].map((name) => findProgram(name));
  const installed = [
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe",
  ];
  return [...onPath, ...installed].find((path) => path && existsSync(path));
}
