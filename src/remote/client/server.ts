import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import {
  ActivityExecutionAlreadyStartedError,
  type ActivityHandle,
  type ActivityOptions,
  Client,
  Connection,
  isGrpcServiceError,
  isRetryableError,
  TimeoutFailure,
} from "@temporalio/client";
import type { PoolOptions } from "../options";
import { decodeMessage, encodeMessage } from "../protocol";
import { createDataConverter, type Storage } from "../storage";

/** One standalone activity, which is tried once. */
export interface Activity {
  result(signal: AbortSignal): Promise<unknown>;
  /** `details` is the message of its latest heartbeat. */
  describe(signal: AbortSignal): Promise<{ isOpen: boolean; wasStarted: boolean; details?: unknown }>;
  /** Never fails: what cannot be cancelled times out. */
  cancel(): Promise<void>;
}

/** The Temporal server, as a client of the pool uses it. */
export interface Server {
  /** It fails unless a worker takes it from the queue within `waitMs`. */
  start(name: "lease" | "call" | "ping", message: unknown, queue: string, waitMs: number): Promise<Activity>;
  close(): Promise<void>;
}

/** A worker that is silent for this long counts as dead. */
const HEARTBEAT_TIMEOUT_MS = 8_000;
const REQUEST_MS = 10_000;
const CANCEL_MS = 1_500;
/** Heartbeats tell when an activity has died, so this only has to be longer than any task. */
const LONGEST_ACTIVITY = "30 days";
const RETRY_MS = [100, 300, 600, 1_000, 2_000];
const GRPC_STATUS = { permissionDenied: 7, unimplemented: 12, unauthenticated: 16 };

/** The errors behind an error, outermost first. */
export function listCauses(error: unknown): Error[] {
  return error instanceof Error ? [error, ...listCauses(error.cause)] : [];
}

export function findTimeout(error: unknown): TimeoutFailure | undefined {
  return listCauses(error).find((cause) => cause instanceof TimeoutFailure);
}

/** Whether the server answered, and will not serve this client however long it waits. */
export function isRefusedByServer(error: unknown): boolean {
  const { permissionDenied, unimplemented, unauthenticated } = GRPC_STATUS;
  return listCauses(error).some(
    (cause) =>
      cause.name === "NamespaceNotFoundError" ||
      (isGrpcServiceError(cause) && [permissionDenied, unimplemented, unauthenticated].includes(cause.code)),
  );
}

function isTransient(error: unknown): boolean {
  return listCauses(error).some((cause) => isGrpcServiceError(cause) && isRetryableError(cause));
}

export function connectToServer(options: PoolOptions, storage: Storage | undefined): Server {
  const { address, tls, apiKey, namespace, isLoopback } = options;
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const connection = Connection.lazy({
    address,
    tls,
    apiKey,
    interceptors: [],
    channelArgs: { "grpc.max_reconnect_backoff_ms": 1000, "grpc.enable_http_proxy": isLoopback ? 0 : 1 },
  });
  const client = new Client({ connection, namespace, dataConverter: createDataConverter(options, storage) });

  /** The SDK's own retries cannot be stopped, and one that comes after the connection is closed ends the process. */
  async function request<Result>(given: AbortSignal, send: () => Promise<Result>): Promise<Result> {
    const own = new AbortController();
    const signals = [given, closing.signal];
    const abort = (): void => own.abort();
    for (const signal of signals) signal.addEventListener("abort", abort);
    try {
      for (let attempt = 0; ; attempt++) {
        for (const signal of signals) signal.throwIfAborted();
        try {
          return await connection.withAbortSignal(own.signal, send);
        } catch (error) {
          const wait = RETRY_MS[attempt];
          if (wait === undefined || !isTransient(error)) throw error;
          await sleep(wait, undefined, { signal: own.signal });
        }
      }
    } finally {
      for (const signal of signals) signal.removeEventListener("abort", abort);
    }
  }

  function within<Result>(ms: number, signal: AbortSignal, send: () => Promise<Result>): Promise<Result> {
    return request(signal, () => connection.withDeadline(Date.now() + ms, send));
  }

  function toActivity(handle: ActivityHandle<Uint8Array>): Activity {
    return {
      result: (signal) => request(signal, () => handle.result()).then(decodeMessage),
      async describe(signal) {
        const found = await within(REQUEST_MS, signal, () => handle.describe({ includeHeartbeatDetails: true }));
        const details = found.hasHeartbeatDetails ? await found.getHeartbeatDetails<Uint8Array>() : undefined;
        return {
          isOpen: found.status === "RUNNING",
          wasStarted: found.lastStartedTime !== undefined,
          details: details && decodeMessage(details),
        };
      },
      cancel: () => request(AbortSignal.timeout(CANCEL_MS), () => handle.cancel("No longer wanted.")).catch(() => {}),
    };
  }

  return {
    async start(name, message, queue, waitMs) {
      const activity: ActivityOptions = {
        taskQueue: queue,
        scheduleToStartTimeout: waitMs,
        heartbeatTimeout: HEARTBEAT_TIMEOUT_MS,
        id: `crewboard-${name}-${randomUUID()}`,
        args: [encodeMessage(message)],
        startToCloseTimeout: LONGEST_ACTIVITY,
        retry: { maximumAttempts: 1 },
        idReusePolicy: "REJECT_DUPLICATE",
      };
      const starting = within(REQUEST_MS, closing.signal, () => client.activity.start(name, activity));
      const handle = await starting.catch((error: unknown) => {
        // An earlier try got through, and only its answer was lost.
        if (error instanceof ActivityExecutionAlreadyStartedError) return client.activity.getHandle(activity.id);
        throw error;
      });
      return toActivity(handle);
    },
    async close() {
      closing.abort();
      await connection.close();
    },
  };
}
