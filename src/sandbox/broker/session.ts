import { type PausedTree, pauseProcessTree } from "../pause";
import type { CommandResult } from "../shell";
import type { Control } from "./execute";
import { type JobRunner, removeQuietly, type Shared } from "./jobs";
import { hasOwnLoopback, type Network, openNetwork } from "./network";
import { collectOutput } from "./output";
import type { BrokerSetup, Job } from "./protocol";
import { prepareServices, type ServiceScripts } from "./service-scripts";
import { type Standby, startStandby } from "./standby";

// Each job of a session is confined, limited and ended by itself. They share only a loopback and their services.

export interface BrokerSession {
  run(job: Job, control: Control): Promise<CommandResult>;
  /** Suspends the services and the background jobs. */
  pause(): Promise<undefined>;
  /** Kills those that have run since they were suspended, and says whether there were any. */
  endWoken(): Promise<boolean>;
  resume(): undefined;
  /** Ends the services. The session's other jobs have ended already. */
  close(): Promise<void>;
}

/** The job in which the services run. On Linux it also holds the port through which every job reaches the proxy. */
interface ServiceJob {
  definitions: string;
  scripts: ServiceScripts;
  /** Set if it has ended by itself, as at a limit. */
  result?: CommandResult;
  stop(): Promise<void>;
}

const READY = "The services are ready.";
const WAIT_FOR_EVER = `echo ${READY}; exec sleep 2147483647`;
const BACKGROUND_START_MS = 120_000;
/** A command that follows sooner is of the same reply, and would gain nothing. */
const STANDBY_AFTER_MS = 250;

export function createSession(setup: BrokerSetup, runner: JobRunner): BrokerSession {
  const lastingPids = new Set<number>();
  const folders: string[] = [];
  let network: Network | undefined;
  let serviceJob: ServiceJob | undefined;
  let standby: Standby | undefined;
  let standbyTimer: NodeJS.Timeout | undefined;
  let paused: PausedTree[] = [];

  async function runLasting(job: Job, control: Control, shared: Shared): Promise<CommandResult> {
    let leader = 0;
    const onSpawn = (pid: number): void => {
      leader = pid;
      lastingPids.add(pid);
      control.onSpawn?.(pid);
    };
    return runner.run(job, { ...control, onSpawn }, shared).finally(() => lastingPids.delete(leader));
  }

  /** Gives a result only if they did not start. */
  async function startServices(job: Job, signal: AbortSignal): Promise<CommandResult | undefined> {
    const folder = await runner.makeFolder();
    // It is not removed sooner, since a background job could swap a part of it for a link meanwhile.
    folders.push(folder);
    const scripts = await prepareServices(setup, job.services, folder);
    const controller = new AbortController();
    const giveUp = (): void => controller.abort();
    const timer = setTimeout(giveUp, job.timeoutMs ?? BACKGROUND_START_MS);
    signal.addEventListener("abort", giveUp);
    if (signal.aborted) giveUp();

    let onReady = (): void => {};
    const ready = new Promise<undefined>((resolve) => {
      onReady = () => resolve(undefined);
    });
    const output = collectOutput((text) => {
      if (text.includes(READY)) onReady();
    });
    const readOnly = job.services.every(({ readsOnly }) => readsOnly);
    const waiting: Job = { ...job, command: WAIT_FOR_EVER, timeoutMs: undefined, readOnly };
    if (readOnly) waiting.envFiles = [];
    const ended = runLasting(waiting, { signal: controller.signal, output }, { network, services: scripts });
    const failure = await Promise.race([ready, ended]).finally(() => {
      clearTimeout(timer);
      signal.removeEventListener("abort", giveUp);
    });
    if (failure) return failure;

    const started: ServiceJob = {
      definitions: JSON.stringify(job.services),
      scripts: { ...scripts, start: [] },
      async stop() {
        controller.abort();
        await finished;
      },
    };
    const finished = ended.then(
      (result) => {
        started.result = result;
      },
      () => {},
    );
    serviceJob = started;
    return undefined;
  }

  async function stopStaleServices(job: Job, { output }: Control): Promise<void> {
    if (!serviceJob) return;
    const { result, definitions, stop } = serviceJob;
    if (!result && definitions === JSON.stringify(job.services)) return;
    serviceJob = undefined;
    await stop();
    const cause = result?.output.replace(READY, "").trim();
    if (definitions !== "[]")
      output.add(Buffer.from(`[The services had to end, and their data is lost.]${cause ? ` ${cause}` : ""}\n`));
  }

  /** Any other must be gone before a job starts, since it may hold the proxy's port. */
  async function takeStandby(job?: Job): Promise<Standby | undefined> {
    clearTimeout(standbyTimer);
    const taken = standby;
    standby = undefined;
    if (job?.timeoutMs !== undefined && !serviceJob?.result && taken?.fits(job)) return taken;
    await taken?.discard();
    return undefined;
  }

  /** Setting up Linux's sandbox takes most of a short command's time, so it is done while the model thinks. */
  function planStandby(job: Job): void {
    clearTimeout(standbyTimer);
    if (!network || job.strictPipes) return;
    standbyTimer = setTimeout(() => {
      standby ??= startStandby(runner, job, { network, services: serviceJob?.scripts });
    }, STANDBY_AFTER_MS);
  }

  async function runAfresh(job: Job, control: Control): Promise<CommandResult> {
    const isBackground = job.timeoutMs === undefined;
    if (hasOwnLoopback(setup)) network ??= await openNetwork(setup.bash);
    await stopStaleServices(job, control);
    if (!serviceJob && (job.services.length > 0 || (isBackground && network))) {
      const failure = await startServices(job, control.signal);
      if (failure) return failure;
    }
    if (job.command === "") return { exit: 0, output: "", blockedHosts: [] };
    const shared = { network, services: serviceJob?.scripts };
    return isBackground ? runLasting(job, control, shared) : runner.run(job, control, shared);
  }

  return {
    async run(job, control) {
      const ready = await takeStandby(job);
      const result = await (ready ? ready.run(job, control) : runAfresh(job, control));
      const hasServices = serviceJob !== undefined || job.services.length === 0;
      if (job.timeoutMs !== undefined && hasServices) planStandby(job);
      return result;
    },
    async pause() {
      // With no sandbox, a process needs no trick to reach the user's files.
      if (setup.confinement) paused = await Promise.all([...lastingPids].map(pauseProcessTree));
    },
    async endWoken() {
      const ended = await Promise.all(paused.map((tree) => tree.endIfWoken()));
      return ended.includes(true);
    },
    resume() {
      for (const tree of paused.splice(0)) tree.resume();
    },
    async close() {
      await takeStandby();
      await serviceJob?.stop();
      network?.close();
      network = undefined;
      await Promise.all(folders.map(removeQuietly));
    },
  };
}
