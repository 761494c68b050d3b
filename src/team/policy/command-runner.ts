import { isDeepStrictEqual } from "node:util";
import { notice, type RunJournal, type Waiter } from "../../run/journal";
import { LIMITS } from "../../run/limits";
import { CONFIG_FILE, getServiceName, type ProjectConfig } from "../../run/schema/config";
import type { Commands } from "../../run/schema/plan";
import { getSetup } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { findBuiltInService } from "../../sandbox/services";
import {
  type Command,
  type CommandResult,
  type Sandbox,
  type Service,
  type Shell,
  WorkerLost,
} from "../../sandbox/shell";
import type { Consents } from "../../store/consents";
import { escapeTags, restoreTags } from "../../text/marks";
import { refuseMasks } from "../../text/masks";
import type { CommandRequest } from "../../tools/context";
import { isSecret } from "../../workspace/guard/secrets";
import type { Masker } from "../../workspace/secrets/masker";
import type { CommandNeeds, Copy } from "../../workspace/workspace";
import { type Admitted, type CommandSession, openCommandSession } from "./command-session";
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
  /** Starts the sandbox's own process, which every first command would wait for. */
  warm(): void;
  /** The setup that copies need. */
  getSetup(): Commands;
  /** Does the work again if its worker is lost, so it must be safe to repeat. The run pauses if that keeps happening. */
  repeatIfLost<Result>(work: () => Promise<Result>): Promise<Result>;
}

const PATHS_ASKED = 3;
const MAX_RERUNS = 10;
const MAX_LOSSES = 4;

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
  /** Set if `sandbox` is a pool of workers. */
  remote?: { recipe: Commands; onOutage(message: string): never };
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

export function listServices({ services, env }: CommandEnvironment): Service[] {
  return services.flatMap((service) => {
    if (typeof service !== "string") return service;
    const builtIn = findBuiltInService(service, env);
    return builtIn ? { ...builtIn, readsOnly: true } : [];
  });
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
  remote,
}: Parts): CommandRunner {
  const { settings } = journal.state;
  const wantsSandbox = settings.sandbox || remote !== undefined;
  const getEnvironment = (): CommandEnvironment => getCommandEnvironment(journal.state, config, recipe);

  /** The user's installed packages do not travel, so a worker also runs the setup that their folder has had. */
  function findSetup(): Commands {
    const named = getSetup(journal.state);
    if (!remote) return named;
    const { setup, setup_inputs } = named.setup?.trim() || !remote.recipe.setup_done ? named : remote.recipe;
    return { setup, setup_inputs };
  }

  function describeSetup({ base }: Copy): Command["setup"] {
    return { inputs: findSetup().setup_inputs ?? ["**"], isOnSnapshot: base === journal.state.base?.commit };
  }

  async function repeatIfLost<Result>(work: () => Promise<Result>): Promise<Result> {
    for (let losses = 1; ; losses++) {
      try {
        return await work();
      } catch (error) {
        if (!(error instanceof WorkerLost)) throw error;
        if (losses === MAX_LOSSES) remote?.onOutage(`${losses} workers in a row were lost while they ran one command.`);
      }
    }
  }

  async function isOpen(): Promise<boolean> {
    const problem = wantsSandbox
      ? await sandbox.problem()
      : "The sandbox is turned off, so commands run with your rights.";
    if (problem) notice(journal, problem);
    return !problem || !wantsSandbox;
  }

  async function shellFor(command: string, waiter: Waiter): Promise<Shell> {
    if (await isOpen()) return wantsSandbox ? sandbox : unconfined;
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
    { command: text, seconds, isCheck, isSetup, keptAtEachEnd, exchange, addEnv, onStart, onOutput }: CommandRequest,
    waiter: Waiter,
  ): Promise<Admitted> {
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
      exchange,
      setup: isSetup ? describeSetup(copy) : undefined,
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
    return openCommandSession(copy, {
      sandbox,
      warms: settings.sandbox && !remote,
      access,
      listServices: () => listServices(getEnvironment()),
      describeSurroundings: (needs) => describeSurroundings(copy, needs),
      admit: (request, waiter) => admit(copy, request, waiter),
      run: (request, waiter, enter) => run(copy, request, waiter, enter),
    });
  }

  function warm(): void {
    if (settings.sandbox) sandbox.problem().catch(() => {});
  }

  return {
    isOpen,
    warm,
    openSession,
    getSetup: findSetup,
    repeatIfLost,
    run: (copy, request, waiter) => run(copy, request, waiter, (shell) => shell),
  };
}
