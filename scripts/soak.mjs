// `npm run soak`: kills a three-task run and its apply at random moments, and goes on each time as a user would.

import { readFileSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual, parseArgs } from "node:util";
import { startFakeAnthropic } from "../test/support/fake-anthropic.mjs";
import {
  buildCommandLine,
  jsonLines,
  newBuildFolder,
  processesWith,
  projectFolder,
} from "../test/support/project-folder.mjs";
import { all, approve, call, edit, finish, plan, shell, task, write } from "../test/support/script.mjs";
import { countJournalLines } from "./journal-lines.mjs";

const { values: options } = parseArgs({
  options: {
    kills: { type: "string", default: "200" },
    seed: { type: "string", default: "1" },
    dist: { type: "string" },
  },
});

const TASKS = ["db", "api", "web"];
const PAGES = Array.from({ length: 12 }, (_, at) => `page-${at}.txt`);
const LINGERER = `sleep 600.${process.pid}`;
const STRAY_PATIENCE_MS = 10_000;

const listFiles = (each) =>
  Object.fromEntries(TASKS.flatMap((id) => each(id).map(([name, text]) => [`${id}/${name}`, text])));
const BEFORE = listFiles((id) => [
  ["list.txt", "a\r\n"],
  ["old.txt", id],
]);
const AFTER = {
  ...listFiles((id) => [["list.txt", "a\r\nb\r\n"], ["new.txt", id], ...PAGES.map((page) => [page, page])]),
  "contract.txt": "v1\n",
};

/** Depends on the request alone. An edit or a move that was done twice, or not at all, shows in the files. */
function respond({ agent, body }) {
  if (agent === "reviewer") return approve();
  if (agent === "planner") {
    const tasks = TASKS.map((id) => task(id, "backend", [`${id}/**`], { depends_on: id === "web" ? ["api"] : [] }));
    return plan(tasks, {
      contracts: [{ key: "list", value: "v1\n", path: "contract.txt" }],
      checks: ["grep b */list.txt"],
    });
  }
  const steps = [
    all(
      edit(`${agent}/list.txt`, "a\n", "a\nb\n"),
      call("move_file", { from: `${agent}/old.txt`, to: `${agent}/new.txt` }),
    ),
    shell(`${LINGERER} & sleep 0.05`),
    all(...PAGES.map((page) => write(`${agent}/${page}`, page))),
    finish(),
  ];
  return steps[createStep(body)] ?? finish();
}

const createStep = ({ messages }) => messages.filter(({ role }) => role === "assistant").length;

let seed = Number(options.seed);
function random() {
  seed = (Math.imul(seed, 1_664_525) + 1_013_904_223) >>> 0;
  return seed / 2 ** 32;
}

const tally = { runs: 0, kills_in_run: 0, kills_in_apply: 0, lost_steps: 0, differing_files: 0, stray_processes: 0 };
const killsLeft = () => Number(options.kills) - tally.kills_in_run - tally.kills_in_apply;

/** What the journal holds for certain: its lines up to the last that ends a batch. */
function recorded(project) {
  const [journal] = project.kept(/journal.jsonl$/);
  const lines = journal ? jsonLines(readFileSync(journal, "utf8")) : [];
  return lines.slice(0, lines.findLastIndex((line) => !line.$more) + 1);
}

async function countStrays(project) {
  const strays = () => [LINGERER, project.root].flatMap(processesWith);
  for (const end = Date.now() + STRAY_PATIENCE_MS; strays().length > 0 && Date.now() < end; ) await sleep(25);
  tally.stray_processes += strays().length;
}

/**
 * Runs a command, and kills it once the journal has grown by a random number of lines up to `lines`, and a random few
 * milliseconds more. Counting lines spreads the kills over the work, however fast the machine is. True if it was killed.
 */
async function attempt(project, fake, args, lines) {
  const before = recorded(project);
  const asked = fake.requests.length;
  const target = before.length + Math.floor(random() * lines) + 1;
  const delay = random() ** 2 * 40;
  const { child, ended } = project.start(args);
  const watch = async () => {
    while (child.exitCode === null && countJournalLines(project) < target) await sleep(2);
    await sleep(delay);
    child.kill("SIGKILL");
  };
  const [{ code, stdout, stderr }] = await Promise.all([ended, lines > 0 && watch()]);
  if (code) throw new Error(`crewboard ${args[0]} ended with code ${code}:\n${stdout}${stderr}`);
  await countStrays(project);

  const after = recorded(project);
  const paid = (agent) => before.filter((line) => line.type === "model_called" && line.agent === agent).length;
  tally.lost_steps += before.filter((line, at) => !isDeepStrictEqual(line, after[at])).length;
  tally.lost_steps += fake.requests.slice(asked).filter(({ agent, body }) => createStep(body) < paid(agent)).length;
  return code === null;
}

function differences(project, expected) {
  const files = project.files();
  return Object.keys({ ...files, ...expected }).filter((path) => files[path] !== expected[path]).length;
}

async function soakOnce(dist) {
  const fake = await startFakeAnthropic(respond);
  const project = projectFolder(dist, BEFORE, fake.env);
  try {
    let args = ["run", "--yes", "Add a list"];
    // The last kill is kept for the apply.
    while (await attempt(project, fake, args, killsLeft() > 1 ? 70 : 0)) {
      tally.kills_in_run++;
      args = ["resume", "--yes"];
    }
    tally.differing_files += differences(project, BEFORE);
    for (const [command, expected] of [
      ["apply", AFTER],
      ["undo", BEFORE],
    ]) {
      if (await attempt(project, fake, [command], killsLeft() > 0 ? 1 : 0)) {
        tally.kills_in_apply++;
        // A command that only reads leaves the files as the kill did.
        const left = project.files();
        await attempt(project, fake, ["runs"], 0);
        tally.differing_files += differences(project, left);
        await attempt(project, fake, [command], 0);
      }
      tally.differing_files += differences(project, expected);
    }
    if (fake.problems.length > 0) throw new Error(fake.problems.join("\n"));
    tally.runs++;
  } finally {
    await project.remove();
    await fake.close();
  }
}

const dist = options.dist ?? newBuildFolder();
try {
  if (!options.dist) buildCommandLine(dist);
  while (killsLeft() > 0) await soakOnce(dist);
} finally {
  if (!options.dist) rmSync(dist, { recursive: true, force: true });
  console.log(JSON.stringify(tally));
}
process.exitCode = tally.lost_steps + tally.differing_files + tally.stray_processes > 0 ? 1 : 0;
