// The process that runs commands for the engine. When the engine exits or is killed, this ends them and cleans up.
import { mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { PassThrough } from "node:stream";
import { errorMessage } from "../../run/errors";
import type { CommandResult } from "../shell";
import { createJobRunner, type JobRunner, removeQuietly } from "./jobs";
import { collectOutput, forwardOutput, type Output } from "./output";
import type { Answers, BrokerSetup, FromBroker, Job, Request, ToBroker } from "./protocol";
import { type BrokerSession, createSession } from "./session";

let setup: BrokerSetup;
let runner: JobRunner;
const running = new Map<
  number,
  { controller: AbortController; input?: PassThrough; output: Output; finished: Promise<unknown> }
>();
const sessions = new Map<number, BrokerSession>();

process.on("message", (message: ToBroker) => {
  if (message.type === "setup") return prepare(message.setup);
  if (message.type === "stop") return running.get(message.id)?.controller.abort();
  if (message.type === "input") return running.get(message.id)?.input?.write(message.data, "base64");
  const { id } = message;
  answer(id, message).then(
    (result) => send({ type: "done", id, result }),
    (error) => send({ type: "failed", id, message: errorMessage(error) }),
  );
});
for (const event of ["disconnect", "SIGTERM", "SIGHUP"]) process.once(event, shutDown);
// The engine may have gone while this file was loading.
if (!process.connected) process.exit();

function send(message: FromBroker): void {
  process.send?.(message, undefined, undefined, () => {});
}

function prepare(given: BrokerSetup): void {
  setup = { ...given, scratch: realpathSync(given.scratch) };
  for (const folder of ["home", "empty"]) mkdirSync(join(setup.scratch, folder), { mode: 0o700 });
  for (const [name, text] of Object.entries(setup.homeFiles)) {
    const path = join(setup.scratch, "home", name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
  // The sandbox library searches the working folder before each command, and leaves placeholders in it.
  process.chdir(join(setup.scratch, "empty"));
  runner = createJobRunner(setup);
}

async function answer(id: number, request: Request): Promise<Answers[Request["type"]]> {
  switch (request.type) {
    case "run":
      return run(id, request.job, request.session);
    case "take":
      return running.get(request.run)?.output.take() ?? "";
    case "pause":
      return sessions.get(request.session)?.pause();
    case "endWoken":
      return sessions.get(request.session)?.endWoken() ?? false;
    case "resume":
      return sessions.get(request.session)?.resume();
    case "close":
      await sessions.get(request.session)?.close();
      sessions.delete(request.session);
      return undefined;
  }
}

function getSession(id: number): BrokerSession {
  const session = sessions.get(id) ?? createSession(setup, runner);
  sessions.set(id, session);
  return session;
}

function run(id: number, job: Job, session: number | undefined): Promise<CommandResult> {
  const controller = new AbortController();
  const report = (text: string): void => send({ type: "output", id, text });
  const input = job.isConnected ? new PassThrough() : undefined;
  const output = job.isConnected ? forwardOutput(report) : collectOutput(report, job.keptAtEachEnd);
  const control = { signal: controller.signal, input, output, onSpawn: () => send({ type: "started", id }) };
  const result = (session === undefined ? runner : getSession(session)).run(job, control);
  const finished = result.catch(() => {}).finally(() => running.delete(id));
  running.set(id, { controller, input, output, finished });
  return result;
}

async function shutDown(): Promise<void> {
  process.removeAllListeners("message");
  for (const { controller } of running.values()) controller.abort();
  await Promise.all([...running.values()].map(({ finished }) => finished));
  await Promise.all([...sessions.values()].map((session) => session.close()));
  if (setup) {
    await runner.close();
    process.chdir(dirname(setup.scratch));
    await removeQuietly(setup.scratch);
  }
  process.exit();
}
