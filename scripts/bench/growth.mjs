// Ten times the usual job in each direction. Time and memory should grow no faster than the job.
import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { all, edit, finish, plan, task, write } from "../../test/support/script.mjs";
import { createProject, crewboard, modulePath, report, runArgs, tempDir } from "./harness.mjs";

const range = (count) => Array.from({ length: count }, (_, n) => n);
const soloScript = (steps) => ({ planner: [plan([task("solo", "backend", ["**"])])], solo: [...steps, finish()] });
const oneEdit = soloScript([edit(modulePath(0), "LIMIT = 10;", "LIMIT = 99;")]);
const runWith = (parts, place) =>
  crewboard([...runArgs, "--max-steps", "9999", "--budget", "9999"], { folder: createProject(30), parts, ...place });

function copyOfProject(files) {
  const folder = tempDir();
  cpSync(createProject(files), folder, { recursive: true });
  return folder;
}

async function afterRun(parts, command, place = { folder: copyOfProject(30), home: tempDir() }) {
  await runWith(parts, place);
  return crewboard([command], place);
}

async function applyHunks(hunks) {
  const place = { folder: copyOfProject(30), home: tempDir() };
  const text = (word) =>
    range(hunks * 10)
      .map((n) => `const line${n} = "${n % 10 ? "kept" : word}";\n`)
      .join("");
  await afterRun(soloScript([write("long.js", text("old"))]), "apply", place);
  return afterRun(soloScript([write("long.js", text("new"))]), "apply", place);
}

async function withStoredRuns(count) {
  const place = { folder: createProject(30), home: tempDir() };
  await runWith(oneEdit, place);
  const store = join(place.home, "crewboard");
  const runs = join(store, readdirSync(store)[0], "runs");
  const [first] = readdirSync(runs);
  for (const n of range(count - 1)) cpSync(join(runs, first), join(runs, `20200101-000000-${n}`), { recursive: true });
  return place;
}

const writes = (count) => range(count).map((n) => write(`notes/${n}.md`, `Note ${n}.\n`));
const JOBS = [
  ["files: a run", 500, (count) => runWith(oneEdit, { folder: createProject(count) })],
  ["steps: a run", 30, (count) => runWith(soloScript(writes(count)))],
  ["journal events: `show`", 1_500, (count) => afterRun(soloScript([all(...writes(count / 3))]), "show")],
  ["changed files: `apply`", 100, (count) => afterRun(soloScript([all(...writes(count))]), "apply")],
  ["hunks in one file: `apply`", 100, applyHunks],
  ["stored runs: `runs`", 50, async (count) => crewboard(["runs"], await withStoredRuns(count))],
  ["stored runs: a run", 50, async (count) => runWith(oneEdit, await withStoredRuns(count))],
];

export async function growth(runs) {
  for (const [name, usual, measure] of JOBS) {
    await report(`${usual} and ${usual * 10} ${name}`, Math.min(runs, 3), async () => {
      const small = await measure(usual);
      const large = await measure(usual * 10);
      return { "Time grows by": large.wallMs / small.wallMs, "Memory grows by": large.engine / small.engine };
    });
  }
}
