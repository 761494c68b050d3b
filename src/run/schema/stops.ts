import * as z from "zod";

/** Why an agent or a run stopped short. The message is one sentence on the cause. */
export const Stop = z.object({
  name: z.enum([
    "stopped",
    "interrupted",
    "budget",
    "account",
    "service_down",
    "pool_down",
    "crashed",
    "step_limit",
    "time_limit",
    "repeating",
    "no_progress",
    "refused",
    "bad_reply",
    "bad_request",
    "verify_failed",
    "gave_up",
    "lost_copy",
    "tasks_unfinished",
    "setup_failed",
    "checks_failed",
    "checks_not_started",
    "not_approved",
    "has_findings",
    "discarded",
  ]),
  message: z.string(),
});
export type Stop = z.infer<typeof Stop>;

const TRY_AGAIN = "Resume to try again, with a note or another model if that would help.";

/** How to go on from each stop. */
const NEXT_STEPS: Record<Stop["name"], string> = {
  stopped: "Resume to go on from the last step.",
  interrupted: "Resume to go on from the last step.",
  budget: "Resume with a larger budget.",
  account: "Then resume.",
  service_down: "Resume when the service is back.",
  pool_down: "Resume when the pool is back.",
  crashed: "Resume once the cause is gone.",
  step_limit: "Resume with a higher step limit, or ask for less at once.",
  time_limit: "Resume with a higher time limit, or ask for less at once.",
  repeating: TRY_AGAIN,
  no_progress: TRY_AGAIN,
  refused: "Reword the request, or resume with another model.",
  bad_reply: TRY_AGAIN,
  bad_request: "Check the model's settings, then resume.",
  verify_failed: TRY_AGAIN,
  gave_up: "Deal with what stopped it, then resume.",
  lost_copy: "Resume to build it again.",
  tasks_unfinished: "Review what is done, resume to try what failed again, or retry a task that you stopped.",
  setup_failed: "Read its output, mend the cause or change the setup command, then resume.",
  checks_failed: "Review the proposal as it is, or resume for more repairs.",
  checks_not_started: "Install what is missing, allow its host or change the check, then resume.",
  not_approved: "Read the findings, then accept what is good or request changes.",
  has_findings: "Take its fixes, mend it yourself, or ask for it in a follow-up.",
  discarded: "Restore it in the panel, or start a new run.",
};

export function explain(stop: Stop): string {
  return `${stop.message} ${NEXT_STEPS[stop.name]}`;
}

/** A run that pauses for this tries again by itself. */
export function isOutage(stop: Stop | undefined): stop is Stop {
  return stop?.name === "service_down" || stop?.name === "pool_down";
}
