import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, constants, openSync } from "node:fs";
import { Socket, type SocketConstructorOpts } from "node:net";
import { constants as os } from "node:os";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { endProcesses, killProcessTree, MARKER_VARIABLE } from "../processes";
import type { CommandResult, ResourceLimits } from "../shell";
import { watchLimits } from "./limits";
import type { Output } from "./output";

export interface Execution {
  bash: string;
  line: string;
  mark: string;
  /** An unused path, out of the command's reach. */
  pipe: string;
  cwd: string;
  limits?: ResourceLimits;
  timeoutMs?: number;
}

/** How its caller follows a command, and stops it. */
export interface Control {
  signal: AbortSignal;
  input?: Readable;
  output: Output;
  /** For a job that waits for its command. Until this resolves, nothing needs measuring. */
  begun?: Promise<unknown>;
  onSpawn?(pid: number): void;
}

/** How long the output may stay open once every process that can be found has ended. */
const DRAIN_MS = 500;

/** Runs one line of shell, and returns when it has exited and whatever it left behind has been killed. */
export async function execute(
  execution: Execution,
  { signal, input, output, begun, onSpawn }: Control,
): Promise<Omit<CommandResult, "blockedHosts">> {
  const { bash, line, mark, timeoutMs } = execution;
  const pipe = process.platform === "linux" ? await openPipe(execution.pipe, output) : undefined;
  // This shell is outside the sandbox, so it gets neither the command's variables nor its folder.
  const child = spawn(bash, ["-c", `exec 2>&1; ${line}`], {
    env: { PATH: process.env.PATH, [MARKER_VARIABLE]: mark },
    stdio: [input ? "pipe" : "ignore", pipe?.writer ?? "pipe", "ignore"],
    detached: process.platform !== "win32",
    windowsHide: true,
  });
  if (pipe) closeSync(pipe.writer);
  // A program that has ended takes no more input, which its exit reports.
  if (input && child.stdin) input.pipe(child.stdin).on("error", () => {});
  if (child.pid) onSpawn?.(child.pid);
  const reader = pipe?.reader ?? child.stdout?.on("data", output.add);
  const drained = new Promise((resolve) => reader?.once("close", resolve));

  let stopped = false;
  const stop = (): void => {
    stopped = true;
    if (child.pid) void killProcessTree(child.pid);
  };
  const timer = timeoutMs === undefined ? undefined : setTimeout(stop, timeoutMs);
  signal.addEventListener("abort", stop);
  if (signal.aborted) stop();

  const watching = new AbortController();
  let excess: string | undefined;
  if (child.pid && process.platform !== "win32") {
    const { pid } = child;
    void Promise.resolve(begun).then(async () => {
      const found = await watchLimits({ pid, cwd: execution.cwd, limits: execution.limits }, watching.signal);
      if (!found || watching.signal.aborted) return;
      excess = found;
      return killProcessTree(pid);
    });
  }

  try {
    const [code, killedBy] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
    watching.abort();
    const exit = stopped ? null : (code ?? 128 + os.signals[killedBy]);
    if (child.pid) await endProcesses(child.pid, mark);
    await Promise.race([drained, sleep(DRAIN_MS)]);
    const text = output.take();
    return { exit, output: excess ? `${text}\n${excess}` : text };
  } finally {
    watching.abort();
    clearTimeout(timer);
    signal.removeEventListener("abort", stop);
    reader?.destroy();
  }
}

/** Node gives a child sockets for pipes, and on Linux `echo > /dev/stderr` cannot open a socket. */
async function openPipe(path: string, output: Output): Promise<{ reader: Readable; writer: number }> {
  await promisify(execFile)("mkfifo", ["-m", "600", path]);
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const writer = openSync(path, constants.O_WRONLY);
  // One buffer is used for every read, so that a flood leaves no garbage outside the heap.
  const buffer = Buffer.allocUnsafe(2 ** 16);
  const onread = { buffer, callback: (length: number): void => output.add(buffer.subarray(0, length)) };
  return { reader: new Socket({ fd, writable: false, onread } as SocketConstructorOpts).resume(), writer };
}
