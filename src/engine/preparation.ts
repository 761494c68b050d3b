import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Models, openModels } from "../models/choose";
import { type Guidance, readGuidance } from "../roles/guidance";
import { CONFIG_FILE, ProjectConfig } from "../run/config";
import { UserError } from "../run/errors";
import type { Settings } from "../run/settings";
import { gitProblem } from "../workspace/open";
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

export function guidanceOf({ home }: Place, workspace: Workspace): Promise<Guidance> {
  const globalRules = join(home, "AGENTS.md");
  return readGuidance(workspace.live, existsSync(globalRules) ? readText(globalRules) : undefined);
}

export async function prepare(place: Place, settings: Settings): Promise<Preparation> {
  const config = readConfig(place);
  const workspace = await workspaceOf(place, settings.share_secrets);
  // These run together, since they are all that stands before the first request. Faults are told in this order.
  const [problem, guidance] = [gitProblem(place.env), guidanceOf(place, workspace)];
  guidance.catch(() => {});
  const models = await openModels({ ...place, settings });
  const fault = await problem;
  if (fault) throw new UserError(fault);
  return { settings, models, config, workspace, guidance: await guidance };
}
