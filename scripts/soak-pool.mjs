// `npm run soak:pool`: kills workers, the server and the client of a three-task run at seeded moments.

import { mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { startFakeAnthropic } from "../test/support/fake-anthropic.mjs";
import { buildCommandLine, newBuildFolder, processesWith, projectFolder } from "../test/support/project-folder.mjs";
import { approve, edit, finish, plan, shell, task } from "../test/support/script.mjs";
import { countJournalLines } from "./journal-lines.mjs";
import { startServer, startWorker } from "./temporal.mjs";

const { values: options } = parseArgs({
  options: { kills: { type: "string", default: "50" }, seed: { type: "string", default: "1" } },
});

const TASKS = ["db", "api", "web"];
const VICTIMS = ["worker", "server", "client"];
const LINGERER = `sleep 600.${process.pid}`;
/** A lease lapses after 15 s. */
const STRAY_PATIENCE_MS = 30_000;
/** A run has about 110 lines in its journal. */
const MOST_LINES_BETWEEN_KILLS = 45;

const listFiles = (each) =>
  Object.fromEntries(TASKS.flatMap((id) => each(id).map(([name, text]) => [`${id}/${name}`, text])));
const IGNORE = { ".gitignore": "installed\nbuilt\n" };
const BEFORE = {
  ...IGNORE,
  ...listFiles((id) => [
    ["list.txt", "a\n"],
    ["old.txt", id],
  ]),
};
const AFTER = {
  ...IGNORE,
  ...listFiles((id) => [
    ["list.txt", "a\nb\nc\nd\n"],
    ["new.txt", id],
  ]),
};

/** Each line is added by a step that cannot be done twice, or lost, without showing in the files. */
function listSteps(id, tries, mayHaveRun) {
  // After a crash of the client an agent is told to look first. After the loss of a worker it need not.
  const append = (line) => `${mayHaveRun ? `grep -q ${line} ${id}/list.txt || ` : ""}echo ${line} >> ${id}/list.txt`;
  const command = (text, more) => shell(`test -f installed || exit\n${text} # try ${tries}`, more);
  return [
    command(`${append("b")}; sleep 0.3`),
    command(LINGERER, { background: true }),
    edit(`${id}/list.txt`, "b\n", "b\nc\n"),
    command(`sleep 0.3; ${append("d")}; test -f ${id}/new.txt || mv ${id}/old.txt ${id}/new.txt`),
  ];
}

/** Depends on the request alone. A step that was cut off is asked for again. */
function respond({ agent, body }) {
  if (agent === "reviewer") return approve();
  if (agent === "planner") {
    const tasks = TASKS.map((id) =>
      task(id, "backend", [`${id}/**`], { depends_on: id === "web" ? ["api"] : [], verify: `grep d ${id}/list.txt` }),
    );
    return plan(tasks, {
      setup: "touch installed",
      checks: ["test -f installed && cat */list.txt > built", "grep a */list.txt"],
    });
  }
  const results = body.messages.flatMap(({ content }) => content).filter(({ type }) => type === "tool_result");
  const done = results.filter(({ is_error }) => !is_error).length;
  const sinceLastDone = results.slice(results.findLastIndex(({ is_error }) => !is_error) + 1);
  const mayHaveRun = JSON.stringify(sinceLastDone).includes("look before you run it again");
  return listSteps(agent, results.length, mayHaveRun)[done] ?? finish();
}

let seed = Number(options.seed);
function random() {
  seed = (Math.imul(seed, 1_664_525) + 1_013_904_223) >>> 0;
  return seed / 2 ** 32;
}
const pick = (items) => items[Math.floor(random() * items.length)];

const kills = { worker: 0, server: 0, client: 0 };
const tally = { runs: 0, kills, commands_cut_off: 0, differing_files: 0, stray_processes: 0 };
const hasKillsLeft = () => kills.worker + kills.server + kills.client < Number(options.kills);

async function startPool(dist, folder) {
  const database = join(folder, "server", "state.db");
  let server = await startServer({ home: join(folder, "server"), database });
  const { address, port } = server;
  const start = (name) => startWorker({ dist, address, home: join(folder, name) });
  const workers = { first: await start("first"), second: await start("second") };
  return {
    address,
    async killWorker() {
      const name = pick(Object.keys(workers));
      await workers[name].stop("SIGKILL");
      workers[name] = await start(name);
    },
    /** It stays away for up to 12 s, and half of the time comes back with no memory. */
    async killServer() {
      await server.stop("SIGKILL");
      await sleep(random() * 12_000);
      server = await startServer({ home: join(folder, "server"), port, database: pick([database, undefined]) });
    },
    async stop() {
      for (const one of [...Object.values(workers), server]) await one.stop("SIGKILL");
    },
  };
}

/** Counting the journal's lines spreads the kills over the work, however fast the machine is. */
async function killAtSeededMoments(project, pool, child) {
  const isRunning = () => child.exitCode === null && child.signalCode === null;
  while (hasKillsLeft()) {
    const target = countJournalLines(project) + 1 + Math.floor(random() * MOST_LINES_BETWEEN_KILLS);
    const [victim, delay] = [pick(VICTIMS), random() * 400];
    while (isRunning() && countJournalLines(project) < target) await sleep(5);
    await sleep(delay);
    if (!isRunning()) return;
    kills[victim] += 1;
    if (victim === "client") return child.kill("SIGKILL");
    await (victim === "worker" ? pool.killWorker() : pool.killServer());
  }
}

async function soakOnce(dist, pool) {
  const fake = await startFakeAnthropic(respond);
  const project = projectFolder(dist, BEFORE, fake.env);
  try {
    for (let args = ["run", "Add to the lists", "--temporal", pool.address]; ; args = ["resume"]) {
      const { child, ended } = project.start([...args, "--yes", "--outage-minutes", "5"]);
      const [{ code, stderr }] = await Promise.all([ended, killAtSeededMoments(project, pool, child)]);
      if (code === 0) break;
      if (code !== null) throw new Error(`crewboard ${args[0]} ended with code ${code}:\n${stderr}`);
    }
    await project.cli(["apply"]);
    const files = project.files();
    const differing = Object.keys({ ...files, ...AFTER }).filter((path) => files[path] !== AFTER[path]);
    for (const path of differing) console.error(`${path} holds ${JSON.stringify(files[path])}.`);
    if (fake.problems.length > 0) throw new Error(fake.problems.join("\n"));
    tally.differing_files += differing.length;
    tally.commands_cut_off += readFileSync(project.kept(/journal.jsonl$/)[0], "utf8").split("was cut off").length - 1;
    tally.runs += 1;
    console.error(JSON.stringify(tally));
  } finally {
    await project.remove();
    await fake.close();
  }
}

const dist = newBuildFolder();
const folder = realpathSync(mkdtempSync(join(tmpdir(), "crewboard-soak-")));
let pool;
try {
  buildCommandLine(dist);
  pool = await startPool(dist, folder);
  while (hasKillsLeft()) await soakOnce(dist, pool);
  for (const end = Date.now() + STRAY_PATIENCE_MS; processesWith(LINGERER).length > 0 && Date.now() < end; )
    await sleep(100);
  tally.stray_processes = processesWith(LINGERER).length;
} finally {
  await pool?.stop();
  for (const path of [dist, folder]) rmSync(path, { recursive: true, force: true, maxRetries: 5 });
  console.log(JSON.stringify(tally));
}
process.exitCode = tally.differing_files + tally.stray_processes > 0 ? 1 : 0;
