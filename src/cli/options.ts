import { existsSync } from "node:fs";
import { join, relative, resolve, sep } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import * as z from "zod";
import { readJson } from "../engine/files";
import { resolveHome } from "../engine/index";
import { Settings, type SettingsInput } from "../run/schema/settings";

export interface ModelOptions {
  provider?: string;
  model?: string;
  baseUrl?: string;
  settings?: string;
}

export interface DriveOptions extends ModelOptions {
  yes?: boolean;
  apply?: boolean;
  json?: boolean;
  check?: string[];
  parallel?: number;
  budget?: number;
  maxTokens?: number;
  maxSteps?: number;
  maxMinutes?: number;
  outageMinutes?: number;
  allowHost?: string[];
  allowRead?: string[];
  allowWrite?: string[];
  maxMemory?: number;
  maxProcesses?: number;
  maxTmp?: number;
  allowMcp?: string[];
  shareSecret?: string[];
  shareSecretRemote?: string[];
  temporal?: string | false;
  queue?: string;
  sandbox?: boolean;
  replay?: string;
}

/** A script must not hang for an hour on a service that is down. */
const UNWATCHED_OUTAGE_MINUTES = 1;

export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

function numeric(holds: (value: number) => boolean, expected: string): (text: string) => number {
  return (text) => {
    const value = text.trim() ? Number(text) : Number.NaN;
    if (!Number.isFinite(value) || !holds(value)) throw new InvalidArgumentError(`Give ${expected}.`);
    return value;
  };
}

export const count = numeric((value) => Number.isInteger(value) && value > 0, "a whole number above 0");
const amount = numeric((value) => value > 0, "a number above 0");

export function withModelOptions(command: Command): Command {
  return command
    .option("--provider <name>", "anthropic (default), openai, openai-compatible, or a preset such as ollama")
    .option("--model <id>", "one model for every role")
    .option("--base-url <url>", "the service's address")
    .option("--settings <file>", "settings as JSON (default: settings.json in CREWBOARD_HOME)");
}

export function withDriveOptions(command: Command): Command {
  command
    .option("-y, --yes", "approve the plan, and tell agents that ask that nobody is there")
    .option("--apply", "apply the proposal if the run ends ready")
    .option("--json", "print one JSON event per line, and the result last");
  return withSettingOptions(command);
}

export function withSettingOptions(command: Command): Command {
  return withModelOptions(command)
    .option("--check <command>", "a check, in place of the plan's; repeatable", repeated)
    .option("--parallel <n>", "tasks at once (4)", count)
    .option("--budget <usd>", "the cap on the run's whole cost (10)", amount)
    .option("--max-tokens <n>", "the cap on its tokens, for models with no known price", count)
    .option("--max-steps <n>", "the cap on one task's steps (150)", count)
    .option("--max-minutes <n>", "the cap on one task's working time (60)", amount)
    .option(
      "--outage-minutes <n>",
      "how long to wait out an outage (60 at a terminal, else 1)",
      numeric((value) => value >= 0, "a number"),
    )
    .option("--allow-host <host>", "a host that commands may reach; repeatable", repeated)
    .option("--allow-read <path>", "a file or folder that commands may read; repeatable", repeated)
    .option(
      "--allow-write <path>",
      "a part of the monorepo that agents may change, such as ../ui; repeatable",
      repeated,
    )
    .option("--max-memory <mb>", "the cap on one command's memory (half of the machine's)", count)
    .option("--max-processes <n>", "the cap on one command's processes (2048)", count)
    .option("--max-tmp <mb>", "the cap on one command's /tmp (a quarter of the machine's memory)", count)
    .option("--allow-mcp <name>", "an MCP server of the project that may start unasked; repeatable", repeated)
    .option("--share-secret <glob>", "secret files that commands may read; repeatable", repeated)
    .option("--temporal <address>", "run commands on workers, through this Temporal server")
    .option("--no-temporal", "run commands on this machine, whatever the run or the settings said")
    .option("--queue <name>", "the queue that those workers serve (crewboard)")
    .option("--share-secret-remote <glob>", "secret files that are sent to workers; repeatable", repeated)
    .option("--no-sandbox", "run commands unconfined")
    .option("--replay <file>", "take the model's replies from a recording");
}

function omitUndefined<Fields extends object>(fields: Fields): Partial<Fields> {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as Partial<Fields>;
}

/** Only what the file says, without the defaults, which would undo the flags of a run that is resumed. */
function settingsInFile(named: string | undefined): SettingsInput {
  const file = named ?? join(resolveHome(process.env), "settings.json");
  if (!named && !existsSync(file)) return {};
  const said = readJson(file, z.looseObject({}));
  return Object.fromEntries(Object.entries(readJson(file, Settings.strict())).filter(([name]) => name in said));
}

/** The flags over the user's file. A run that is resumed keeps the settings that it had, unless a flag or `--settings` says otherwise. */
export function toSettings(options: DriveOptions, previous?: Settings): SettingsInput {
  const flags = omitUndefined({
    provider: options.provider,
    model: options.model,
    base_url: options.baseUrl,
    checks: options.check,
    parallel: options.parallel,
    budget_usd: options.budget,
    max_tokens: options.maxTokens,
    max_steps: options.maxSteps,
    max_minutes: options.maxMinutes,
    outage_minutes: options.outageMinutes,
    allow_hosts: options.allowHost,
    allow_read: options.allowRead?.map((path) => (path.startsWith("~") ? path : resolve(path))),
    allow_write: options.allowWrite?.map((path) => relative(".", path).replaceAll(sep, "/")),
    max_memory_mb: options.maxMemory,
    max_processes: options.maxProcesses,
    max_tmp_mb: options.maxTmp,
    share_secrets: options.shareSecret,
    share_secrets_remote: options.shareSecretRemote,
    temporal: options.temporal === false ? undefined : options.temporal,
    queue: options.queue,
    unattended: options.yes,
    allow_mcp: options.allowMcp,
    sandbox: options.sandbox === false ? false : undefined,
    replay: options.replay && resolve(options.replay),
  });
  const filed = previous && !options.settings ? {} : settingsInFile(options.settings);
  const provider = filed.provider ?? previous?.provider ?? Settings.parse({}).provider;
  const isUnwatched = !process.stderr.isTTY && !previous;
  const settings: SettingsInput = isUnwatched ? { outage_minutes: UNWATCHED_OUTAGE_MINUTES, ...filed } : { ...filed };
  // Another provider's address and models would be wrong for this one, and its key must not go there.
  if (options.provider !== undefined && options.provider !== provider) {
    settings.base_url = undefined;
    settings.model = undefined;
    settings.models = {};
  }
  if (options.temporal === false) settings.temporal = undefined;
  if (options.model) settings.models = {};
  return { ...settings, ...flags };
}
