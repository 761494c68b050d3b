// Commands on workers, with the server, the workers and the client all on this machine.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { loadavg } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startFakeAnthropic } from "../../test/support/fake-anthropic.mjs";
import { processesWith, projectFolder } from "../../test/support/project-folder.mjs";
import { all, finish, plan, script, shell, task, write } from "../../test/support/script.mjs";
import { median } from "../median.mjs";
import { startServer, startWorker } from "../temporal.mjs";
import { built, createProject, crewboard, report, runArgs, tempDir } from "./harness.mjs";

const COMMANDS = 15;
const TASKS = 16;
const SLEEP_SECONDS = 8;
const LARGE = { files: 100, bytes: 2_000_000 };

const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const solo = (steps) => ({ planner: [plan([task("solo", "backend", ["**"])])], solo: steps });
const onPool = ({ address }) => [...runArgs, "--temporal", address];
const withLoad = (measure) => async () => ({ ...(await measure()), "The machine's load": loadavg()[0] });

async function withPool({ size = 1, ...options }, work) {
  const server = await startServer({ home: tempDir() });
  const { address } = server;
  const started = await Promise.all(
    times(size, () => startWorker({ dist: built(), address, home: tempDir(), ...options })),
  );
  try {
    return await work(server);
  } finally {
    for (const one of [...started, server]) await one.stop();
  }
}

/** From a reply to the next request: for the first command, one that changes nothing, and one between two edits. */
async function timeSteps(args) {
  const steps = [
    shell("true"),
    ...times(COMMANDS, (n) => shell(`echo ${n}`)),
    ...times(COMMANDS, (n) => all(write("in.txt", `${n}\n`), shell(`cp in.txt out.txt; echo ${n}`))),
    finish(),
  ];
  const requests = (await crewboard(args, { folder: createProject(1000), parts: solo(steps) })).fake.from("solo");
  const [first, ...rest] = requests.slice(1).map(({ receivedAt }, at) => receivedAt - requests[at].finishedAt);
  return { first, plain: median(rest.slice(0, COMMANDS)), editing: median(rest.slice(COMMANDS)) };
}

async function measureAddedTime(server) {
  const [here, there] = [await timeSteps(runArgs), await timeSteps(onPool(server))];
  return {
    "A command on this machine, ms": here.plain,
    "On a worker, ms": there.plain,
    "Added to a command, ms": there.plain - here.plain,
    "Added when a file goes each way, ms": there.editing - here.editing,
    "A project's first command on a worker, ms": there.first,
  };
}

/** Counts all that the client sends to the server. The worker has another storage, so nothing goes round the count. */
async function measureBytes({ port }) {
  let sent = 0;
  const counter = createServer((client) => {
    const server = connect(port, "127.0.0.1");
    client.on("data", ({ length }) => {
      sent += length;
    });
    for (const socket of [client, server]) socket.setNoDelay().on("error", () => {});
    client.pipe(server).pipe(client);
  });
  await once(counter.listen(0, "127.0.0.1"), "listening");
  const marks = [];
  const marking = (reply) => () => {
    marks.push(sent);
    return reply;
  };
  const steps = (id) => [marking(shell(`echo ${id} > ${id}.txt`)), marking(finish())];
  const tasks = [task("one", "backend", ["one.txt"]), task("two", "backend", ["two.txt"], { depends_on: ["one"] })];
  const parts = { planner: [plan(tasks)], one: steps("one"), two: steps("two") };
  await crewboard(onPool({ address: `127.0.0.1:${counter.address().port}` }), { folder: createProject(10_000), parts });
  counter.close();
  return { "For the first task, kB": (marks[1] - marks[0]) / 1000, "For the second, kB": (marks[3] - marks[2]) / 1000 };
}

async function measureScaling() {
  const ids = times(TASKS, (n) => `t${n}`);
  const seconds = {};
  for (const size of [1, 2, 4]) {
    const parts = {
      planner: [plan(ids.map((id) => task(id, "backend", [`${id}.txt`])))],
      "*": ({ agent, results }) =>
        results.length > 0 ? finish() : shell(`sleep ${SLEEP_SECONDS}; touch ${agent}.txt`),
    };
    const run = (server) =>
      crewboard([...onPool(server), "--parallel", `${TASKS}`], { folder: createProject(30), parts });
    seconds[size] = (await withPool({ size, flags: ["--slots", "1"] }, run)).wallMs / 1000;
  }
  const figures = Object.entries(seconds).map(([size, taken]) => [`On ${size}, s`, taken]);
  return { ...Object.fromEntries(figures), "Times faster on 4": seconds[1] / seconds[4] };
}

async function measureLargeProject() {
  const folder = tempDir();
  for (let n = 0; n < LARGE.files; n++) writeFileSync(join(folder, `${n}.bin`), randomBytes(LARGE.bytes));
  async function timeFirstCommand(server) {
    const parts = solo([shell("cat *.bin | wc -c > size.txt"), finish()]);
    const [asked, answered] = (await crewboard(onPool(server), { folder, parts })).fake.from("solo");
    return (answered.receivedAt - asked.finishedAt) / 1000;
  }
  return {
    "Through external storage, s": await withPool({}, timeFirstCommand),
    "Through the server, s": await withPool({ env: { CREWBOARD_TEMPORAL_STORAGE: tempDir() } }, timeFirstCommand),
  };
}

async function measureStop(server) {
  const sleeper = `sleep 600.${process.pid}`;
  const fake = await startFakeAnthropic(script(solo([shell(sleeper)])));
  const project = projectFolder(built(), { "README.md": "" }, fake.env);
  const { child, ended } = project.start(onPool(server));
  while (processesWith(sleeper).length === 0) await sleep(50);
  // At any point between two heartbeats.
  await sleep(1000 + Math.random() * 1000);
  const stoppedAt = performance.now();
  child.kill("SIGINT");
  while (processesWith(sleeper).length > 0) await sleep(10);
  const ms = performance.now() - stoppedAt;
  await ended;
  await Promise.all([project.remove(), fake.close()]);
  return { "Until its processes are gone, ms": ms };
}

export async function pool(runs) {
  await withPool({}, async (server) => {
    await report(
      "Commands in a project of 1,000 files",
      runs,
      withLoad(() => measureAddedTime(server)),
    );
    await report(
      "Ctrl+C during a command",
      runs,
      withLoad(() => measureStop(server)),
    );
  });
  await withPool({ env: { CREWBOARD_TEMPORAL_STORAGE: tempDir() } }, (server) =>
    report("Sent, in a project of 10,000 files", runs, () => measureBytes(server)),
  );
  await report("The first command in a project of 200 MB", runs, withLoad(measureLargeProject));
}

export async function workers(runs) {
  await report(`${TASKS} tasks that sleep ${SLEEP_SECONDS} s, on workers of one slot`, runs, withLoad(measureScaling));
}
