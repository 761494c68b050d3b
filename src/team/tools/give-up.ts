import * as z from "zod";
import { defineTool, type Output } from "../../agent/tool";
import { LIMITS } from "../../run/limits";
import { PLANNER } from "../../run/schema/agents";
import type { EventBody } from "../../run/schema/events";
import type { Stop } from "../../run/schema/stops";
import { findTask } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import type { Planner } from "../agents/planner";
import type { Worker } from "../agents/worker";

const DEFINITION = {
  name: "give_up",
  description: "End your work as failed. Nothing is merged, and the user gets your reason.",
  input: z.object({ reason: z.string().trim().min(1).max(LIMITS.messageCharacters) }),
  label: () => "Giving up",
};
const GIVEN_UP: Output = { text: "Your work has ended, and nothing was merged.", ends: true };

const toStop = (reason: string): Stop => ({ name: "gave_up", message: `It gave up: ${reason}` });

/** The events that end a round in which the planner could not go on. Its partial work is committed for them. */
export async function preparePlannerFailure(
  state: RunState,
  worker: Worker | undefined,
  stop: Stop,
): Promise<EventBody[]> {
  if (findTask(state, PLANNER)?.status === "running") {
    const partial = (await worker?.keepPartialWork()) ?? [];
    return [...partial, { type: "task_failed", task: PLANNER, stop }];
  }
  const missing = state.planStage === "drafting" ? "No plan came about." : "The planner did not answer your message.";
  return [{ type: "stage_failed", agent: PLANNER, stop: { ...stop, message: `${missing} ${stop.message}` } }];
}

export const giveUp = defineTool({
  ...DEFINITION,
  async run({ reason }, worker: Worker, call) {
    const failed: EventBody = { type: "task_failed", task: call.agent, stop: toStop(reason) };
    return call.conclude([...(await worker.keepPartialWork()), failed], GIVEN_UP);
  },
});

export const giveUpAsPlanner = defineTool({
  ...DEFINITION,
  async run({ reason }, { journal, worker }: Planner, call) {
    return call.conclude(await preparePlannerFailure(journal.state, worker, toStop(reason)), GIVEN_UP);
  },
});
