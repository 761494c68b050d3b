import type { Pool } from "../../remote/client/pool";
import type { PoolOptions } from "../../remote/options";
import { notice, type RunJournal } from "../../run/journal";
import type { Settings } from "../../run/schema/settings";
import type { Workspace } from "../../workspace/workspace";
import type { ProjectContext } from "../setup/project-context";

// `remote/` is loaded only for a run that names a server.

export const POOL_KEY_VARIABLES = ["CREWBOARD_TEMPORAL_KEY", "TEMPORAL_API_KEY"];

/** Nothing if commands run on this machine. Throws if the address, the key or a certificate is wrong. */
export async function readPoolSettings(
  { env }: ProjectContext,
  settings: Pick<Settings, "temporal" | "queue">,
): Promise<PoolOptions | undefined> {
  if (settings.temporal === undefined) return undefined;
  return (await import("../../remote/options")).readPoolOptions(settings.temporal, settings.queue, env);
}

export async function requireWorker(options: PoolOptions): Promise<void> {
  await (await import("../../remote/client/pool")).requireWorker(options);
}

export async function connectToPool(
  { dir }: ProjectContext,
  options: PoolOptions,
  parts: { journal: RunJournal; workspace: Workspace; onOutage(message: string): never },
): Promise<Pool> {
  const { journal, workspace, onOutage } = parts;
  const { settings } = journal.state;
  if (!settings.sandbox)
    notice(journal, "Workers always use the sandbox, so turning it off has no effect on this run.");
  const { openPool } = await import("../../remote/client/pool");
  const onNotice = (message: string): void => notice(journal, message);
  return openPool({ options, workspace, dir, sharedSecrets: settings.share_secrets_remote, onOutage, onNotice });
}
