import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { version as SDK_VERSION } from "@temporalio/common/package.json";
import type * as Temporal from "@temporalio/worker";
import { hasCode } from "../../disk/error-code";
import { type Lock, tryLock } from "../../disk/lock";
import { errorMessage, UserError } from "../../run/errors";
import { openSandbox } from "../../sandbox/confined";
import { gitProblem } from "../../workspace/open";
import type { PoolOptions } from "../options";
import { toPingQueue } from "../protocol";
import { createDataConverter, openStorage, removeAbandonedPayloads } from "../storage";
import { createActivities, HEARTBEAT_MS } from "./activities";
import { removeCopies, removeUnusedProjects } from "./projects";

export interface WorkerParts {
  options: PoolOptions;
  /** How many copies it holds at once. */
  slots: number;
  /** Crewboard's own folder, which commands cannot see. */
  home: string;
  env: NodeJS.ProcessEnv;
  log(line: string): void;
  /** Ends the worker, and with it every lease and process. */
  signal: AbortSignal;
}

const PACKAGE = "@temporalio/worker";
const TIDY_EVERY_MS = 60 * 60 * 1000;
/** Slots bound the work. This only has to leave room for every call of every lease. */
const CALLS_AT_ONCE = 2_000;

/** It has native code, so it is not bundled. */
async function loadTemporal(): Promise<typeof Temporal> {
  try {
    return await import("@temporalio/worker");
  } catch (cause) {
    if (!hasCode(cause, "ERR_MODULE_NOT_FOUND")) throw cause;
    throw new UserError(
      `A worker needs the package ${PACKAGE}. Install it beside Crewboard: \`npm install --global ${PACKAGE}@${SDK_VERSION}\`, or without --global if Crewboard is in a folder's own node_modules.`,
      { cause },
    );
  }
}

/** Workers that share a home each get a folder of their own, and one that starts again gets its caches back. */
function claimFolder(home: string): { dir: string; lock: Lock } {
  if (/['"\\$`\p{Cc}]/u.test(home))
    throw new UserError(`A worker's folder needs a path without quotes, "$" or "\\". Set CREWBOARD_HOME to one.`);
  for (let number = 0; ; number++) {
    const dir = join(home, "workers", String(number));
    const lock = tryLock(dir);
    if (lock) return { dir, lock };
  }
}

async function connect(temporal: typeof Temporal, { options, log }: WorkerParts): Promise<Temporal.NativeConnection> {
  const { address, tls, apiKey } = options;
  temporal.Runtime.install({
    shutdownSignals: [],
    logger: new temporal.DefaultLogger("WARN", ({ message }) => {
      if (!message.startsWith("No workflows registered")) log(`Temporal: ${message}`);
    }),
    telemetryOptions: { logging: { filter: { core: "ERROR", other: "ERROR" }, forward: {} } },
  });
  try {
    return await temporal.NativeConnection.connect({ address, tls, apiKey });
  } catch (cause) {
    throw new UserError(`The Temporal server at ${address} cannot be reached: ${errorMessage(cause)}`, { cause });
  }
}

async function runAll(workers: readonly Temporal.Worker[], signal: AbortSignal): Promise<void> {
  function stop(): void {
    for (const worker of workers) if (worker.getState() === "RUNNING") worker.shutdown();
  }
  const runs = workers.map((worker) => worker.run().finally(stop));
  signal.addEventListener("abort", stop);
  if (signal.aborted) stop();
  await Promise.allSettled(runs);
  await Promise.all(runs);
}

/** Serves the pool's queue until the signal aborts. */
export async function serve(parts: WorkerParts): Promise<void> {
  const { options, slots, home, env, log, signal } = parts;
  const { address, namespace, queue } = options;
  if (process.platform !== "linux") throw new UserError("A worker runs only on Linux.");
  const temporal = await loadTemporal();
  const { rgPath: ripgrep } = await import("@vscode/ripgrep");
  const storage = await openStorage(options);
  // The key may be in a folder that commands can read, such as /etc.
  const hidden = [home, storage?.folder, env.TEMPORAL_TLS_CLIENT_KEY_PATH].flatMap((path) => path || []);
  const findProjectPaths = async () => ({ folder: home, checkouts: [], private: hidden });
  const sandbox = openSandbox({ env, ripgrep, findProjectPaths });
  const { dir, lock } = claimFolder(home);
  const machine = { dir, env, ripgrep };
  let connection: Temporal.NativeConnection | undefined;
  let tidying: NodeJS.Timeout | undefined;
  try {
    const [problems] = await Promise.all([Promise.all([gitProblem(env), sandbox.problem()]), removeCopies(machine)]);
    const problem = problems.find(Boolean);
    if (problem) throw new UserError(`A worker always needs git and the sandbox. ${problem}`);
    connection = await connect(temporal, parts);

    const ownQueue = `${queue}:${randomUUID()}`;
    const activities = createActivities({ machine, sandbox, slots, queue: ownQueue, storage: storage?.id, log });
    const { lease, call, ping } = activities;
    const dataConverter = createDataConverter(options, storage);
    const common = { connection, namespace, dataConverter, maxHeartbeatThrottleInterval: HEARTBEAT_MS / 2 };
    const queues: Temporal.WorkerOptions[] = [
      { taskQueue: ownQueue, activities: { lease, call }, maxConcurrentActivityTaskExecutions: CALLS_AT_ONCE },
      { taskQueue: toPingQueue(queue), activities: { ping }, maxConcurrentActivityTaskPolls: 1 },
      // One request at a time, so that leases are spread over the workers.
      {
        taskQueue: queue,
        activities: { lease },
        maxConcurrentActivityTaskExecutions: slots,
        maxConcurrentActivityTaskPolls: 1,
      },
    ];
    const workers = await Promise.all(queues.map((own) => temporal.Worker.create({ ...common, ...own })));

    function tidy(): void {
      const removing = [removeUnusedProjects(machine, activities.isInUse), storage && removeAbandonedPayloads(storage)];
      Promise.all(removing).catch((error: unknown) => log(`Could not tidy up: ${errorMessage(error)}`));
    }
    tidy();
    tidying = setInterval(tidy, TIDY_EVERY_MS);
    log(`Serving the queue ${queue} at ${address}, with ${slots} ${slots === 1 ? "slot" : "slots"}, in ${dir}.`);
    await runAll(workers, signal);
  } finally {
    clearInterval(tidying);
    await sandbox.close();
    await connection?.close().catch(() => {});
    lock.release();
  }
}
