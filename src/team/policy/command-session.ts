import type { Duplex } from "node:stream";
import type { Waiter } from "../../run/journal";
import { LIMITS } from "../../run/limits";
import type { BackgroundProcess, Command, CommandResult, Sandbox, Service, Session, Shell } from "../../sandbox/shell";
import type { CommandRequest } from "../../tools/context";
import type { CommandNeeds, Copy } from "../../workspace/workspace";
import type { ProjectAccess } from "./project-access";

/** The commands of one task, which share a loopback and services until it is closed. */
export interface CommandSession extends Pick<Session, "whilePaused" | "close"> {
  run(request: CommandRequest, waiter: Waiter): Promise<CommandResult>;
  start(request: CommandRequest, waiter: Waiter): Promise<BackgroundProcess>;
  /** Begins what a first command would wait for, as far as that needs no question. That command meets any failure. */
  warm(signal: AbortSignal): void;
  /** Starts a program that can read the copy and not change it, in the sandbox or not at all. Nobody is asked. */
  connect(command: string, signal: AbortSignal): Promise<Duplex>;
  /** Resolves when warming no longer changes the copy. */
  whenPrepared(): Promise<unknown>;
  /** Whether the project has a service of its own, which may be a server. */
  hasOwnServices(): boolean;
  /** Ends all that could write in the copy: background commands, and the services if one is the project's own. */
  endWriters(): Promise<void>;
}

/** A command that may run, and the shell that it may run in. */
export interface Admitted {
  shell: Shell;
  command: Command;
  redact(text: string): string;
}

/** What a session needs of the runner, which decides what may run. */
export interface SessionParts {
  sandbox: Sandbox;
  /** Whether a sandbox is got ready before the first command. On a worker, that would hold a slot for nothing. */
  warms: boolean;
  access: ProjectAccess;
  listServices(): Service[];
  describeSurroundings(needs: CommandNeeds): Omit<Command, "command" | "hosts" | "timeoutMs" | "signal">;
  admit(request: CommandRequest, waiter: Waiter): Promise<Admitted>;
  run(request: CommandRequest, waiter: Waiter, enter: (shell: Shell) => Session): Promise<CommandResult>;
}

const SERVICES_RESTARTED =
  "[The services were started again when your copy was brought up to date, and their data is lost.]";

export function openCommandSession(copy: Copy, parts: SessionParts): CommandSession {
  const { sandbox, access, describeSurroundings } = parts;
  const closing = new AbortController();
  const background: Pick<BackgroundProcess, "stop">[] = [];
  let session: Session | undefined;
  let preparing: Promise<unknown> = Promise.resolve();
  let warming: Promise<unknown> = Promise.resolve();
  let hasWritingService = false;
  let hasLostData = false;
  const hasOwnServices = (): boolean => parts.listServices().some(({ readsOnly }) => !readsOnly);

  function enter(shell: Shell): Session {
    hasWritingService ||= hasOwnServices();
    session ??= shell.openSession();
    return session;
  }

  function prepareInBackground(signal: AbortSignal): Promise<CommandNeeds> {
    const prepared = access.admitEnvFiles().then((envFiles) => copy.prepareForCommands(signal, envFiles));
    preparing = prepared.catch(() => {});
    return prepared;
  }

  async function warm(signal: AbortSignal): Promise<void> {
    const [needs, hosts, problem] = await Promise.all([
      prepareInBackground(signal),
      access.admitHosts(),
      sandbox.problem(),
    ]);
    signal.throwIfAborted();
    // A project's own service may need a host that has not been agreed to.
    if (problem || hasOwnServices()) return;
    const idle = { command: "", hosts, timeoutMs: LIMITS.commandSeconds * 1000, signal };
    await enter(sandbox).run({ ...describeSurroundings(needs), ...idle });
  }

  return {
    async run(request, waiter) {
      await warming;
      const result = await parts.run(request, waiter, enter);
      if (!hasLostData) return result;
      hasLostData = false;
      return { ...result, output: `${SERVICES_RESTARTED}\n${result.output}` };
    },
    async start(request, waiter) {
      await warming;
      const { shell, command, redact } = await parts.admit({ ...request, onOutput: undefined }, waiter);
      const { result, takeOutput, stop } = await enter(shell).start(command);
      background.push({ stop });
      return {
        result: result.then((ended) => ({ ...ended, output: redact(ended.output) })),
        takeOutput: () => takeOutput().then(redact),
        stop,
      };
    },
    warm(signal) {
      if (parts.warms) warming = warm(AbortSignal.any([signal, closing.signal])).catch(() => {});
    },
    async connect(command, signal) {
      // Another agent's need of a server can stop this one, and that must not stop a command's preparation.
      const needs = await prepareInBackground(closing.signal);
      const surroundings = { ...describeSurroundings(needs), services: [], hosts: [], readOnly: true };
      return sandbox.connect({ ...surroundings, command, signal: AbortSignal.any([signal, closing.signal]) });
    },
    whenPrepared: () => preparing,
    hasOwnServices,
    whilePaused: (work) => (session ? session.whilePaused(work) : work()),
    async endWriters() {
      await Promise.all([preparing, ...background.splice(0).map(({ stop }) => stop())]);
      if (!hasWritingService) return;
      await session?.close();
      session = undefined;
      hasWritingService = false;
      hasLostData = true;
    },
    async close() {
      closing.abort();
      await preparing;
      // Giving up the copy's place on a worker ends its processes there, and takes a bounded time.
      await copy.leaveWorker?.();
      await session?.close();
    },
  };
}
