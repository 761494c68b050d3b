import * as z from "zod";

/** Anything that waits for the user. Only a `question` and a `plan` take words other than their options. */
export const Ask = z.object({
  id: z.string(),
  agent: z.string(),
  kind: z.enum(["plan", "question", "command", "host", "path", "task", "contract", "consent"]),
  text: z.string(),
  /** Shown verbatim under the text: the command, the contract's new value. */
  detail: z.string().optional(),
  options: z.array(z.string()),
});
export type Ask = z.infer<typeof Ask>;

/** Any other answer to a `plan` tells the planner what to change. */
export const PLAN_ANSWERS = { approve: "Approve", discard: "Discard" } as const;
export const ALLOW = "Allow";
export const REFUSE = "Refuse";

export function takesFreeText(ask: Ask): boolean {
  return ask.kind === "question" || ask.kind === "plan";
}
