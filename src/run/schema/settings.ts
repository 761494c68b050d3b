import * as z from "zod";

export const Effort = z.enum(["low", "medium", "high", "xhigh", "max"]);
export type Effort = z.infer<typeof Effort>;

export const Tier = z.enum(["strong", "standard", "cheap", "fallback"]);
export type Tier = z.infer<typeof Tier>;

const count = z.number().int().positive();

export const ModelChoice = z.strictObject({
  provider: z.string().optional(),
  model: z.string().optional(),
  base_url: z.string().optional(),
  effort: Effort.optional(),
  max_output_tokens: count.optional(),
  context_tokens: count.optional(),
});
export type ModelChoice = z.infer<typeof ModelChoice>;

/** Dollars per million tokens. */
export const Price = z.strictObject({
  input: z.number().nonnegative(),
  output: z.number().nonnegative(),
  cache_read: z.number().nonnegative().optional(),
  cache_write: z.number().nonnegative().optional(),
});
export type Price = z.infer<typeof Price>;

/** How one run is driven. Settings are journalled, so they never hold a key. */
export const Settings = z.object({
  provider: z.string().default("anthropic"),
  base_url: z.string().optional(),
  /** One model for every role that `models` says nothing about. */
  model: z.string().optional(),
  /** By role or tier; a role's entry wins over its tier's. */
  models: z.record(z.string(), ModelChoice).default({}),
  /** By model id, over the built-in table. */
  prices: z.record(z.string(), Price).default({}),
  /** A recording whose replies stand in for every model. */
  replay: z.string().optional(),
  parallel: count.default(4),
  budget_usd: z.number().positive().default(10),
  max_tokens: count.optional(),
  max_steps: count.default(150),
  max_minutes: z.number().positive().default(60),
  /** How long a run that is paused by an outage keeps trying by itself. */
  outage_minutes: z.number().nonnegative().default(60),
  /** In place of the plan's checks. */
  checks: z.array(z.string().trim().min(1)).optional(),
  /** Globs of the secret files that commands may see. */
  share_secrets: z.array(z.string()).default([]),
  /** The same, for commands on workers, which get no other secret file. */
  share_secrets_remote: z.array(z.string()).default([]),
  /** The Temporal server through which commands go to workers, and their queue. */
  temporal: z.string().optional(),
  queue: z.string().optional(),
  /** Hosts that commands may reach, besides the package registries. */
  allow_hosts: z.array(z.string()).default([]),
  /** Files and folders that commands may read, besides the system's and the toolchains. */
  allow_read: z.array(z.string()).default([]),
  /** Files, folders and globs outside a monorepo's opened package that agents may change, such as `../ui`. */
  allow_write: z.array(z.string()).default([]),
  /** Limits on one command and all that it starts. The defaults follow from the machine's size. */
  max_memory_mb: count.optional(),
  max_processes: count.optional(),
  max_tmp_mb: count.optional(),
  /** MCP servers that may start unasked: `name`, or `name:VARIABLE` for one that is given a model's key. */
  allow_mcp: z.array(z.string()).default([]),
  sandbox: z.boolean().default(true),
  /** Nobody is there: plans are approved, questions go unanswered and permissions are refused. */
  unattended: z.boolean().default(false),
  approve_small_plans: z.boolean().default(false),
});
export type Settings = z.infer<typeof Settings>;
export type SettingsInput = z.input<typeof Settings>;
