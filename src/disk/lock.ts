import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { hasCode } from "./error-code";

// A folder's lock is its entry `lock`. It is released as soon as the process that holds it has died, even by a crash.

export interface Lock {
  release(): void;
}

/** macOS and Windows lock a file as it is opened with this flag, which Node passes on but has no name for. */
const O_EXLOCK = { darwin: 0x20, win32: 0x1000_0000 }[process.platform as string];

const POLL_MS = 10;

function lockByOpening(path: string, flag: number): Lock | undefined {
  const { O_CREAT, O_RDWR, O_NONBLOCK = 0 } = fs.constants;
  try {
    let file: number | undefined = fs.openSync(path, O_CREAT | O_RDWR | O_NONBLOCK | flag);
    return {
      release() {
        if (file !== undefined) fs.closeSync(file);
        file = undefined;
      },
    };
  } catch (error) {
    if (hasCode(error, "EAGAIN", "EBUSY")) return undefined;
    throw error;
  }
}

/** Identifies a running Linux process, even if its pid is reused later. Gives nothing for a dead process or a zombie. */
function readProcessIdentity(pid: number): string | undefined {
  try {
    const stat = fs.readFileSync(`/proc/${pid}/stat`, "latin1");
    const [state, ...fields] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    if (state === "Z" || state === "X") return undefined;
    const startTime = fields[18];
    const boot = fs.readFileSync("/proc/sys/kernel/random/boot_id", "latin1").trim();
    return `${pid}_${startTime}_${boot}`;
  } catch (error) {
    if (hasCode(error, "ENOENT", "ESRCH")) return undefined;
    throw error;
  }
}

function listHolders(path: string): string[] {
  try {
    return fs.readdirSync(path);
  } catch (error) {
    if (hasCode(error, "ENOENT")) return [];
    throw error;
  }
}

function isAlive(holder: string): boolean {
  return holder.startsWith(`${readProcessIdentity(Number.parseInt(holder, 10))}_`);
}

/**
 * The lock is a folder with one file, named after its holder. A folder can be renamed onto an empty one only, and no
 * two holders share a name, so clearing a dead holder's file can never take the lock from a live one.
 */
function lockByRenaming(path: string): Lock | undefined {
  for (const holder of listHolders(path)) {
    if (isAlive(holder)) return undefined;
    fs.rmSync(join(path, holder), { force: true });
  }
  const holder = `${readProcessIdentity(process.pid)}_${randomUUID()}`;
  const candidate = fs.mkdtempSync(`${path}-`);
  try {
    fs.writeFileSync(join(candidate, holder), "");
    fs.renameSync(candidate, path);
    return { release: () => fs.rmSync(join(path, holder), { force: true }) };
  } catch (error) {
    fs.rmSync(candidate, { recursive: true, force: true });
    if (hasCode(error, "ENOTEMPTY", "EEXIST")) return undefined;
    throw error;
  }
}

/** Takes the lock of `dir`, creating the folder if necessary, unless anyone holds it, in this process or another. */
export function tryLock(dir: string): Lock | undefined {
  fs.mkdirSync(dir, { recursive: true });
  const path = join(dir, "lock");
  return O_EXLOCK ? lockByOpening(path, O_EXLOCK) : lockByRenaming(path);
}

export function isLocked(dir: string): boolean {
  const path = join(dir, "lock");
  if (!O_EXLOCK) return listHolders(path).some(isAlive);
  if (!fs.existsSync(path)) return false;
  const probe = lockByOpening(path, O_EXLOCK);
  probe?.release();
  return !probe;
}

const waiting = new Set<{ dir: string }>();

async function waitForLock(dir: string, signal?: AbortSignal): Promise<Lock> {
  const turn = { dir: resolve(dir) };
  waiting.add(turn);
  try {
    for (;;) {
      signal?.throwIfAborted();
      const isFirst = [...waiting].find((other) => other.dir === turn.dir) === turn;
      if (isFirst) {
        const lock = tryLock(dir);
        if (lock) return lock;
      }
      await sleep(POLL_MS);
    }
  } finally {
    waiting.delete(turn);
  }
}

/** Does `work` under the lock. Callers in one process go in the order they came; `signal` ends only the wait. */
export async function withLock<T>(dir: string, work: () => T | Promise<T>, signal?: AbortSignal): Promise<T> {
  const lock = await waitForLock(dir, signal);
  try {
    return await work();
  } finally {
    lock.release();
  }
}
