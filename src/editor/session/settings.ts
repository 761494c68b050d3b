import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { PLANNER } from "../../run/schema/agents";
import type { SettingsInput } from "../../run/schema/settings";

const DEFAULT_AGENT_CAP = 8;

/** The editor's name for each of the engine's settings. Somebody is always there, so those for unattended runs have none. */
const NAMES: Record<Exclude<keyof SettingsInput, "unattended" | "allow_mcp">, string> = {
  provider: "provider",
  base_url: "baseUrl",
  model: "model",
  models: "models",
  prices: "prices",
  replay: "replay",
  parallel: "parallel",
  budget_usd: "budget",
  max_tokens: "maxTokens",
  max_steps: "maxSteps",
  max_minutes: "maxMinutes",
  outage_minutes: "outageMinutes",
  checks: "checks",
  share_secrets: "shareSecrets",
  share_secrets_remote: "shareSecretsRemote",
  temporal: "temporal",
  queue: "queue",
  allow_hosts: "allowHosts",
  allow_read: "allowRead",
  allow_write: "allowWrite",
  max_memory_mb: "maxMemory",
  max_processes: "maxProcesses",
  max_tmp_mb: "maxTmp",
  sandbox: "sandbox",
  approve_small_plans: "approveSmallPlans",
};

/** The engine validates them. The manifest's scopes keep a workspace from setting the ones that guard the user. */
export function readSettings(folder?: string): SettingsInput {
  const configuration = vscode.workspace.getConfiguration("crewboard", folder ? vscode.Uri.file(folder) : null);
  const entries = Object.entries(NAMES).map(([setting, name]) => {
    const value = configuration.get(name);
    // Objects come as read-only proxies, which cannot be cloned or posted.
    return [setting, value === "" || value === null ? undefined : JSON.parse(JSON.stringify(value))];
  });
  const settings: SettingsInput = Object.fromEntries(entries);
  return { ...settings, checks: settings.checks?.length ? settings.checks : undefined, unattended: false };
}

/** The planner's model as the settings name it, or else the provider that chooses one. */
export function nameModel(): string | undefined {
  const { replay, models, model, provider } = readSettings();
  return replay ? "replay" : (models?.[PLANNER]?.model ?? models?.strong?.model ?? model ?? provider);
}

/** How many agents may work at once, over all the conversations of this window. */
export function readAgentCap(): number {
  const cap = vscode.workspace.getConfiguration("crewboard").get("maxAgents");
  return typeof cap === "number" && cap >= 1 ? Math.floor(cap) : DEFAULT_AGENT_CAP;
}

/** What differs from `before`. A provider brings its address and models, since another's would be wrong for it. */
export function changedSettings(before: SettingsInput, now: SettingsInput): SettingsInput {
  const names = Object.keys(NAMES) as (keyof typeof NAMES)[];
  const changed = names.filter((name) => !isDeepStrictEqual(before[name], now[name]));
  if (changed.includes("provider")) changed.push("base_url", "model", "models");
  return Object.fromEntries(changed.map((name) => [name, now[name]]));
}

export async function saveSettings(settings: SettingsInput): Promise<void> {
  const configuration = vscode.workspace.getConfiguration("crewboard");
  for (const [setting, value] of Object.entries(settings))
    await configuration.update(NAMES[setting as keyof typeof NAMES], value, vscode.ConfigurationTarget.Global);
}
