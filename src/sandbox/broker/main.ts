// The process that runs commands for the engine. When the engine exits or is killed, this ends them and cleans up.
import { mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { errorMessage } from "../../run/errors";
import { type CommandResult, quote } from "../shell";
import { execute } from "./execute";
import type { OsSandbox } from "./os-sandbox";
import type { BrokerSetup, FromBroker, Job, ToBroker } from "./protocol";
import { writeScript } from "./script";

let setup: BrokerSetup;
let osSandbox: Promise<OsSandbox> | undefined;
const running = new Map<number, { controller: AbortController; finished: Promise<void> }>();

process.on("message", (message: ToBroker) => {
  if (message.type === "setup") prepare(message.setup);
  else if (message.type === "stop") running.get(message.id)?.controller.abort();
  else start(message.id, message.job);
});
for (const event of ["disconnect", "SIGTERM", "SIGHUP"]) process.once(event, shutDown);
// The engine may have gone while this file was loading.
if (!process.connected) process.exit();

function send(message: FromBroker): void {
  process.send?.(message, undefined, undefined, () => {});
}

function prepare(given: BrokerSetup): void {
  // Other users may enter but not list it: a database that will not run as root has its folder in here.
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
  const controller = new AbortController();
  const finished = run(id, job, controller.signal)
    .then((result) => send({ type: "done", id, result }))
    .catch((error) => send({ type: "failed", id, message: errorMessage(error) }))
    .finally(() => running.delete(id));
  running.set(id, { controller, finished });
}

async function run(id: number, job: Job, signal: AbortSignal): Promise<CommandResult> {
  const { bash, scratch, confinement } = setup;
  if (confinement)
    osSandbox ??= import("./os-sandbox").then(({ startOsSandbox }) => startOsSandbox(setup, confinement));
  const sandbox = await osSandbox;
  const folder = join(scratch, `${id}`);
  const pipe = `${folder}.pipe`;
  await mkdir(folder);
  try {
    const prepareLine = async (preamble: string[]): Promise<string> =>
      `exec ${quote(bash)} ${quote(await writeScript(setup, job, folder, preamble))}`;
    const mark = `${basename(scratch)}/${id}/`;
    const onOutput = (text: string): void => send({ type: "output", id, text });
    const executeLine = (line: string): ReturnType<typeof execute> =>
      execute({
        bash,
        line,
        mark,
        pipe,
        cwd: job.cwd,
        limits: job.limits,
        keptAtEachEnd: job.keptAtEachEnd,
        timeoutMs: job.timeoutMs,
        signal,
        onOutput,
      });
    if (sandbox) return await sandbox.run(job, folder, { prepareLine, executeLine });
    const result = await executeLine(await prepareLine([]));
    return { ...result, blockedHosts: [] };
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
  for (const { controller } of running.values()) controller.abort();
  await Promise.all([...running.values()].map(({ finished }) => finished));
  await osSandbox?.then((sandbox) => sandbox.close()).catch(() => {});
  if (setup) {
    process.chdir(dirname(setup.scratch));
    await remove(setup.scratch);
  }
  process.exit();
}
