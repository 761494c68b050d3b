import { basename } from "node:path";
import { Refusal } from "../../run/errors";
import { matcher } from "../../run/glob";
import { fromRepositoryPath } from "../../run/package-paths";
import { serial } from "../../run/serial";
import { type BackgroundProcess, type Command, type CommandResult, WorkerLost } from "../../sandbox/shell";
import type { Change, Copy, DroppedFile, Workspace } from "../../workspace/workspace";
import type { Edits, Job, News, Output, Progress } from "../protocol";
import { readTempEntries, writeTempEntries } from "../temp-files";
import type { Lease } from "./lease";
import { createPathTranslator, type PathTranslator } from "./paths";
import { prepareEdits, type Route, receiveEdits, sendCommit } from "./transfer";

/** A copy's twin on one worker, for as long as its lease lasts. The user's copy is the one that counts. */
export interface Twin {
  readonly lease: Lease;
  /** Brings the twin to the copy's base, unless it is there. */
  prepare(signal: AbortSignal): Promise<void>;
  run(command: Command, session?: number): Promise<CommandResult>;
  start(command: Command, session: number): Promise<BackgroundProcess>;
  /** Does `work` on the user's copy, once it holds what background commands have written. */
  whileInStep<Result>(work: () => Promise<Result>): Promise<Result>;
  hasStash(): boolean;
  listDropped(captured: readonly Change[]): Promise<DroppedFile[]>;
}

export interface TwinParts {
  workspace: Workspace;
  /** Globs, from the top of the repository, of the secret files that the user shares with workers. */
  sharedSecrets: readonly string[];
  /** Tells this run's setups from those of other runs. */
  scope: string;
  /** Whether the build caches of the worker's earlier copies must go, as for checks. */
  resetsCaches: boolean;
}

function toJob(command: Command, { toWorker }: PathTranslator): Job {
  const { services, hosts, strictPipes, limits, keptAtEachEnd, timeoutMs } = command;
  const env = Object.fromEntries(Object.entries(command.env).map(([name, value]) => [name, toWorker(value)]));
  return { command: toWorker(command.command), env, services, hosts, strictPipes, limits, keptAtEachEnd, timeoutMs };
}

/** Heartbeats repeat what earlier ones held. */
function reportNewOutput({ onOutput }: Command): ((progress: Progress) => void) | undefined {
  let seen = 0;
  if (!onOutput) return undefined;
  return ({ count, pieces }) => {
    if (count <= seen) return;
    for (const piece of pieces.slice(seen - count)) onOutput(piece);
    seen = count;
  };
}

export function openTwin(copy: Copy, lease: Lease, parts: TwinParts): Twin {
  const { workspace, sharedSecrets, scope, resetsCaches } = parts;
  const { mirror } = copy;
  const inTurn = serial();
  const refused = new Map<string, string>();
  /** Unset whenever it is not known what the twin holds. */
  let checkedOut: { base: string; paths: PathTranslator } | undefined;
  let since = 0;
  let hasStash = false;
  let running = 0;
  let hasLastingProcesses = false;
  const toRoute = (signal?: AbortSignal): Route => ({ workspace, lease, signal });

  async function checkOut(signal?: AbortSignal): Promise<PathTranslator> {
    const { base } = copy;
    if (checkedOut?.base === base) return checkedOut.paths;
    checkedOut = undefined;
    const [secretFiles] = await Promise.all([mirror.readSecretFiles(sharedSecrets), sendCommit(toRoute(signal), base)]);
    const remote = await lease.call("checkOut", { commit: base, secretFiles, resetsCaches }, { signal });
    await mirror.restart();
    refused.clear();
    checkedOut = { base, paths: createPathTranslator(copy, remote) };
    return checkedOut.paths;
  }

  /** Has `send` deliver the edits since the last time. If that fails, the twin is checked out afresh next time. */
  async function withEdits<Result>(
    signal: AbortSignal | undefined,
    send: (edits: Edits, paths: PathTranslator) => Promise<Result>,
  ): Promise<Result> {
    // Nothing has been asked to run yet, whatever became of the calls so far.
    const beforeStart = (error: unknown): never => {
      throw error instanceof WorkerLost ? new WorkerLost(false) : error;
    };
    const paths = await checkOut(signal).catch(beforeStart);
    try {
      const edits = running > 0 ? [] : await mirror.takeEdits({ ignored: true });
      return await send(await prepareEdits(toRoute(signal), edits).catch(beforeStart), paths);
    } catch (error) {
      checkedOut = undefined;
      throw error;
    }
  }

  async function receive(news: News | undefined, signal?: AbortSignal): Promise<void> {
    if (!news || news.version < since) return;
    const dropped = await receiveEdits(toRoute(signal), mirror, news.edits);
    for (const { path } of news.edits.list) refused.delete(path);
    for (const { path, reason } of dropped) refused.set(path, reason);
    since = news.version;
    hasStash = news.hasStash;
  }

  async function receiveIgnored(files: Output<"run">["ignored"], glob: string | undefined): Promise<void> {
    const isWanted = matcher(glob ? [glob] : []);
    const wanted = files.filter(({ path }) => isWanted(path));
    const ids = await workspace.objects.writeBlobs(wanted.map(({ content }) => content));
    const list = wanted.map(({ path }, at) => ({ path, file: { blob: ids[at] ?? "", mode: "100644" }, bytes: 0 }));
    await receiveEdits(toRoute(), mirror, { list, blobs: [] });
  }

  async function runThere(
    command: Command,
    session: number | undefined,
    edits: Edits,
    paths: PathTranslator,
  ): Promise<Output<"run">> {
    const { signal, exchange, setup } = command;
    const onProgress = reportNewOutput(command);
    running += 1;
    try {
      const names = exchange?.paths.map((path) => basename(path)) ?? [];
      const entries = (await readTempEntries(copy.temp, names)).map(paths.entryToWorker);
      const request = {
        job: toJob(command, paths),
        session,
        edits,
        since,
        setup: setup && { ...setup, scope },
        exchange: { names, entries, ignored: exchange?.ignored },
      };
      const ran = await lease.call("run", request, { signal, onProgress }).catch((error: unknown) => {
        // From a check, a refusal means that the user did not allow it, and the check is then passed over.
        throw error instanceof Refusal && command.strictPipes ? new Error(error.message) : error;
      });
      onProgress?.(ran.progress);
      await writeTempEntries(copy.temp, names, ran.entries.map(paths.entryFromWorker));
      return exchange ? { ...ran, result: { ...ran.result, output: paths.fromWorker(ran.result.output) } } : ran;
    } finally {
      running -= 1;
    }
  }

  return {
    lease,
    async prepare(signal) {
      if (checkedOut?.base !== copy.base) await inTurn(() => checkOut(signal));
    },
    async run(command, session) {
      const { signal, exchange } = command;
      hasLastingProcesses ||= session !== undefined && command.services.some(({ readsOnly }) => !readsOnly);
      const { ending } = await inTurn(() =>
        withEdits(signal, async (edits, paths) => {
          const ending = runThere(command, session, edits, paths);
          // A command that is started beside this one must not get there before the edits.
          if (edits.list.length > 0) await ending;
          return { ending };
        }),
      );
      const { result, news, ignored } = await ending;
      await inTurn(async () => {
        await receive(news, signal).catch((error: unknown) => {
          checkedOut = undefined;
          throw error instanceof WorkerLost ? new WorkerLost(true) : error;
        });
        await receiveIgnored(ignored, exchange?.ignored);
      });
      return result;
    },
    async start(command, session) {
      const { signal } = command;
      const id = await inTurn(() =>
        withEdits(signal, (edits, paths) =>
          lease.call("start", { job: toJob(command, paths), session, edits }, { signal }),
        ),
      );
      hasLastingProcesses = true;
      const result = lease.call("wait", id);
      const ended = result.catch(() => {});
      return {
        result,
        takeOutput: () => lease.call("takeOutput", id).catch(() => ""),
        async stop() {
          await lease.call("stop", id).catch(() => {});
          await ended;
        },
      };
    },
    whileInStep(work) {
      if (!hasLastingProcesses || running > 0 || lease.hasEnded()) return work();
      return inTurn(async () => {
        if (checkedOut?.base !== copy.base) return work();
        const syncing = withEdits(undefined, async (edits) => receive(await lease.call("sync", { edits, since })));
        // The next command tells of the loss.
        await syncing.catch((error: unknown) => (error instanceof WorkerLost ? undefined : Promise.reject(error)));
        return work();
      });
    },
    hasStash: () => hasStash,
    async listDropped(captured) {
      if (checkedOut?.base !== copy.base) return [];
      const there = await lease
        .call("listDropped", [...captured])
        .catch((error: unknown) => (error instanceof WorkerLost ? [] : Promise.reject(error)));
      const here = [...refused].map(([path, reason]) => ({ path: fromRepositoryPath(workspace.prefix, path), reason }));
      return [...here, ...there];
    },
  };
}
