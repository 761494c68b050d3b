import { execFile } from "node:child_process";
import { readdir, readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

/** Every process of a command inherits this variable, by which one that has left the process group is found. */
export const MARKER_VARIABLE = "CREWBOARD_COMMAND";

const run = promisify(execFile);
const MAX_KILL_ROUNDS = 100;

/** Kills the process group of `leader`, and every process whose mark starts with `mark`. */
export async function endProcesses(leader: number, mark: string): Promise<void> {
  if (process.platform === "win32") return;
  kill(-leader);
  await endMarkedProcesses(mark);
}

export async function endMarkedProcesses(mark: string): Promise<void> {
  for (let round = 0; round < MAX_KILL_ROUNDS; round++) {
    const left = await findProcessesWith(`${MARKER_VARIABLE}=${mark}`);
    if (left.length === 0) return;
    left.forEach(kill);
    await sleep(10);
  }
}

/** Kills a process that is still running, with its descendants. */
export async function killProcessTree(leader: number): Promise<void> {
  if (process.platform !== "win32") return kill(-leader);
  // It fails only if the process has ended meanwhile.
  await run("taskkill", ["/pid", String(leader), "/t", "/f"], { windowsHide: true }).catch(() => {});
}

export function kill(pid: number): void {
  sendSignal(pid, "SIGKILL");
}

export function sendSignal(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended already.
  }
}

async function findProcessesWith(variable: string): Promise<number[]> {
  if (process.platform !== "linux") {
    const { stdout } = await run("/bin/ps", ["-xEww", "-o", "pid=,command="], { maxBuffer: 2 ** 28 });
    return stdout.split("\n").flatMap((line) => (line.includes(variable) ? Number.parseInt(line, 10) : []));
  }
  const pids = (await readdir("/proc")).map(Number).filter(Number.isInteger);
  const environments = await Promise.all(pids.map((pid) => readFile(`/proc/${pid}/environ`).catch(() => undefined)));
  return pids.filter((_, index) => environments[index]?.includes(variable));
}
