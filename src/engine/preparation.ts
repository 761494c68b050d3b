import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Models, openModels } from "../models/choose";
import { type Guidance, readGuidance } from "../roles/guidance";
import { CONFIG_FILE, ProjectConfig } from "../run/config";
import { UserError } from "../run/errors";
import type { Settings } from "../run/settings";
import { TOOL_NAMES } from "../team/toolbox";
import { gitProblem } from "../workspace/open";
import { secretsIn } from "../workspace/secrets";
import type { Workspace } from "../workspace/workspace";
import { type Place, workspaceOf } from "./home";
import { readJson, readText } from "./user-files";

/** All that can be wrong with a run before its first request has been found right. */
export interface Preparation {
  settings: Settings;
  models: Models;
  config: ProjectConfig;
  workspace: Workspace;
  guidance: Guidance;
}

export function readConfig({ folder }: Place): ProjectConfig {
  const file = join(folder, CONFIG_FILE);
  return existsSync(file) ? readJson(file, ProjectConfig, CONFIG_FILE) : ProjectConfig.parse({});
}

export function guidanceOf({ home, folder }: Place, workspace: Workspace, shared: string[] = []): Promise<Guidance> {
  const globalRules = join(home, "AGENTS.md");
  return readGuidance({
    files: workspace.live,
    area: { root: folder, isSecret: secretsIn(folder, shared) },
    globalRules: existsSync(globalRules) ? readText(globalRules) : undefined,
    toolNames: TOOL_NAMES,
  });
}

export async function prepare(place: Place, settings: Settings): Promise<Preparation> {
  const config = readConfig(place);
  const workspace = await workspaceOf(place, settings.share_secrets);
  // These run together, since they are all that stands before the first request. Faults are told in this order.
  const [problem, guidance] = [gitProblem(place.env), guidanceOf(place, workspace, settings.share_secrets)];
  guidance.catch(() => {});
  const models = await openModels({ ...place, settings });
  const fault = await problem;
  if (fault) throw new UserError(fault);
  return { settings, models, config, workspace, guidance: await guidance };
}
