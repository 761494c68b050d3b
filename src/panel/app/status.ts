import { isActive } from "../../run/state/queries";
import type { RunState } from "../../run/state/state";
import type { Phase } from "../../run/views/phase";
import { BAD, BUSY, GOOD, type Mark, WARN } from "../ui/icon";
import { isDriven } from "./store";

export const PAUSED: Mark = { icon: "debug-pause", tone: "quiet" };
export const ASKING: Mark = { icon: "question", tone: "warn" };

export const PHASE_MARKS: Record<Phase["kind"], Mark> = {
  planning: BUSY,
  awaiting_approval: { icon: "checklist", tone: "busy" },
  asking: ASKING,
  building: BUSY,
  checking: BUSY,
  reviewing: BUSY,
  ready: GOOD,
  paused: PAUSED,
  needs_attention: WARN,
  failed: BAD,
  cancelled: { icon: "circle-slash", tone: "quiet" },
};

export function isWorking({ status }: RunState): boolean {
  return isActive(status) && isDriven();
}

export function isReplay({ settings }: RunState): boolean {
  return settings.replay !== undefined;
}
