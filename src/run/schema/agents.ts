import * as z from "zod";

// The ids of the agents that every run can have. A worker's id is its task's.
export const PLANNER = "planner";
export const REVIEWER = "reviewer";
export const INTEGRATOR = "integrator";

export const AgentIdentity = z.object({
  kind: z.enum([PLANNER, REVIEWER, INTEGRATOR, "worker"]),
  /** The task of the plan that it works on. */
  task: z.string().optional(),
  /** How often it has been set to work in this run, counting this time. */
  attempt: z.number(),
  /** The agent that gave it its work. The engine starts the others. */
  parent: z.string().optional(),
});
export type AgentIdentity = z.infer<typeof AgentIdentity>;
