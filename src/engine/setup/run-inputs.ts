import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Models, openModels } from "../../models/choose";
import type { Recipe } from "../../recipe/recipe";
import { type Guidance, readGuidance } from "../../roles/guidance";
import { UserError } from "../../run/errors";
import type { ProjectConfig } from "../../run/schema/config";
import type { Settings } from "../../run/schema/settings";
import { TOOL_NAMES } from "../../team/tools/tool-lists";
import { createSecretFileRule } from "../../workspace/guard/secrets";
import { gitProblem } from "../../workspace/open";
import type { Workspace } from "../../workspace/workspace";
import { readPoolSettings } from "../runs/pool";
import { readConfig } from "./config";
import { openProjectWorkspace, type ProjectContext } from "./project-context";
import { loadRecipe } from "./recipe";
import { readText } from "./user-files";

/** All that can be wrong with a run before its first request has been found right. */
export interface RunInputs {
  settings: Settings;
  models: Models;
  config: ProjectConfig;
  workspace: Workspace;
  guidance: Guidance;
  recipe: Recipe;
}

export function loadGuidance(
  { home, folder }: ProjectContext,
  workspace: Workspace,
  shared: string[] = [],
): Promise<Guidance> {
  const globalRules = join(home, "AGENTS.md");
  return readGuidance({
    files: workspace.live,
    prefix: workspace.prefix,
    area: { root: folder, isSecret: createSecretFileRule(folder, shared) },
    globalRules: existsSync(globalRules) ? readText(globalRules) : undefined,
    toolNames: TOOL_NAMES,
  });
}

export async function loadRunInputs(project: ProjectContext, settings: Settings, prefix: string): Promise<RunInputs> {
  const config = readConfig(project, prefix);
  const isRemote = (await readPoolSettings(project, settings)) !== undefined;
  const shared = [...settings.share_secrets, ...(isRemote ? settings.share_secrets_remote : [])];
  const workspace = await openProjectWorkspace(project, prefix, shared);
  // These run together, since they are all that stands before the first request. Faults are told in this order.
  const problem = gitProblem(project.env);
  const guidance = loadGuidance(project, workspace, shared);
  const recipe = loadRecipe(project, workspace);
  for (const loading of [guidance, recipe]) loading.catch(() => {});
  const [models] = await Promise.all([openModels({ ...project, settings }), workspace.loadMasker()]);
  const fault = await problem;
  if (fault) throw new UserError(fault);
  return { settings, models, config, workspace, guidance: await guidance, recipe: await recipe };
}
