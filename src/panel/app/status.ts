import type { RunStatus } from "../../run/schema/events";
import { isActive } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import { BAD, BUSY, GOOD, type Mark, WARN } from "../ui/icon";
import { isDriven } from "./store";

export const PAUSED: Mark = { icon: "debug-pause", tone: "quiet" };

export const RUN_MARKS: Record<RunStatus, Mark> = {
  planning: BUSY,
  awaiting_approval: { icon: "checklist", tone: "busy" },
  building: BUSY,
  checking: BUSY,
  reviewing: BUSY,
  ready: GOOD,
  paused: PAUSED,
  needs_attention: WARN,
  failed: BAD,
  cancelled: { icon: "circle-slash", tone: "quiet" },
};

/** The run's process went away in mid-step. A plan can await approval without one. */
export function isInterrupted({ status, seq }: RunState): boolean {
  return isActive(status) && status !== "awaiting_approval" && !isDriven() && seq > 1;
}

export function isWorking({ status }: RunState): boolean {
  return isActive(status) && isDriven();
}
