import { randomBytes, randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { withLock } from "../../disk/lock";
import { writeWhole } from "../../disk/whole-file";
import { UserError } from "../../run/errors";
import { toRepositoryPath } from "../../run/package-paths";
import { serial } from "../../run/serial";
import { type Command, type Sandbox, type Session, WorkerLost } from "../../sandbox/shell";
import type { Copy, Workspace } from "../../workspace/workspace";
import type { PoolOptions } from "../options";
import { openStorage } from "../storage";
import { createLeases, type PoolListener } from "./leases";
import { explainOutage, ping } from "./outages";
import { readFromBoth } from "./reading";
import { connectToServer } from "./server";
import { openTwin, type Twin } from "./twin";

/** A pool of workers, behind the two interfaces that a run uses on the user's own machine. */
export interface Pool {
  /** Preparing one of its copies for commands leases a twin of it on a worker. */
  workspace: Workspace;
  /** Runs each command in the twin of the copy that is its `cwd`. Closing it ends every lease. */
  sandbox: Sandbox;
}

interface PoolParts extends PoolListener {
  options: PoolOptions;
  workspace: Workspace;
  /** The project's private folder. */
  dir: string;
  /** Globs of the secret files that the user shares with workers. */
  sharedSecrets: readonly string[];
}

/** Random, so that no other project can name this one's files on a worker. */
function loadProjectId(dir: string): Promise<string> {
  const folder = join(dir, "remote");
  const file = join(folder, "project-id");
  return withLock(folder, async () => {
    const kept = existsSync(file) ? readFileSync(file, "utf8") : "";
    if (/^[0-9a-f]{32}$/.test(kept)) return kept;
    const id = randomBytes(16).toString("hex");
    await writeWhole(file, id, { mode: 0o600 });
    return id;
  });
}

/** Throws a `UserError` that says why, unless a worker answers. */
export async function requireWorker(options: PoolOptions): Promise<void> {
  const server = connectToServer(options, undefined);
  try {
    await ping(server, options, new AbortController().signal);
  } catch (cause) {
    throw new UserError(explainOutage(cause, options), { cause });
  } finally {
    await server.close();
  }
}

/** Connects when a first command needs a worker. */
export async function openPool(parts: PoolParts): Promise<Pool> {
  const { options, workspace } = parts;
  const { prefix } = workspace;
  const [storage, project] = await Promise.all([openStorage(options), loadProjectId(parts.dir)]);
  const server = connectToServer(options, storage);
  const leases = createLeases(server, options, { project, prefix, storage: storage?.id }, parts);
  const sharedSecrets = parts.sharedSecrets.map((glob) => toRepositoryPath(prefix, glob));
  const twinParts = { workspace, sharedSecrets, scope: randomUUID() };
  const closing = new AbortController();
  /** By the root of the user's copy. A twin whose worker is lost stays until a command has been told. */
  const twins = new Map<string, Twin>();
  let sessionCount = 0;

  async function withTwin<Result>(root: string, work: (twin: Twin) => Promise<Result>): Promise<Result> {
    const twin = twins.get(root);
    try {
      if (!twin || twin.lease.hasEnded()) throw new WorkerLost(false);
      return await work(twin);
    } catch (error) {
      if (error instanceof WorkerLost && twins.get(root) === twin) twins.delete(root);
      throw error;
    }
  }

  function toRemoteCopy(copy: Copy): Copy {
    const { root } = copy;
    const inTurn = serial();
    let resetsCaches = false;

    async function leaveWorker(): Promise<void> {
      const twin = twins.get(root);
      twins.delete(root);
      await twin?.lease.release();
    }

    async function prepare(signal: AbortSignal): Promise<void> {
      if (!twins.has(root))
        twins.set(root, openTwin(copy, await leases.acquire(signal), { ...twinParts, resetsCaches }));
      await withTwin(root, (twin) => twin.prepare(signal)).catch((error: unknown) => {
        throw error instanceof WorkerLost ? new WorkerLost(false) : error;
      });
    }

    return {
      ...copy,
      ...readFromBoth(copy, () => twins.get(root)?.lease),
      get base() {
        return copy.base;
      },
      async prepareForCommands(signal) {
        await inTurn(() => prepare(AbortSignal.any([closing.signal, ...(signal ? [signal] : [])])));
        // The worker adds what its own copy needs.
        return { env: {}, path: [], readable: [], envFiles: [] };
      },
      async resetCaches() {
        resetsCaches = true;
      },
      // Nothing was built on this machine, and what an earlier owner left here must not be kept.
      async keepCaches() {},
      hasStash: () => twins.get(root)?.hasStash() ?? false,
      async listDropped(captured, written) {
        const found = await Promise.all([copy.listDropped(captured, written), twins.get(root)?.listDropped(captured)]);
        return [...new Map(found.flatMap((files = []) => files).map((file) => [file.path, file])).values()];
      },
      leaveWorker,
      release: () => leaveWorker().then(copy.release),
    };
  }

  function openSession(): Session {
    sessionCount += 1;
    const id = sessionCount;
    let used: Twin | undefined;
    function enter<Result>({ cwd }: Command, work: (twin: Twin) => Promise<Result>): Promise<Result> {
      used = twins.get(cwd);
      return withTwin(cwd, work);
    }
    return {
      run: (command) => enter(command, (twin) => twin.run(command, id)),
      start: (command) => enter(command, (twin) => twin.start(command, id)),
      whilePaused: (work) => (used ? used.whileInStep(work) : work()),
      async close() {
        // A worker that cannot be told ends the processes when the lease lapses.
        await used?.lease.call("closeSession", id).catch(() => {});
      },
    };
  }

  return {
    workspace: {
      ...workspace,
      claimCopy: (owner, commit) => workspace.claimCopy(owner, commit).then(toRemoteCopy),
      reclaimCopy: (owner) => workspace.reclaimCopy(owner).then((copy) => copy && toRemoteCopy(copy)),
    },
    sandbox: {
      // A worker does not start without a sandbox.
      problem: async () => undefined,
      run: (command) => withTwin(command.cwd, (twin) => twin.run(command)),
      connect: () => Promise.reject(new Error("Language servers do not run on workers.")),
      openSession,
      async close() {
        closing.abort();
        await leases.releaseAll();
        await server.close();
      },
    },
  };
}
