import { openModels } from "../models/choose";
import { CONFIG_FILE } from "../run/config";
import { UserError } from "../run/errors";
import { parseUserInput } from "../run/parse";
import { Settings, type SettingsInput } from "../run/settings";
import { counted } from "../run/views/wording";
import { definitionFault } from "../tools/mcp/definition";
import { gitProblem } from "../workspace/open";
import type { Diagnosis } from "./api";
import { type Place, workspaceOf } from "./home";
import { guidanceOf, readConfig } from "./preparation";
import { readServers } from "./server-files";
import { sandboxOf } from "./site";

const MODEL_PATIENCE_MS = 20_000;

async function examine(subject: string, test: () => Promise<Diagnosis[] | string>): Promise<Diagnosis[]> {
  try {
    const found = await test();
    return typeof found === "string" ? [{ subject, ok: true, detail: found }] : found;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return [{ subject, ok: false, detail: error.message }];
  }
}

function unless(problem: string | undefined, detail: string): string {
  if (problem) throw new UserError(problem);
  return detail;
}

export async function doctor(place: Place, given: SettingsInput): Promise<Diagnosis[]> {
  const sandbox = sandboxOf(place);
  const findings = await Promise.all([
    examine("git", async () => unless(await gitProblem(place.env), "It is installed, and new enough.")),
    examine("sandbox", async () =>
      unless(await sandbox.problem().finally(() => sandbox.close()), "A real command ran inside it."),
    ),
    examine("project", async () => {
      const config = readConfig(place);
      if (await gitProblem(place.env)) return [];
      const { roles, rules, faults } = await guidanceOf(place, await workspaceOf(place));
      const servers = readServers(place.folder, config, roles);
      const unresolved = servers.definitions.flatMap(
        (definition) => definitionFault(definition, place.folder, place.env) ?? [],
      );
      return unless(
        [...faults, ...servers.faults, ...unresolved].join(" "),
        `${counted(roles.length, "role")}, ${counted(rules.length, "file")} of rules and ${counted(servers.definitions.length, "granted MCP server")}; no fault in them or in ${CONFIG_FILE}.`,
      );
    }),
    examine("models", async () => {
      const models = await openModels({ ...place, settings: parseUserInput(Settings, given, "the settings") });
      return models.diagnose(AbortSignal.timeout(MODEL_PATIENCE_MS));
    }),
  ]);
  return findings.flat();
}
