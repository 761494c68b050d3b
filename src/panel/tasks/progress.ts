import { PLANNER, REVIEWER } from "../../run/schema/agents";
import { findAgent, findTask, isUnderReview } from "../../run/state/queries";
import type { RunState, TaskState } from "../../run/state/state";
import { ASKING, isWorking, PAUSED } from "../app/status";
import { BAD, BUSY, GOOD, IDLE, type Mark, WARN } from "../ui/icon";

/** Where an agent stands: an icon, named by its label, and a line on what it is doing or came to. */
export interface Progress {
  mark: Mark;
  line: string;
}

const at = (mark: Mark, label: string, line = label): Progress => ({ mark: { ...mark, label }, line });
const WAITING: Mark = { icon: "watch", tone: "quiet" };

function runningProgress(state: RunState, id: string): Progress {
  if (!isWorking(state)) return at(PAUSED, "Paused");
  const asleep = findTask(state, id)?.asleep;
  if (state.asks.some(({ agent, answer, kind }) => agent === id && answer === undefined && kind !== "plan"))
    return at(ASKING, "Waiting for you");
  if (asleep && asleep.on !== "ask") return at(WAITING, "Waiting", `Waiting for ${asleep.id}`);
  return at(BUSY, "Running", findAgent(state, id)?.doing ?? "Starting");
}

export function taskProgress(state: RunState, task: TaskState): Progress {
  switch (task.status) {
    case "pending": {
      const missing = task.spec.depends_on.filter((id) => findTask(state, id)?.status !== "done");
      const turn = task.pass > 0 ? "Waiting to run again" : "Waiting to start";
      return at(IDLE, "Pending", missing.length > 0 ? `Waiting for ${missing.join(", ")}` : turn);
    }
    case "running":
      return runningProgress(state, task.spec.id);
    case "done":
      return at(GOOD, "Done");
    case "failed":
      return at(BAD, "Failed", task.stop?.message);
    case "skipped":
      return at({ icon: "debug-step-over", tone: "quiet" }, "Skipped");
    case "cancelled":
      return at({ icon: "stop-circle", tone: "warn" }, "Stopped");
  }
}

export function plannerProgress(state: RunState): Progress {
  if (state.planner.awake) return runningProgress(state, PLANNER);
  const failure = state.planStage === "drafting" && state.stageFailure;
  return failure ? at(BAD, "Failed", failure.message) : at(GOOD, "Done");
}

export function reviewerProgress(state: RunState): Progress {
  const review = state.reviews.at(-1);
  if (isUnderReview(state)) return runningProgress(state, REVIEWER);
  if (!review) return state.stageFailure ? at(BAD, "Failed", state.stageFailure.message) : at(IDLE, "Pending");
  if (review.stale) return at(IDLE, "Pending", "Will look again");
  const verdict = review.approved ? "Approved" : "Not approved";
  return at(review.approved ? GOOD : WARN, verdict, `${verdict}, ${review.score}/10`);
}
