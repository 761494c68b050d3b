import { isDeepStrictEqual } from "node:util";
import { notice, type RunJournal, type Waiter } from "../../run/journal";
import { CONFIG_FILE, getServiceName, type ProjectConfig } from "../../run/schema/config";
import type { Commands } from "../../run/schema/plan";
import type { RunState } from "../../run/state/state";
import { BUILT_IN_SERVICES } from "../../sandbox/services";
import type { CommandResult, Sandbox, Service, Shell } from "../../sandbox/shell";
import type { Consents } from "../../store/consents";
import { escapeTags, restoreTags } from "../../text/marks";
import { refuseMasks } from "../../text/masks";
import type { CommandRequest } from "../../tools/context";
import { isSecret } from "../../workspace/guard/secrets";
import type { Masker } from "../../workspace/secrets/masker";
import type { Copy } from "../../workspace/workspace";
import {
  allowedHosts,
  askForPath,
  listAllowedPaths,
  permitProjectEnvironment,
  permitUnconfined,
  permitUnixSockets,
} from "./consent";

/** The one way in which a run executes anything: confined, or with permission, and with secrets redacted. */
export interface CommandRunner {
  /** Throws a `Refusal` if the command may not run. */
  run(copy: Copy, request: CommandRequest, waiter: Waiter): Promise<CommandResult>;
  /** Whether commands can run without anyone being asked. */
  isOpen(): Promise<boolean>;
}

const PATHS_ASKED = 3;
const MAX_RERUNS = 10;

interface Parts {
  journal: RunJournal;
  config: ProjectConfig;
  recipe?: Commands;
  consents: Consents;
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
    await permitProjectEnvironment(journal, consents, getEnvironment(), source, waiter);
    return unconfined;
  }

  async function runOnce(
    copy: Copy,
    { seconds, isCheck, addEnv, onStart, onOutput, ...request }: CommandRequest,
    waiter: Waiter,
  ): Promise<CommandResult> {
    refuseMasks(request.command, "a command");
    const [prepared, masker] = await Promise.all([copy.prepareForCommands(waiter.signal), scanSecrets(), isOpen()]);
    const shell = await shellFor(request.command, waiter);
    const hosts = await allowedHosts(journal, consents, config.hosts, waiter);
    const unixSockets =
      request.unixSockets ||
      (config.unix_sockets && shell === sandbox && (await permitUnixSockets(journal, consents, waiter)));
    const redact = (text: string): string => escapeTags(masker.mask(text));
    const env = { ...prepared.env, ...getEnvironment().env };
    waiter.signal.throwIfAborted();
    onStart?.();
    const result = await shell.run({
      ...request,
      command: restoreTags(request.command),
      ...prepared,
      env: { ...env, ...addEnv?.(env) },
      cwd: copy.root,
      temp: copy.temp,
      services: listServices(getEnvironment()),
      hosts,
      unixSockets,
      allowedPaths: listAllowedPaths(journal.state),
      strictPipes: isCheck,
      limits: { memoryMb: settings.max_memory_mb, processes: settings.max_processes, tmpMb: settings.max_tmp_mb },
      timeoutMs: seconds * 1000,
      signal: waiter.signal,
      onOutput: onOutput && ((text) => onOutput(redact(text))),
    });
    return { ...result, output: redact(result.output) };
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
      const isOpened = blocked.folder !== undefined && listAllowedPaths(journal.state).includes(blocked.folder);
      const allowed = isOpened || (await askForPath(journal, blocked, waiter));
      anyAllowed ||= allowed;
      const advice = allowed ? "The user has now allowed it, so run the command again." : "Do without it.";
      remarks.push(`[The sandbox hid ${blocked.path}. ${advice}]`);
    }
    return { remarks, anyAllowed };
  }

  return {
    isOpen,
    async run(copy, request, waiter) {
      for (let reruns = 0; ; reruns++) {
        const result = await runOnce(copy, request, waiter);
        const { remarks, anyAllowed } = await askForPaths(result, waiter);
        if (request.isCheck && anyAllowed && reruns < MAX_RERUNS) continue;
        return { ...result, output: [result.output, ...remarks].join("\n") };
      }
    },
  };
}
