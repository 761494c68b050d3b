import { readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { listProcessTree, type ProcessEntry, readProcessFile } from "./process-table";
import { kill, sendSignal } from "./processes";

export interface PausedTree {
  /** Kills the tree if any of it has run since it was suspended, and says whether it did. */
  endIfWoken(): Promise<boolean>;
  resume(): void;
}

interface Thread {
  pid: number;
  isAwake: boolean;
  /** Changes whenever the thread has had a processor. Only Linux tells. */
  switches?: string;
}

const PAUSE_WITHIN_MS = 10_000;
const ENDED = /[ZX]/;
/** A parent waits here, and cannot be suspended, until its child from `vfork` starts a program. */
const WAITS_FOR_CHILD = /kernel_clone|fork/;

function listThreadIds(pid: number): string[] {
  try {
    return readdirSync(`/proc/${pid}/task`);
  } catch {
    // It has ended meanwhile.
    return [];
  }
}

function listThreads({ pid, state }: ProcessEntry): Thread[] {
  if (process.platform !== "linux") return ENDED.test(state) ? [] : [{ pid, isAwake: state !== "T" }];
  return listThreadIds(pid).flatMap((id) => {
    const status = readProcessFile(pid, `task/${id}/status`);
    const letter = /^State:\s*(\S)/m.exec(status)?.[1];
    if (!letter || ENDED.test(letter)) return [];
    const isWaiting = letter === "D" && WAITS_FOR_CHILD.test(readProcessFile(pid, `task/${id}/wchan`));
    const switches = status.match(/^\w+_ctxt_switches:.*/gm)?.join();
    return { pid, isAwake: letter.toUpperCase() !== "T" && !isWaiting, switches };
  });
}

async function readThreads(leader: number): Promise<Thread[]> {
  return (await listProcessTree(leader)).flatMap(listThreads);
}

/**
 * Suspends a process and its descendants. Any that keep running are killed.
 * A suspended process can still be woken, as by a timer that it set to send SIGCONT.
 */
export async function pauseProcessTree(leader: number): Promise<PausedTree> {
  const deadline = Date.now() + PAUSE_WITHIN_MS;
  let still: Thread[] = [];
  for (;;) {
    const threads = await readThreads(leader);
    const awake = threads.filter(({ isAwake }) => isAwake);
    if (awake.length === 0 && isDeepStrictEqual(threads, still)) break;
    still = threads;
    const signal = Date.now() > deadline ? "SIGKILL" : "SIGSTOP";
    if (awake.length > 0) for (const { pid } of threads) sendSignal(pid, signal);
    await sleep(1);
  }
  return {
    async endIfWoken() {
      const threads = await readThreads(leader);
      if (isDeepStrictEqual(threads, still)) return false;
      for (const { pid } of threads) kill(pid);
      return true;
    },
    resume() {
      for (const { pid } of still) sendSignal(pid, "SIGCONT");
    },
  };
}
