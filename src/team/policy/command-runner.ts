import type { Duplex } from "node:stream";
import { isDeepStrictEqual } from "node:util";
import { notice, type RunJournal, type Waiter } from "../../run/journal";
import { LIMITS } from "../../run/limits";
import { CONFIG_FILE, getServiceName, type ProjectConfig } from "../../run/schema/config";
import type { Commands } from "../../run/schema/plan";
import type { RunState } from "../../run/state/state";
import { BUILT_IN_SERVICES } from "../../sandbox/services";
import type { BackgroundProcess, Command, CommandResult, Sandbox, Service, Session, Shell } from "../../sandbox/shell";
import type { Consents } from "../../store/consents";
import { escapeTags, restoreTags } from "../../text/marks";
import { refuseMasks } from "../../text/masks";
import type { CommandRequest } from "../../tools/context";
import { isSecret } from "../../workspace/guard/secrets";
import type { Masker } from "../../workspace/secrets/masker";
import type { CommandNeeds, Copy } from "../../workspace/workspace";
import type { ConsentCard } from "./consent-card";
import type { ProjectAccess } from "./project-access";
import { permitProjectEnvironment, permitUnconfined } from "./unconfined";

/** The one way in which a run executes anything: confined, or with permission, and with secrets redacted. */
export interface CommandRunner {
  /** Runs a command with a loopback and services of its own. Throws a `Refusal` if the command may not run. */
  run(copy: Copy, request: CommandRequest, waiter: Waiter): Promise<CommandResult>;
  openSession(copy: Copy): CommandSession;
  /** Whether commands can run without anyone being asked. */
  isOpen(): Promise<boolean>;
}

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
  /** Whether a service of the project's own or a background command may be running. */
  mayHaveServer(): boolean;
  /** Ends its background commands and services. The next command starts the services again. */
  endProcesses(): Promise<void>;
}

const PATHS_ASKED = 3;
const MAX_RERUNS = 10;
const SERVICES_RESTARTED =
  "[The services were started again when your copy was brought up to date, and their data is lost.]";

interface Parts {
  journal: RunJournal;
  config: ProjectConfig;
  recipe?: Commands;
  consents: Consents;
  card: ConsentCard;
  access: ProjectAccess;
  sandbox: Sandbox;
  unconfined: Shell;
  scanSecrets(): Promise<Masker>;
}

type CommandEnvironment = Pick<ProjectConfig, "services" | "env">;

/** The config's services and variables, with the plan's. Until there is a plan, with the last turn's or the recipe's. */
export function getCommandEnvironment(
  state: RunState,
  config: ProjectConfig,
  recipe: Commands = {},
): CommandEnvironment {
  const { services = [], env } = state.plan ?? state.after?.commands ?? recipe;
  const extra = services.filter(
    (service) => !config.services.some((own) => getServiceName(own) === getServiceName(service)),
  );
  return { services: [...config.services, ...extra], env: { ...env, ...config.env } };
}

export function listServices({ services }: CommandEnvironment): Service[] {
  return services.flatMap((service) => (typeof service === "string" ? (BUILT_IN_SERVICES[service] ?? []) : service));
}

export function createCommandRunner({
  journal,
  config,
  recipe,
  consents,
  card,
  access,
  sandbox,
  unconfined,
  scanSecrets,
}: Parts): CommandRunner {
  const { settings } = journal.state;
  const getEnvironment = (): CommandEnvironment => getCommandEnvironment(journal.state, config, recipe);

  async function isOpen(): Promise<boolean> {
    const problem = settings.sandbox
      ? await sandbox.problem()
      : "The sandbox is turned off, so commands run with your rights.";
    if (problem) notice(journal, problem);
    return !problem || !settings.sandbox;
  }

  async function shellFor(command: string, waiter: Waiter): Promise<Shell> {
    if (await isOpen()) return settings.sandbox ? sandbox : unconfined;
    await permitUnconfined(journal, consents, command, waiter);
    const source = isDeepStrictEqual(getEnvironment(), { services: config.services, env: config.env })
      ? CONFIG_FILE
      : "the plan";
    await permitProjectEnvironment(card, getEnvironment(), source, waiter);
    return unconfined;
  }

  function describeSurroundings(
    copy: Copy,
    needs: CommandNeeds,
  ): Omit<Command, "command" | "hosts" | "timeoutMs" | "signal"> {
    return {
      ...needs,
      env: { ...needs.env, ...getEnvironment().env },
      cwd: copy.root,
      temp: copy.temp,
      services: listServices(getEnvironment()),
      allowedPaths: access.listPaths(),
      limits: { memoryMb: settings.max_memory_mb, processes: settings.max_processes, tmpMb: settings.max_tmp_mb },
    };
  }

  /** Does all that must come before a command, such as asking for permission. */
  async function admit(
    copy: Copy,
    { command: text, seconds, isCheck, keptAtEachEnd, addEnv, onStart, onOutput }: CommandRequest,
    waiter: Waiter,
  ): Promise<{ shell: Shell; command: Command; redact(text: string): string }> {
    refuseMasks(text, "a command");
    const envFiles = await access.admitEnvFiles(waiter);
    const hosts = await access.admitHosts(waiter);
    const [needs, masker] = await Promise.all([
      copy.prepareForCommands(waiter.signal, envFiles),
      scanSecrets(),
      isOpen(),
    ]);
    const shell = await shellFor(text, waiter);
    const redact = (output: string): string => escapeTags(masker.mask(output));
    waiter.signal.throwIfAborted();
    onStart?.();
    const surroundings = describeSurroundings(copy, needs);
    const command: Command = {
      ...surroundings,
      env: { ...surroundings.env, ...addEnv?.(surroundings.env) },
      keptAtEachEnd,
      command: restoreTags(text),
      hosts,
      strictPipes: isCheck,
      timeoutMs: seconds * 1000,
      signal: waiter.signal,
      onOutput: onOutput && ((output) => onOutput(redact(output))),
    };
    return { shell, command, redact };
  }

  /** Asks about the hidden paths that a command failed on, and gives what the agent should know of each. */
  async function askForPaths(
    { blockedPaths = [] }: CommandResult,
    waiter: Waiter,
  ): Promise<{ remarks: string[]; anyAllowed: boolean }> {
    const remarks: string[] = [];
    let anyAllowed = false;
    for (const blocked of blockedPaths.filter(({ path }) => !isSecret(path)).slice(0, PATHS_ASKED)) {
      // An answer about one path can have opened the next one's folder.
      const isOpened = blocked.folder !== undefined && access.listPaths().includes(blocked.folder);
      const allowed = isOpened || (await access.askForPath(blocked, waiter));
      anyAllowed ||= allowed;
      const advice = allowed ? "The user has now allowed it, so run the command again." : "Do without it.";
      remarks.push(`[The sandbox hid ${blocked.path}. ${advice}]`);
    }
    return { remarks, anyAllowed };
  }

  /** Asks for the hosts that a failed check lacked. While a plan awaits approval, its card offers them instead. */
  async function gainsHost(
    { hosts }: Command,
    { exit, blockedHosts }: CommandResult,
    waiter: Waiter,
  ): Promise<boolean> {
    if (exit === 0 || journal.state.planStage !== "approved") return false;
    const allowed = await access.askForHosts(blockedHosts.slice(0, LIMITS.hostsAsked), waiter);
    return allowed.some((host) => !hosts.includes(host));
  }

  async function run(
    copy: Copy,
    request: CommandRequest,
    waiter: Waiter,
    enter: (shell: Shell) => Pick<Shell, "run">,
  ): Promise<CommandResult> {
    for (let reruns = 0; ; reruns++) {
      const { shell, command, redact } = await admit(copy, request, waiter);
      const result = await enter(shell).run(command);
      const { remarks, anyAllowed } = await askForPaths(result, waiter);
      const mayRerun = request.isCheck && reruns < MAX_RERUNS;
      if (mayRerun && (anyAllowed || (await gainsHost(command, result, waiter)))) continue;
      return { ...result, output: [redact(result.output), ...remarks].join("\n") };
    }
  }

  function openSession(copy: Copy): CommandSession {
    const closing = new AbortController();
    let session: Session | undefined;
    let preparing: Promise<unknown> = Promise.resolve();
    let warming: Promise<unknown> = Promise.resolve();
    let hasBackground = false;
    let hasLostData = false;
    const hasOwnServices = (): boolean => getEnvironment().services.some((service) => typeof service !== "string");

    function enter(shell: Shell): Session {
      session ??= shell.openSession();
      return session;
    }

    function prepareInBackground(signal: AbortSignal): Promise<CommandNeeds> {
      const prepared = copy.prepareForCommands(AbortSignal.any([signal, closing.signal]));
      preparing = prepared.catch(() => {});
      return prepared;
    }

    async function warm(signal: AbortSignal): Promise<void> {
      const [needs, problem] = await Promise.all([prepareInBackground(signal), sandbox.problem()]);
      // A project's own service may need a host that has not been agreed to.
      if (problem || hasOwnServices() || getEnvironment().services.length === 0) return;
      const idle = { command: "true", hosts: [], timeoutMs: LIMITS.commandSeconds * 1000, signal };
      await enter(sandbox).run({ ...describeSurroundings(copy, needs), ...idle });
    }

    return {
      async run(request, waiter) {
        await warming;
        const result = await run(copy, request, waiter, enter);
        if (!hasLostData) return result;
        hasLostData = false;
        return { ...result, output: `${SERVICES_RESTARTED}\n${result.output}` };
      },
      async start(request, waiter) {
        await warming;
        const { shell, command, redact } = await admit(copy, { ...request, onOutput: undefined }, waiter);
        const { result, takeOutput, stop } = await enter(shell).start(command);
        hasBackground = true;
        return {
          result: result.then((ended) => ({ ...ended, output: redact(ended.output) })),
          takeOutput: () => takeOutput().then(redact),
          stop,
        };
      },
      warm(signal) {
        if (settings.sandbox) warming = warm(AbortSignal.any([signal, closing.signal])).catch(() => {});
      },
      async connect(command, signal) {
        // Another agent's need of a server can stop this one, and that must not stop a command's preparation.
        const needs = await prepareInBackground(closing.signal);
        const surroundings = { ...describeSurroundings(copy, needs), services: [], hosts: [], readOnly: true };
        return sandbox.connect({ ...surroundings, command, signal: AbortSignal.any([signal, closing.signal]) });
      },
      whenPrepared: () => preparing,
      mayHaveServer: () => hasBackground || hasOwnServices(),
      whilePaused: (work) => (session ? session.whilePaused(work) : work()),
      async endProcesses() {
        await Promise.all([warming, preparing]);
        if (!session) return;
        await session.close();
        session = undefined;
        hasBackground = false;
        hasLostData = getEnvironment().services.length > 0;
      },
      async close() {
        closing.abort();
        await preparing;
        await session?.close();
      },
    };
  }

  return { isOpen, openSession, run: (copy, request, waiter) => run(copy, request, waiter, (shell) => shell) };
}
