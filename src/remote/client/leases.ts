import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../run/errors";
import type { PoolOptions } from "../options";
import { Grant, LAPSE_MS, LeaseEnd, type LeaseRequest, VERSION } from "../protocol";
import { type Lease, openLease } from "./lease";
import { explainOutage, ping } from "./outages";
import { type Activity, findTimeout, type Server } from "./server";

export interface PoolListener {
  /** There is no server or no worker. It throws what the command is to fail with. */
  onOutage(message: string): never;
  onNotice(message: string): void;
}

/** The leases of one run. */
export interface Leases {
  /** Waits for as long as the workers are busy. */
  acquire(signal: AbortSignal): Promise<Lease>;
  releaseAll(): Promise<void>;
}

const PING_EVERY_MS = 2_000;
const LOOK_MS = { first: 15, longest: 200 };
const BUSY_NOTICE_MS = 10_000;
const STALLED_MS = 5_000;
/** A request that a dead client left in the queue goes after this. A live client asks again. */
const QUEUED_MS = 60 * 60 * 1000;

export function createLeases(
  server: Server,
  options: PoolOptions,
  wanted: Omit<LeaseRequest, "version" | "lease">,
  listener: PoolListener,
): Leases {
  const { queue } = options;
  const held = new Set<Lease>();
  let lastBorrowed = 0;

  /**
   * A task can wait for another that has no slot yet, while holding the last one. So a run whose copies all stand still
   * gets one more on a worker that it is on. That worker still runs no more copies' commands at once than it has slots.
   */
  function findLender(): Lease | undefined {
    for (const lease of held) if (lease.hasEnded()) held.delete(lease);
    const isStalled = [...held].every((lease) => lease.countIdleMs() > STALLED_MS);
    return isStalled && performance.now() - lastBorrowed > STALLED_MS ? [...held][0] : undefined;
  }

  /** Rejects when no worker answers. */
  async function watchForWorkers(signal: AbortSignal): Promise<never> {
    const since = performance.now();
    for (let wait = PING_EVERY_MS / 4; ; wait = PING_EVERY_MS) {
      await sleep(wait, undefined, { signal });
      await ping(server, options, signal);
      if (performance.now() - since > BUSY_NOTICE_MS)
        listener.onNotice(`Every worker of the queue ${queue} is busy, so commands wait for a free slot.`);
    }
  }

  /** Gives nothing if it is worth asking again. */
  async function awaitGrant(holder: Activity, mayBorrow: boolean, signal: AbortSignal): Promise<Grant | undefined> {
    for (let wait = LOOK_MS.first; ; wait = Math.min(wait * 1.5, LOOK_MS.longest)) {
      await sleep(wait, undefined, { signal });
      const { isOpen, wasStarted, details } = await holder.describe(signal);
      if (isOpen && details) return Grant.parse(details);
      if (isOpen && !wasStarted && mayBorrow && findLender()) return undefined;
      if (isOpen) continue;
      const end = await holder.result(signal).catch((error: unknown) => {
        if (findTimeout(error)) return {};
        throw error;
      });
      const { refusal } = LeaseEnd.parse(end);
      if (refusal) throw new UserError(refusal);
      return undefined;
    }
  }

  async function ask(lender: Lease | undefined, signal: AbortSignal): Promise<Lease | undefined> {
    if (lender) lastBorrowed = performance.now();
    const request: LeaseRequest = { ...wanted, version: VERSION, lease: randomUUID() };
    const holder = await server.start("lease", request, lender?.queue ?? queue, lender ? LAPSE_MS : QUEUED_MS);
    let grant: Grant | undefined;
    try {
      grant = await awaitGrant(holder, !lender, signal);
      return grant && openLease(server, holder, request.lease, grant);
    } finally {
      if (!grant) await holder.cancel();
    }
  }

  async function askUntilGranted(signal: AbortSignal): Promise<Lease> {
    let lease = await ask(undefined, signal);
    while (!lease) lease = await ask(findLender(), signal);
    held.add(lease);
    return lease;
  }

  return {
    async acquire(signal) {
      const done = new AbortController();
      const waiting = AbortSignal.any([signal, done.signal]);
      const asking = askUntilGranted(waiting);
      try {
        return await Promise.race([asking, watchForWorkers(waiting)]);
      } catch (error) {
        done.abort();
        // It may have been granted at this very moment.
        const withdrawing = asking.then((lease) => lease.release()).catch(() => {});
        await Promise.race([withdrawing, sleep(LOOK_MS.longest)]);
        signal.throwIfAborted();
        return listener.onOutage(explainOutage(error, options));
      } finally {
        done.abort();
      }
    },
    async releaseAll() {
      await Promise.all([...held].map((lease) => lease.release()));
    },
  };
}
