// What the benchmarks share: a generated project, the built command line against the fake model, and statistics.

import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { startFakeAnthropic } from "../../test/support/fake-anthropic.mjs";
import { script } from "../../test/support/script.mjs";
import { median } from "../median.mjs";
import { root, run } from "../programs.mjs";

const SAMPLE_MS = 20;

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "crewboard-bench-")));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
export const tempDir = () => mkdtempSync(join(scratch, "t"));

let dist;
export function built() {
  if (!dist) {
    dist = join(root, ".cache", "bench", "dist");
    run(process.execPath, ["esbuild.mjs", "--outdir", dist]);
  }
  return dist;
}

/** What these modules of the repository export, as one. Scripts stay where they are, since they find the root from there. */
export async function loadTypeScript(...modules) {
  const outfile = join(root, ".cache", "bench", `${randomUUID()}.mjs`);
  const contents = modules.map((name) => `export * from "./${name}";`).join("");
  const inPlace = ({ resolveDir, path }) => ({ path: pathToFileURL(join(resolveDir, path)).href, external: true });
  await build({
    stdin: { contents, resolveDir: root },
    outfile,
    bundle: true,
    format: "esm",
    platform: "node",
    packages: "external",
    plugins: [{ name: "scripts", setup: ({ onResolve }) => onResolve({ filter: /^\..*\.mjs$/ }, inPlace) }],
  });
  return import(pathToFileURL(outfile).href).finally(() => rmSync(outfile));
}

export function git(folder, ...args) {
  const settings = ["user.name=Bench", "user.email=bench@example.com", "gc.auto=0"].flatMap((line) => ["-c", line]);
  return execFileSync("git", [...settings, ...args], { cwd: folder, env: { PATH: process.env.PATH }, stdio: "pipe" });
}

export const modulePath = (n) => `src/d${Math.floor(n / 100)}/m${n}.js`;

function moduleText(n) {
  const functions = [2, 3, 4, 5, 6, 7, 8, 9].map(
    (k) => `export function scale${n}By${k}(x) {\n  return Math.min(x * ${k}, LIMIT);\n}\n`,
  );
  return [`export const LIMIT = 10; // of module ${n}\n`, n === 20 ? "// NEEDLE\n" : "", ...functions].join("");
}

const projects = new Map();
/** A committed project of small modules. No run changes it, so one of each size serves all. */
export function createProject(files) {
  if (projects.has(files)) return projects.get(files);
  const folder = tempDir();
  for (let n = 0; n < files - 1; n++) {
    mkdirSync(dirname(join(folder, modulePath(n))), { recursive: true });
    writeFileSync(join(folder, modulePath(n)), moduleText(n));
  }
  writeFileSync(join(folder, "check.sh"), 'echo "raised: $(grep -l "LIMIT = 99" src/d0/m[012].js | wc -l)"\n');
  for (const args of ["init -q", "add -A", "commit -qm Start", "repack -adq --window=0"])
    git(folder, ...args.split(" "));
  projects.set(files, folder);
  return folder;
}

function procFile(pid, name) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch {
    return "";
  }
}

const readMib = (pid, field) =>
  Number(new RegExp(`${field}:\\s+(\\d+)`).exec(procFile(pid, "status"))?.[1] ?? 0) / 1024;
const listChildren = (pid) => procFile(pid, `task/${pid}/children`).split(" ").filter(Boolean);
const treeMib = (pid) => listChildren(pid).reduce((sum, child) => sum + treeMib(child), readMib(pid, "VmRSS"));

/** The engine with its git and ripgrep, and apart from them the sandbox with its commands. Linux only. */
function watchMemory(pid) {
  const peak = { engine: 0, sandbox: 0 };
  if (!existsSync("/proc/self/status")) return () => ({});
  const timer = setInterval(() => {
    const own = procFile(pid, "cmdline");
    // A child that has not yet become its program shows its parent's pages.
    const children = listChildren(pid).filter((child) => procFile(child, "cmdline") !== own);
    const isSandbox = (child) => procFile(child, "cmdline").includes("broker.js");
    const sum = (pids) => pids.reduce((total, child) => total + treeMib(child), 0);
    peak.engine = Math.max(
      peak.engine,
      readMib(pid, "VmHWM"),
      readMib(pid, "VmRSS") + sum(children.filter((child) => !isSandbox(child))),
    );
    peak.sandbox = Math.max(peak.sandbox, sum(children.filter(isSandbox)));
  }, SAMPLE_MS);
  return () => {
    clearInterval(timer);
    return peak;
  };
}

/** Runs the command line to its end, and throws unless it succeeds and every tool call does. */
export async function crewboard(args, { folder, home = tempDir(), parts = {} }) {
  const fake = await startFakeAnthropic(script(parts));
  const env = { PATH: process.env.PATH, HOME: home, CREWBOARD_HOME: join(home, "crewboard"), ...fake.env };
  const cli = join(built(), "cli.js");
  const started = performance.now();
  const child = spawn(process.execPath, [cli, ...args], { cwd: folder, env, stdio: ["ignore", "ignore", "pipe"] });
  const memory = watchMemory(child.pid);
  const [said, [code]] = await Promise.all([child.stderr.toArray(), once(child, "close")]);
  const figures = { started, wallMs: performance.now() - started, ...memory() };
  await fake.close();
  const failed = fake.requests.flatMap(({ results }) => results).find((result) => result.failed);
  if (code !== 0 || failed || fake.problems.length > 0)
    throw new Error(`crewboard ${args[0]} exited ${code}. ${failed?.text ?? fake.problems[0] ?? said.join("")}`);
  return { ...figures, fake };
}

export const runArgs = ["run", "Raise the limits in the first three modules and add notes.", "--yes"];

/** Measures several times, and prints each figure's median with its least and greatest value. */
export async function report(title, runs, measure) {
  const samples = [];
  for (let n = 0; n < runs; n++) samples.push(await measure());
  const show = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });
  console.log(`\n${title}`);
  for (const name of Object.keys(samples[0])) {
    const values = samples.map((sample) => sample[name]).filter(Number.isFinite);
    if (values.length > 0)
      console.log(`  ${name}: ${show(median(values))} (${show(Math.min(...values))} to ${show(Math.max(...values))})`);
  }
}
