import * as z from "zod";
import { LIMITS } from "../limits";
import { INTEGRATOR, PLANNER, REVIEWER } from "./agents";
import { type ProjectConfig, ServiceSpec, Variables } from "./config";

export const TaskSpec = z.object({
  id: z.string().describe("Short: letters, digits, - and _"),
  role: z.string(),
  title: z.string(),
  description: z.string(),
  owns: z.array(z.string()),
  reads: z.array(z.string()).optional().describe("Files that it needs and that you have not read"),
  depends_on: z.array(z.string()).default([]),
  uses: z.array(z.string()).default([]),
  acceptance: z.array(z.string()).default([]),
  verify: z.string().optional().describe("A command"),
  /** Only the user sets this, by editing the plan. */
  model: z.string().optional(),
});
export type TaskSpec = z.infer<typeof TaskSpec>;

/** A task as an agent may ask for one. */
export const TaskDraft = TaskSpec.omit({ model: true });

export const BoardKey = z
  .string()
  .regex(/^\S(.{0,118}\S)?$/, "must be one line of at most 120 characters, such as api/tags");
export const BoardValue = z.string().max(LIMITS.boardValueCharacters);

export const Contract = z.object({
  key: BoardKey,
  value: BoardValue,
  path: z.string().optional().describe("A new file, in no task's scope, that holds the value in every copy"),
});
export type Contract = z.infer<typeof Contract>;

export const Plan = z.object({
  summary: z.string(),
  requirements: z.array(z.string()).default([]),
  assumptions: z.array(z.string()).default([]).describe("What you decided where the request is silent"),
  notes: z.string().optional().describe("What you found out that every worker needs, such as how the app starts"),
  tasks: z.array(TaskSpec),
  contracts: z.array(Contract).default([]),
  setup: z.string().optional().describe("A command that installs packages and generates ignored code"),
  setup_inputs: z
    .array(z.string())
    .optional()
    .describe("Globs of the files whose change makes setup necessary again; by default, any file"),
  /** A setup command that the user's folder has had. It runs only in a copy where one of its inputs differs. */
  setup_done: z.string().optional(),
  checks: z.array(z.string()).default([]).describe("Commands that must pass on the merged result"),
  services: z.array(ServiceSpec).optional().describe("Throwaway services that commands and checks need"),
  env: Variables.optional().describe("Variables for commands and checks, with test values only"),
});
export type Plan = z.infer<typeof Plan>;

/** A plan as an agent may hand one in. */
export const PlanDraft = Plan.omit({ setup_done: true }).extend({ tasks: z.array(TaskDraft) });

/** What a plan needs to know of a role that can be given tasks. */
export const RoleCard = z.object({ name: z.string(), skills: z.string(), writes: z.boolean() });
export type RoleCard = z.infer<typeof RoleCard>;

/** The author of whatever the person at the keyboard sends or posts. No task may have this id. */
export const USER = "@user";
/** The author of what Crewboard itself posts. */
export const ENGINE = "@crewboard";
export const EVERYONE = "all";
export const RESERVED_IDS = [PLANNER, REVIEWER, INTEGRATOR, "summary", EVERYONE];
/** Namespaces of the blackboard in which only Crewboard posts. */
export const RESERVED_KEY = /^(tasks|checks|reviews|messages|handoffs|screenshots)\//;

export const Commands = Plan.pick({
  setup: true,
  setup_inputs: true,
  setup_done: true,
  services: true,
  env: true,
}).extend({
  checks: z.array(z.string()).optional(),
});
export type Commands = z.infer<typeof Commands>;

export function getConfiguredCommands({ setup, setup_inputs, checks }: ProjectConfig): Commands {
  return { setup, setup_inputs, checks: checks?.map(({ command }) => command) };
}

/** Equal for commands that have the same services and variables. */
export function identifySurroundings({ services = [], env = {} }: Commands): string {
  return JSON.stringify([services, env]);
}

/** The project's own setup and checks replace a plan's. */
export function configured(plan: Plan, config: Commands): Plan {
  const { setup = plan.setup, checks = plan.checks } = config;
  const setup_inputs = config.setup_inputs ?? (config.setup ? undefined : plan.setup_inputs);
  return { ...plan, setup, setup_inputs, checks };
}

/** Fills in what nobody named from the project's recipe. Its setup comes only with its checks, which may need it. */
export function withRecipe<Named extends Commands>(named: Named, recipe: Commands): Named {
  const services = named.services ?? recipe.services;
  const env = named.env ?? recipe.env;
  const checks = named.checks?.length ? named.checks : (recipe.checks ?? []);
  const isRecipes = (check: string): boolean =>
    (recipe.checks ?? []).some((own) => own === check || own.endsWith(` && ${check}`));
  const usesRecipe = checks.some(isRecipes);
  const takesSetup = named.setup === undefined ? usesRecipe : named.setup === recipe.setup;
  if (!takesSetup) return { ...named, services, env, checks };
  const { setup, setup_inputs = named.setup_inputs, setup_done } = recipe;
  return { ...named, services, env, checks, setup, setup_inputs, setup_done };
}
