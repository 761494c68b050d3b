import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { Context } from "@temporalio/activity";
import { createAgentSlots } from "../../agent/slots";
import { errorMessage, Refusal, UserError } from "../../run/errors";
import type { Shell } from "../../sandbox/shell";
import {
  type Answer,
  Call,
  decodeMessage,
  encodeMessage,
  type Grant,
  LAPSE_MS,
  LeaseRequest,
  OPERATIONS,
  PART_BYTES,
  type Progress,
  Request,
  splitIntoParts,
} from "../protocol";
import { type CallContext, type Handlers, openLeasedCopy } from "./operations";
import { openWorkerProject, type WorkerMachine } from "./projects";

type Activity = (message: Uint8Array) => Promise<Uint8Array>;

export interface Activities {
  lease: Activity;
  call: Activity;
  ping: Activity;
  isInUse(project: string): boolean;
}

interface Parts {
  machine: WorkerMachine;
  sandbox: Shell;
  slots: number;
  /** The worker's own queue. */
  queue: string;
  storage: string | undefined;
  log(line: string): void;
}

interface OpenLease {
  project: string;
  handlers: Handlers;
  partBytes: number;
  /** The parts of requests that are arriving, and of answers that are being fetched. */
  parts: Map<string, Uint8Array[]>;
  calls: Set<Promise<unknown>>;
  /** A server that has lost its state, or is not honest, can deliver a request twice. */
  seenRequests: Set<string>;
  lapse: NodeJS.Timeout;
  ended: AbortSignal;
}

/** A cancel reaches an activity only in the answer to a heartbeat, so this bounds the time that a stop takes. */
export const HEARTBEAT_MS = 400;
const LEASE_HEARTBEAT_MS = 1_500;
const OTHER_VERSION = "A worker runs another version of Crewboard. Give clients and workers the same one.";

async function withHeartbeats<Result>(ms: number, getDetails: () => unknown, work: Promise<Result>): Promise<Result> {
  const context = Context.current();
  const timer = setInterval(() => context.heartbeat(encodeMessage(getDetails())), ms);
  return work.finally(() => clearInterval(timer));
}

function toErrorAnswer(error: unknown): Answer {
  const message = errorMessage(error);
  if (error instanceof Refusal) return { type: "error", blame: "model", message };
  return { type: "error", blame: error instanceof UserError ? "user" : "bug", message: `On the worker: ${message}` };
}

async function answerRequest(lease: OpenLease, bytes: Uint8Array, context: CallContext): Promise<Answer> {
  const { operation, input } = Request.parse(decodeMessage(bytes));
  const handle = lease.handlers[operation] as (input: unknown, context: CallContext) => Promise<unknown>;
  const output = encodeMessage(await handle(OPERATIONS[operation].input.parse(input), context));
  const parts = splitIntoParts(output, lease.partBytes);
  if (parts.length === 1) return { type: "bytes", bytes: output };
  const id = randomUUID();
  lease.parts.set(id, parts);
  return { type: "inParts", id, parts: parts.length };
}

async function answerCall(lease: OpenLease, call: Call, context: CallContext): Promise<Answer> {
  const parts = lease.parts.get(call.id) ?? [];
  switch (call.type) {
    case "request":
    case "requestInParts":
      if (lease.seenRequests.has(call.id)) return { type: "ended", wasStarted: true };
      lease.seenRequests.add(call.id);
      lease.parts.delete(call.id);
      return answerRequest(lease, call.type === "request" ? call.request : Buffer.concat(parts), context);
    case "putPart":
      parts[call.index] = call.part;
      lease.parts.set(call.id, parts);
      return { type: "bytes", bytes: new Uint8Array() };
    case "takePart": {
      const bytes = parts[call.index] ?? new Uint8Array();
      delete parts[call.index];
      return { type: "bytes", bytes };
    }
  }
}

export function createActivities({ machine, sandbox, slots, queue, storage, log }: Parts): Activities {
  const leases = new Map<string, OpenLease>();
  const commandSlots = createAgentSlots(() => slots);

  async function hold(request: LeaseRequest, grant: Grant): Promise<void> {
    const context = Context.current();
    const project = await openWorkerProject(machine, request.project, request.prefix);
    const copy = openLeasedCopy({ project, owner: request.lease, sandbox, slot: commandSlots.createSlot() });
    const ending = new AbortController();
    setMaxListeners(0, ending.signal);
    const reason = new Promise<string>((resolve) => {
      ending.signal.addEventListener("abort", () => resolve(ending.signal.reason));
    });
    context.cancelled.catch(() => ending.abort("cancelled"));
    async function release(): Promise<Record<string, never>> {
      await copy.endProcesses();
      // After this call has been answered.
      setImmediate(() => ending.abort("released"));
      return {};
    }
    const lease: OpenLease = {
      project: request.project,
      handlers: { ...copy.handlers, renew: async () => ({}), release },
      partBytes: grant.sharesStorage ? PART_BYTES.throughStorage : PART_BYTES.throughServer,
      parts: new Map(),
      calls: new Set(),
      seenRequests: new Set(),
      lapse: setTimeout(() => ending.abort("lapsed"), LAPSE_MS),
      ended: ending.signal,
    };
    leases.set(request.lease, lease);
    log(`Lease ${request.lease} began.`);
    context.heartbeat(encodeMessage(grant));

    const why = await reason;
    clearTimeout(lease.lapse);
    leases.delete(request.lease);
    await copy.endProcesses();
    await Promise.all(lease.calls);
    // A call that was under way may have opened another session.
    await copy.endProcesses();
    await copy.clear({ keepsBase: why === "released" });
    log(`Lease ${request.lease} ended: ${why}.`);
  }

  return {
    ping: async () => encodeMessage({}),
    isInUse: (id) => [...leases.values()].some(({ project }) => project === id),
    async lease(message) {
      const request = LeaseRequest.safeParse(decodeMessage(message)).data;
      if (!request) return encodeMessage({ refusal: OTHER_VERSION });
      const grant: Grant = { queue, sharesStorage: storage !== undefined && storage === request.storage };
      try {
        await withHeartbeats(LEASE_HEARTBEAT_MS, () => grant, hold(request, grant));
        return encodeMessage({});
      } catch (error) {
        log(`Lease ${request.lease} failed: ${errorMessage(error)}`);
        return encodeMessage({ refusal: `A worker cannot hold a copy: ${errorMessage(error).slice(0, 500)}.` });
      }
    },
    async call(message) {
      const call = Call.safeParse(decodeMessage(message)).data;
      const lease = call && leases.get(call.lease);
      if (!lease) return encodeMessage({ type: "ended", wasStarted: false } satisfies Answer);
      lease.lapse.refresh();
      const signal = AbortSignal.any([Context.current().cancellationSignal, lease.ended]);
      const progress: Progress = { count: 0, pieces: [] };
      const answering = answerCall(lease, call, { signal, progress }).catch(
        (error: unknown): Answer => (signal.aborted ? { type: "ended", wasStarted: true } : toErrorAnswer(error)),
      );
      lease.calls.add(answering);
      const answer = await withHeartbeats(HEARTBEAT_MS, () => progress, answering);
      lease.calls.delete(answering);
      return encodeMessage(answer);
    },
  };
}
