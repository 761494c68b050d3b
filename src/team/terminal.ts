import type { ProjectConfig } from "../run/config";
import { type Ledger, notice, type Waiter } from "../run/ledger";
import { RECIPES } from "../sandbox/recipes";
import type { CommandResult, Sandbox, Service, Shell } from "../sandbox/shell";
import type { Consents } from "../store/consents";
import { withoutSecrets } from "../text/marks";
import type { CommandRequest } from "../tools/context";
import type { Copy } from "../workspace/workspace";
import { allowedHosts, permitSurroundings, permitUnconfined, permitUnixSockets } from "./permission";

/** The one way in which a run executes anything: confined, or with permission, and with secrets struck out. */
export interface Terminal {
  /** Throws a `Refusal` if the command may not run. */
  run(copy: Copy, request: CommandRequest, waiter: Waiter): Promise<CommandResult>;
  /** Whether commands can run without anyone being asked. */
  isOpen(): Promise<boolean>;
  /** The values that are struck out. */
  secrets(): Promise<string[]>;
}

interface Parts {
  ledger: Ledger;
  config: ProjectConfig;
  consents: Consents;
  sandbox: Sandbox;
  unconfined: Shell;
  secrets(): Promise<string[]>;
}

export function servicesOf({ services }: ProjectConfig): Service[] {
  return services.flatMap((service) => (typeof service === "string" ? (RECIPES[service] ?? []) : service));
}

export function openTerminal({ ledger, config, consents, sandbox, unconfined, secrets }: Parts): Terminal {
  const { settings } = ledger.state;
  let known: Promise<string[]> | undefined;
  const knownSecrets = (): Promise<string[]> => (known ??= secrets());

  async function isOpen(): Promise<boolean> {
    const problem = settings.sandbox
      ? await sandbox.problem()
      : "The sandbox is turned off, so commands run with your rights.";
    if (problem) notice(ledger, problem);
    return !problem || !settings.sandbox;
  }

  async function shellFor(command: string, waiter: Waiter): Promise<Shell> {
    if (await isOpen()) return settings.sandbox ? sandbox : unconfined;
    await permitUnconfined(ledger, consents, command, waiter);
    await permitSurroundings(ledger, consents, config, waiter);
    return unconfined;
  }

  return {
    isOpen,
    secrets: knownSecrets,
    async run(copy, { seconds, onStart, onOutput, ...request }, waiter) {
      const [prepared, values] = await Promise.all([copy.prepareForCommands(waiter.signal), knownSecrets(), isOpen()]);
      const shell = await shellFor(request.command, waiter);
      const hosts = await allowedHosts(ledger, consents, config.hosts, waiter);
      const unixSockets =
        request.unixSockets ||
        (config.unix_sockets && shell === sandbox && (await permitUnixSockets(ledger, consents, waiter)));
      const redact = (text: string): string => withoutSecrets(text, values);
      waiter.signal.throwIfAborted();
      onStart?.();
      const result = await shell.run({
        ...{ ...request, ...prepared, env: { ...prepared.env, ...config.env }, cwd: copy.root, temp: copy.temp },
        ...{ services: servicesOf(config), hosts, unixSockets, timeoutMs: seconds * 1000, signal: waiter.signal },
        onOutput: onOutput && ((text) => onOutput(redact(text))),
      });
      return { ...result, output: redact(result.output) };
    },
  };
}
