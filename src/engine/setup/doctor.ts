import { openModels } from "../../models/choose";
import { UserError } from "../../run/errors";
import { CONFIG_FILE } from "../../run/schema/config";
import { parseUserInput } from "../../run/schema/parse";
import { Settings, type SettingsInput } from "../../run/schema/settings";
import { counted } from "../../run/views/wording";
import { definitionFault } from "../../tools/mcp/definition";
import { findPackagePrefix } from "../../workspace/monorepo/find-package";
import { gitProblem } from "../../workspace/open";
import type { Diagnosis } from "../api";
import { createSandbox } from "../runs/command-context";
import { readPoolSettings, requireWorker } from "../runs/pool";
import { readConfig } from "./config";
import { readServers } from "./mcp-files";
import { openProjectWorkspace, type ProjectContext } from "./project-context";
import { loadGuidance } from "./run-inputs";

const MODEL_TIMEOUT_MS = 20_000;

async function examine(subject: string, test: () => Promise<Diagnosis[] | string>): Promise<Diagnosis[]> {
  try {
    const found = await test();
    return typeof found === "string" ? [{ subject, ok: true, detail: found }] : found;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return [{ subject, ok: false, detail: error.message }];
  }
}

function passUnless(problem: string | undefined, detail: string): string {
  if (problem) throw new UserError(problem);
  return detail;
}

async function tryCommands(project: ProjectContext, { temporal, queue }: SettingsInput): Promise<string> {
  const pool = await readPoolSettings(project, { temporal: temporal || undefined, queue });
  if (pool) {
    await requireWorker(pool);
    return `One answers on the queue ${pool.queue} at ${pool.address}.`;
  }
  const sandbox = createSandbox(project);
  return passUnless(await sandbox.problem().finally(() => sandbox.close()), "A real command ran inside it.");
}

export async function doctor(project: ProjectContext, given: SettingsInput): Promise<Diagnosis[]> {
  const findings = await Promise.all([
    examine("git", async () => passUnless(await gitProblem(project.env), "It is installed, and new enough.")),
    examine(given.temporal ? "workers" : "sandbox", () => tryCommands(project, given)),
    examine("project", async () => {
      const prefix = await findPackagePrefix(project.folder, project.env);
      const config = readConfig(project, prefix);
      if (await gitProblem(project.env)) return [];
      const { roles, rules, faults } = await loadGuidance(project, await openProjectWorkspace(project, prefix));
      const servers = readServers(project, config, roles);
      const unresolved = servers.definitions.flatMap(
        (definition) => definitionFault(definition, project.folder, project.env) ?? [],
      );
      return passUnless(
        [...faults, ...servers.faults, ...unresolved].join(" "),
        `${counted(roles.length, "role")}, ${counted(rules.length, "file")} of rules and ${counted(servers.definitions.length, "granted MCP server")}; no fault in them or in ${CONFIG_FILE}.`,
      );
    }),
    examine("models", async () => {
      const models = await openModels({ ...project, settings: parseUserInput(Settings, given, "the settings") });
      return models.diagnose(AbortSignal.timeout(MODEL_TIMEOUT_MS));
    }),
  ]);
  return findings.flat();
}
