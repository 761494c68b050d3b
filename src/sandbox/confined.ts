import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { errorMessage, UserError } from "../run/errors";
import { ASSETS } from "./assets";
import { createBrokeredShell } from "./broker/client";
import type { ProjectPaths } from "./host/read-policy";
import type { Sandbox, Shell } from "./shell";

export interface SandboxOptions {
  /** The user's variables, of which commands get only a few. */
  env: NodeJS.ProcessEnv;
  findProjectPaths(): Promise<ProjectPaths>;
  ripgrep: string;
  /** The folder of the bundles. */
  assets?: string;
}

const PROBE_MS = 30_000;

/** Starts nothing until it is first used. */
export function openSandbox({ env, findProjectPaths, ripgrep, assets = ASSETS }: SandboxOptions): Sandbox {
  const shell = createBrokeredShell(async () => {
    const { confinedLaunch } = await import("./launch");
    return confinedLaunch(env, assets, await findProjectPaths(), ripgrep);
  });
  let probed: Promise<string | undefined> | undefined;

  function problem(): Promise<string | undefined> {
    probed ??= findProblem(shell, env);
    return probed;
  }

  /** A sandbox that cannot start would otherwise look like a command that failed. */
  function ifWorking<Given, Result>(run: (command: Given) => Promise<Result>): typeof run {
    return async (command) => {
      const reason = await problem();
      if (reason) throw new UserError(reason);
      return run(command);
    };
  }

  return {
    problem,
    run: ifWorking(shell.run),
    connect: ifWorking(shell.connect),
    openSession() {
      const session = shell.openSession();
      return { ...session, run: ifWorking(session.run), start: ifWorking(session.start) };
    },
    close: shell.close,
  };
}

async function findProblem(shell: Shell, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const { explainFailure, findMissingRequirement } = await import("./problems");
  const missing = await findMissingRequirement(env);
  if (missing) return missing;
  const failure = await probe(shell).catch((error: Error) => errorMessage(error.cause ?? error));
  if (failure === undefined) return undefined;
  await shell.close();
  return explainFailure(failure);
}

async function probe(shell: Shell): Promise<string | undefined> {
  const folder = await mkdtemp(join(tmpdir(), "crewboard-probe-"));
  const session = shell.openSession();
  try {
    const { exit, output } = await session.run({
      command: "echo ok > file",
      cwd: folder,
      temp: folder,
      readable: [],
      env: {},
      path: [],
      services: [],
      hosts: [],
      timeoutMs: PROBE_MS,
      signal: new AbortController().signal,
    });
    return exit === 0 ? undefined : output.trim() || "a trial command did not finish";
  } finally {
    await session.close();
    await rm(folder, { recursive: true, force: true });
  }
}
