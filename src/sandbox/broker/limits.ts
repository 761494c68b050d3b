import { statfsSync } from "node:fs";
import { totalmem } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { listProcessTree, type ProcessEntry, readProcessFile, sumKilobyteFields } from "../process-table";
import type { ResourceLimits } from "../shell";

// Usage is measured from outside. The kernel's own limits count each process by itself, break runtimes that reserve
// much address space, do not bind root, and leave no sign of which limit was reached.

const MB = 2 ** 20;
const POLL_MS = 250;
const DISK_RESERVE_MB = 1024;
/** The kernel counts threads too, and a browser or a JVM has dozens. */
const THREADS_PER_PROCESS = 8;
const DEFAULT_PROCESSES = 2048;

export interface Usage {
  memoryMb: number;
  processes: number;
  tmpMb: number;
  /** On the disk that holds the copy. */
  freeDiskMb: number;
}

export function withDefaultLimits(limits: ResourceLimits = {}): Required<ResourceLimits> {
  const machineMb = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY) / MB;
  return {
    memoryMb: limits.memoryMb ?? Math.max(4096, Math.round(machineMb / 2)),
    processes: limits.processes ?? DEFAULT_PROCESSES,
    tmpMb: limits.tmpMb ?? Math.max(1024, Math.round(machineMb / 4)),
  };
}

/** Lines of shell for Linux's sandbox, which hold a command that grows too fast for the next measurement. */
export function buildKernelLimits(limits: ResourceLimits | undefined): string[] {
  const threads = Math.max(withDefaultLimits(limits).processes, DEFAULT_PROCESSES) * THREADS_PER_PROCESS;
  return [
    // If the machine runs out of memory, the kernel kills the command rather than the user's programs.
    "{ echo 1000 > /proc/self/oom_score_adj; } 2>/dev/null",
    // This fails if the user's own limit is lower, which then holds.
    `ulimit -u ${threads} 2>/dev/null`,
  ];
}

/** Names the limit that a command has passed, and the way to raise it. */
export function describeExcess(
  usage: Usage,
  limits: Required<ResourceLimits>,
  freeDiskMbAtStart: number,
): string | undefined {
  const describe = (excess: string, flag: string, setting: string): string =>
    `[Killed: the command ${excess}. If it needs more, the user can raise that limit with ${flag} or crewboard.${setting}.]`;
  if (usage.processes > limits.processes)
    return describe(`ran more than ${limits.processes} processes at once`, "--max-processes", "maxProcesses");
  if (usage.memoryMb > limits.memoryMb)
    return describe(`used more than ${limits.memoryMb} MB of memory`, "--max-memory", "maxMemory");
  if (usage.tmpMb > limits.tmpMb)
    return describe(`kept more than ${limits.tmpMb} MB in /tmp and /dev/shm`, "--max-tmp", "maxTmp");
  if (usage.freeDiskMb < DISK_RESERVE_MB && freeDiskMbAtStart - usage.freeDiskMb > DISK_RESERVE_MB)
    return `[Killed: the disk filled up while the command ran, and has less than ${DISK_RESERVE_MB} MB left. If it needs more, the user must free some space.]`;
  return undefined;
}

/** Measures a command until it passes a limit, which is then described, or until `signal` aborts. */
export async function watchLimits(
  command: { pid: number; cwd: string; limits?: ResourceLimits },
  signal: AbortSignal,
): Promise<string | undefined> {
  const limits = withDefaultLimits(command.limits);
  const freeDiskMbAtStart = measureFileSystem(command.cwd).freeMb;
  for (;;) {
    await sleep(POLL_MS);
    if (signal.aborted) return undefined;
    // `ps` cannot start while the machine is out of processes. The next round tries again.
    const tree = await listProcessTree(command.pid).catch(() => []);
    const usage: Usage = {
      memoryMb: measureMemory(tree, limits.memoryMb),
      processes: tree.length,
      tmpMb: measureTmp(tree),
      freeDiskMb: measureFileSystem(command.cwd).freeMb,
    };
    const excess = describeExcess(usage, limits, freeDiskMbAtStart);
    if (excess) return excess;
  }
}

function measureMemory(tree: ProcessEntry[], limitMb: number): number {
  const roughMb = tree.reduce((sum, entry) => sum + entry.measureMemory(), 0) / MB;
  if (roughMb <= limitMb || process.platform !== "linux") return roughMb;
  // Forked workers share most of their memory. Counting it once is slow, so that is done only near the limit.
  const shares = tree.map((entry) => {
    const rollup = readProcessFile(entry.pid, "smaps_rollup");
    return rollup ? sumKilobyteFields(rollup, ["Pss", "SwapPss"]) : entry.measureMemory();
  });
  return shares.reduce((sum, bytes) => sum + bytes, 0) / MB;
}

/** In Linux's sandbox, `/tmp`, `/dev/shm` and every hidden folder is a writable file system in memory. */
function measureTmp(tree: ProcessEntry[]): number {
  const launchers = tree.filter(({ name }) => name === "bwrap").map(({ pid }) => pid);
  // Until this process exists, the sandbox's mounts are not in place.
  const inside = tree.find(({ parent, name }) => launchers.includes(parent) && name !== "bwrap");
  if (!inside) return 0;
  const folders = readProcessFile(inside.pid, "mountinfo")
    .split("\n")
    .flatMap((line) => /^\S+ \S+ \S+ \/ (\S+) rw\b.* - tmpfs /.exec(line)?.[1] ?? [])
    .map((folder) => folder.replace(/\\(\d{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8))));
  const sizes = [...new Set(folders)].map((folder) => measureFileSystem(`/proc/${inside.pid}/root${folder}`).usedMb);
  return sizes.reduce((sum, size) => sum + size, 0);
}

function measureFileSystem(path: string): { usedMb: number; freeMb: number } {
  try {
    const { bsize, blocks, bfree, bavail } = statfsSync(path);
    return { usedMb: ((blocks - bfree) * bsize) / MB, freeMb: (bavail * bsize) / MB };
  } catch {
    // The command has just ended.
    return { usedMb: 0, freeMb: Number.POSITIVE_INFINITY };
  }
}
