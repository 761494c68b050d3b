import { existsSync, readFileSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { applyEdits, modify, parse } from "jsonc-parser";
import * as z from "zod";
import { writeWhole } from "../../disk/whole-file";
import { detectRecipe } from "../../recipe/detect";
import type { Recipe } from "../../recipe/recipe";
import { CONFIG_FILE } from "../../run/schema/config";
import { Commands } from "../../run/schema/plan";
import { checkResults, isVerified } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { isServiceInstalled } from "../../sandbox/services";
import type { Workspace } from "../../workspace/workspace";
import type { ProjectContext } from "./project-context";
import { readText } from "./user-files";

// Checks are not remembered: a plan may name one that suits its own request alone.
const Remembered = Commands.pick({ services: true, env: true }).extend({ hint: z.string().optional() });

const getRecipeFile = ({ dir }: ProjectContext): string => join(dir, "recipe.json");

const toHint = ({ setup, checks }: Commands): string => JSON.stringify({ setup, checks });

function readRemembered(project: ProjectContext): z.infer<typeof Remembered> {
  const file = getRecipeFile(project);
  return (existsSync(file) && Remembered.safeParse(parse(readFileSync(file, "utf8"))).data) || {};
}

/** What the project's files say, corrected by what has worked in an earlier run. */
export async function loadRecipe(project: ProjectContext, workspace: Workspace): Promise<Recipe> {
  const { folder: root, env } = project;
  const hasService = (name: string): boolean => isServiceInstalled(name, env);
  const detected = await detectRecipe({ root, prefix: workspace.prefix, env, hasService, files: workspace.live });
  const { services = detected.services, env: variables = detected.env, hint } = readRemembered(project);
  const isNews = hint !== toHint(detected);
  return { ...detected, services, env: variables, lastWorking: isNews ? hint : undefined };
}

/** Keeps the services and variables with which a run's checks passed, so that no later run has to find them again. */
export async function rememberRecipe(project: ProjectContext, state: RunState): Promise<void> {
  const { plan, head } = state;
  if (!plan || !isVerified(state, checkResults(state, head?.tree) ?? [])) return;
  const remembered: z.infer<typeof Remembered> = { services: plan.services, env: plan.env, hint: toHint(plan) };
  await writeWhole(getRecipeFile(project), Buffer.from(JSON.stringify(remembered)));
}

/** Adds the recipe to the project's config. What the file has already stays, comments included. Gives the keys added. */
export async function writeRecipeToConfig(project: ProjectContext, recipe: Recipe): Promise<string[]> {
  const file = join(project.folder, CONFIG_FILE);
  let text = existsSync(file) ? readText(file, CONFIG_FILE) : "{}\n";
  const present: object = parse(text, [], { allowTrailingComma: true }) ?? {};
  const { setup, checks, services, env } = recipe;
  const setup_inputs = "setup" in present ? undefined : recipe.setup_inputs;
  const wanted = Object.entries({ setup, setup_inputs, checks, services, env });
  const missing = wanted.filter(([key, value]) => value !== undefined && !(key in present));
  if (missing.length === 0) return [];
  const formattingOptions = { insertSpaces: true, tabSize: 2 };
  for (const [key, value] of missing) text = applyEdits(text, modify(text, [key], value, { formattingOptions }));
  await mkdir(dirname(file), { recursive: true });
  await writeWhole(file, Buffer.from(text));
  return missing.map(([key]) => key);
}
