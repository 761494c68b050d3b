// The process that runs commands for the engine. When the engine goes, however it goes, this ends them and clears up.
import { mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { errorMessage } from "../run/errors";
import { execute } from "./execute";
import type { Jail } from "./jail";
import type { FromBroker, Job, Setup, ToBroker } from "./protocol";
import { quote } from "./quote";
import { writeScript } from "./script";
import type { CommandResult } from "./shell";

let setup: Setup;
let jail: Promise<Jail> | undefined;
const running = new Map<number, { stopper: AbortController; finished: Promise<void> }>();

process.on("message", (message: ToBroker) => {
  if (message.type === "setup") prepare(message.setup);
  else if (message.type === "stop") running.get(message.id)?.stopper.abort();
  else start(message.id, message.job);
});
for (const event of ["disconnect", "SIGTERM", "SIGHUP"]) process.once(event, shutDown);
// The engine may have gone while this file was loading.
if (!process.connected) process.exit();

function send(message: FromBroker): void {
  process.send?.(message, undefined, undefined, () => {});
}

function prepare(given: Setup): void {
  // Others may pass through but not look: a database that will not run as root has its folder in here.
  mkdirSync(given.scratch, { mode: 0o711 });
  setup = { ...given, scratch: realpathSync(given.scratch) };
  for (const folder of ["home", "empty"]) mkdirSync(join(setup.scratch, folder), { mode: 0o700 });
  for (const [name, text] of Object.entries(setup.homeFiles)) {
    const path = join(setup.scratch, "home", name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
  // The sandbox library searches the working folder before each command, and leaves placeholders in it.
  process.chdir(join(setup.scratch, "empty"));
}

function start(id: number, job: Job): void {
  const stopper = new AbortController();
  const finished = run(id, job, stopper.signal)
    .then((result) => send({ type: "done", id, result }))
    .catch((error) => send({ type: "failed", id, message: errorMessage(error) }))
    .finally(() => running.delete(id));
  running.set(id, { stopper, finished });
}

async function run(id: number, job: Job, signal: AbortSignal): Promise<CommandResult> {
  const { bash, scratch, confinement } = setup;
  if (confinement) jail ??= import("./jail").then(({ openJail }) => openJail(setup, confinement));
  const walls = await jail;
  const folder = join(scratch, `${id}`);
  const pipe = `${folder}.pipe`;
  await mkdir(folder);
  try {
    const script = await writeScript(setup, job, folder, walls?.preamble(job) ?? []);
    const line = `exec ${quote(bash)} ${quote(script)}`;
    const mark = `${basename(scratch)}/${id}/`;
    const onOutput = (text: string): void => send({ type: "output", id, text });
    const executeLine = (line: string): ReturnType<typeof execute> =>
      execute({ bash, line, mark, pipe, timeoutMs: job.timeoutMs, signal, onOutput });
    return await (walls?.run(line, job, folder, executeLine) ?? { ...(await executeLine(line)), blockedHosts: [] });
  } finally {
    await Promise.all([remove(folder), remove(pipe)]);
  }
}

/** A command can leave files that are not removable, which is no reason to lose its result. */
function remove(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true }).catch(() => {});
}

async function shutDown(): Promise<void> {
  process.removeAllListeners("message");
  for (const { stopper } of running.values()) stopper.abort();
  await Promise.all([...running.values()].map(({ finished }) => finished));
  await jail?.then((walls) => walls.close()).catch(() => {});
  if (setup) {
    process.chdir(dirname(setup.scratch));
    await remove(setup.scratch);
  }
  process.exit();
}
