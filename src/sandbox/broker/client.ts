import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { Duplex } from "node:stream";
import { UserError } from "../../run/errors";
import { endProcesses } from "../processes";
import type { Command, CommandResult, Shell } from "../shell";
import { createClientSession } from "./client-session";
import type { Answers, BrokerSetup, FromBroker, Job, Request, ToBroker } from "./protocol";

export interface Launch {
  /** The program and its arguments. */
  argv: [string, ...string[]];
  setup: Omit<BrokerSetup, "scratch">;
}

type Listener = Pick<Command, "signal" | "onOutput">;

export interface Broker {
  alive(): boolean;
  run(
    command: Job & Listener,
    session?: number,
  ): { id: number; started: Promise<void>; result: Promise<CommandResult> };
  /** Gives input to a job that is connected. */
  write(id: number, bytes: Buffer): void;
  ask<Asked extends Request>(request: Asked): Promise<Answers[Asked["type"]]>;
  close(): Promise<void>;
}

interface PendingRequest extends Partial<Listener> {
  onStart?(): void;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/**
 * Runs commands through a process of its own, which is started on first use and again if it dies.
 * Only another process can clean up after this one is killed, and it keeps floods of output off this event loop.
 */
export function createBrokeredShell(prepare: () => Promise<Launch>): Shell {
  let broker: Broker | undefined;
  let launch: Promise<Launch> | undefined;
  let closeCount = 0;
  let sessionCount = 0;

  async function connect(signal: AbortSignal): Promise<Broker> {
    const closeCountBefore = closeCount;
    launch ??= prepare();
    const prepared = await launch;
    signal.throwIfAborted();
    if (closeCount !== closeCountBefore) throw new Error("The shell was closed.");
    if (!broker?.alive()) broker = startBroker(prepared);
    return broker;
  }

  return {
    run: async (command) => (await connect(command.signal)).run(command).result,
    connect: async (command) => openChannel(await connect(command.signal), command),
    openSession() {
      sessionCount += 1;
      return createClientSession(sessionCount, connect);
    },
    async close() {
      closeCount++;
      await broker?.close();
    },
  };
}

function openChannel(broker: Broker, command: Job & Pick<Command, "signal">): Duplex {
  const onOutput = (data: string): void => {
    channel.push(data, "base64");
  };
  const { id, result } = broker.run({ ...command, isConnected: true, onOutput });
  const channel = new Duplex({
    read() {},
    write(bytes: Buffer, _encoding, done) {
      broker.write(id, bytes);
      done();
    },
  });
  // However the program ends, its caller learns of it by the stream's closing.
  void result.catch(() => {}).then(() => channel.destroy());
  return channel;
}

function startBroker({ argv: [program, ...args], setup }: Launch): Broker {
  // A socket's path may be only about 100 bytes long, which rules out a temporary folder of the user's choice.
  const scratch = join(process.platform === "win32" ? tmpdir() : "/tmp", `crewboard-${randomBytes(6).toString("hex")}`);
  // Other users may enter but not list it: a database that will not run as root has its folder in here.
  mkdirSync(scratch, { mode: 0o711 });
  const certificates = join(scratch, "certificates.pem");
  writeFileSync(certificates, setup.confinement?.certificates ?? "");
  const child = spawn(program, args, {
    // Electron is told to act as Node.
    env: {
      PATH: setup.env.PATH,
      HOME: setup.confinement?.home,
      ELECTRON_RUN_AS_NODE: "1",
      NODE_EXTRA_CA_CERTS: setup.confinement?.certificates ? certificates : undefined,
    },
    stdio: ["ignore", "ignore", "pipe", "ipc"],
    // Detached from the terminal's Ctrl+C, so that it survives to clean up.
    detached: true,
    windowsHide: true,
  });
  const pending = new Map<number, PendingRequest>();
  let lastId = 0;
  let stderrTail = "";
  let closing = false;

  // A message that cannot be sent means that the broker has died, which `ended` reports.
  const send = (message: ToBroker): void => {
    child.send(message, () => {});
  };
  const keepProcessAliveIfBusy = (): void => {
    for (const handle of [child, child.channel, child.stderr as Socket]) {
      if (pending.size > 0 || closing) handle?.ref();
      else handle?.unref();
    }
  };

  child.stderr?.setEncoding("utf8").on("data", (text: string) => {
    stderrTail = (stderrTail + text).slice(-1000);
  });
  child.on("message", (message: FromBroker) => {
    const request = pending.get(message.id);
    if (message.type === "output") request?.onOutput?.(message.text);
    else if (message.type === "started") request?.onStart?.();
    else if (request?.signal?.aborted) request.reject(request.signal.reason);
    else if (message.type === "done") request?.resolve(message.result);
    else
      request?.reject(
        new UserError(`The command could not be started: ${message.message}`, { cause: message.message }),
      );
  });
  const ended = new Promise<string>((resolve) => {
    child.once("exit", (code, signal) => resolve(signal ?? `exit code ${code}`));
    child.once("error", (error) => resolve(error.message));
  }).then(async (cause) => {
    closing = true;
    if (child.pid) await endProcesses(child.pid, basename(scratch));
    await rm(scratch, { recursive: true, force: true }).catch(() => {});
    const error = new Error(`The process that runs commands ended: ${stderrTail.trim() || cause}`);
    for (const { signal, reject } of pending.values()) reject(signal?.reason ?? error);
  });
  send({ type: "setup", setup: { ...setup, scratch } });

  const alive = (): boolean => child.connected && !closing;

  function post<Result>(
    request: Request,
    listener: Omit<PendingRequest, "resolve" | "reject"> = {},
  ): { id: number; result: Promise<Result> } {
    lastId += 1;
    const id = lastId;
    const stop = (): void => send({ type: "stop", id });
    listener.signal?.addEventListener("abort", stop);
    const result = new Promise<Result>((resolve, reject) => {
      listener.signal?.throwIfAborted();
      if (!alive()) throw new Error("The process that runs commands ended.");
      pending.set(id, { ...listener, resolve, reject });
      keepProcessAliveIfBusy();
      send({ ...request, id });
    }).finally(() => {
      listener.signal?.removeEventListener("abort", stop);
      pending.delete(id);
      keepProcessAliveIfBusy();
    });
    return { id, result };
  }

  return {
    alive,
    run({ signal, onOutput, ...job }, session) {
      let onStart = (): void => {};
      const started = new Promise<void>((resolve) => {
        onStart = resolve;
      });
      return { ...post<CommandResult>({ type: "run", job, session }, { signal, onOutput, onStart }), started };
    },
    write: (id, bytes) => send({ type: "input", id, data: bytes.toString("base64") }),
    ask: <Asked extends Request>(request: Asked) => post<Answers[Asked["type"]]>(request).result,
    async close() {
      closing = true;
      keepProcessAliveIfBusy();
      if (child.connected) child.disconnect();
      await ended;
    },
  };
}
