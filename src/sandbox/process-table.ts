import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { promisify } from "node:util";

export interface ProcessEntry {
  pid: number;
  parent: number;
  name: string;
  /** The letter that `ps` shows, such as R for running. */
  state: string;
  /** In bytes. Memory that it shares with other processes counts in full. */
  measureMemory(): number;
}

/** A process and its descendants, parents first. For Linux and macOS. */
export async function listProcessTree(root: number): Promise<ProcessEntry[]> {
  const all = process.platform === "linux" ? readProcFolder() : await runPs();
  const children = new Map<number, ProcessEntry[]>();
  for (const entry of all) {
    const siblings = children.get(entry.parent) ?? [];
    siblings.push(entry);
    children.set(entry.parent, siblings);
  }
  const tree = all.filter(({ pid }) => pid === root);
  for (const { pid } of tree) tree.push(...(children.get(pid) ?? []));
  return tree;
}

/** One of Linux's files about a process, which is empty once the process has ended. */
export function readProcessFile(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch {
    return "";
  }
}

/** The sum of some fields of such a file, which gives them in kB. */
export function sumKilobyteFields(text: string, names: string[]): number {
  const values = names.map((name) => Number(new RegExp(`^${name}:\\s*(\\d+)`, "m").exec(text)?.[1] ?? 0));
  return values.reduce((sum, value) => sum + value, 0) * 1024;
}

function readProcFolder(): ProcessEntry[] {
  const pids = readdirSync("/proc").map(Number).filter(Number.isInteger);
  return pids.map((pid) => {
    const [, name = "", state = "", parent] = /\((.*)\) (\S) (\d+)/s.exec(readProcessFile(pid, "stat")) ?? [];
    const measureMemory = (): number =>
      sumKilobyteFields(readProcessFile(pid, "status"), ["RssAnon", "RssShmem", "VmSwap"]);
    return { pid, parent: Number(parent), name, state, measureMemory };
  });
}

async function runPs(): Promise<ProcessEntry[]> {
  const { stdout } = await promisify(execFile)("/bin/ps", ["-axo", "pid=,ppid=,rss=,state=,ucomm="], {
    maxBuffer: 2 ** 28,
  });
  return stdout.split("\n").map((line) => {
    const [pid, parent, kilobytes, flags = "", name = ""] = line.trim().split(/\s+/);
    return {
      pid: Number(pid),
      parent: Number(parent),
      name,
      state: flags.charAt(0),
      measureMemory: () => Number(kilobytes) * 1024,
    };
  });
}
