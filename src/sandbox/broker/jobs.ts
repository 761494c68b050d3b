import { mkdir, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { type CommandResult, quote } from "../shell";
import { type Control, execute } from "./execute";
import type { Network } from "./network";
import type { OsSandbox } from "./os-sandbox";
import type { BrokerSetup, Job } from "./protocol";
import { type Preamble, writeScript } from "./script";
import { prepareServices, type ServiceScripts } from "./service-scripts";

/** What a job has in common with the others of its session. */
export interface Shared {
  network?: Network;
  services?: ServiceScripts;
}

export interface JobRunner {
  /** Returns once all of the job's processes have ended. Unless it shares services, it starts its own. */
  run(job: Job, control: Control, shared?: Shared): Promise<CommandResult>;
  /** A new folder in the broker's own, for the caller to remove. */
  makeFolder(): Promise<string>;
  close(): Promise<void>;
}

export function createJobRunner(setup: BrokerSetup): JobRunner {
  const { bash, scratch, confinement } = setup;
  let osSandbox: Promise<OsSandbox> | undefined;
  let folderCount = 0;

  async function makeFolder(): Promise<string> {
    folderCount += 1;
    const folder = join(scratch, `${folderCount}`);
    await mkdir(folder);
    return folder;
  }

  async function run(job: Job, control: Control, shared: Shared = {}): Promise<CommandResult> {
    if (confinement)
      osSandbox ??= import("./os-sandbox").then(({ startOsSandbox }) => startOsSandbox(setup, confinement));
    const sandbox = await osSandbox;
    const folder = await makeFolder();
    const pipe = `${folder}.pipe`;
    try {
      const services = shared.services ?? (await prepareServices(setup, job.services, folder));
      const prepareLine = async (preamble: Preamble): Promise<string> =>
        `exec ${quote(bash)} ${quote(await writeScript(setup, job, folder, preamble, services))}`;
      const mark = `${basename(scratch)}/${basename(folder)}/`;
      const executeLine = (line: string): ReturnType<typeof execute> =>
        execute({ bash, line, mark, pipe, cwd: job.cwd, limits: job.limits, timeoutMs: job.timeoutMs }, control);
      const own = { folders: [folder, services.folder], network: shared.network };
      if (sandbox) return await sandbox.run(job, own, { prepareLine, executeLine });
      const result = await executeLine(await prepareLine({ lines: [], temp: job.temp }));
      return { ...result, blockedHosts: [] };
    } finally {
      await Promise.all([removeQuietly(folder), removeQuietly(pipe)]);
    }
  }

  return {
    run,
    makeFolder,
    async close() {
      await osSandbox?.then((sandbox) => sandbox.close()).catch(() => {});
    },
  };
}

/** A command can leave files that are not removable, which is no reason to lose its result. */
export function removeQuietly(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true }).catch(() => {});
}
