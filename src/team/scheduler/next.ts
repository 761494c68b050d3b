import type { PLANNER } from "../../run/schema/agents";
import type { EventBody, RunStatus } from "../../run/schema/events";
import type { Version } from "../../run/schema/revision";
import type { Stop } from "../../run/schema/stops";

/** Work that takes time. Two with the same key are the same work; two in one lane never run at once. */
export type Job = { key: string; lane: string } & (
  | { kind: "snapshot" | typeof PLANNER | "head" | "review" }
  | { kind: "build" | "merge"; task: string }
  | { kind: "check" | "trial" | "probe"; version: Version }
);

/** What the scheduler asks of the driver. */
export type Next =
  /** Record these, and ask again. */
  | { record: EventBody[] }
  /** Have exactly these jobs running, and ask again when something has been recorded. */
  | { run: Job[]; status: RunStatus }
  | { end: RunStatus; stop?: Stop };

export const record = (...events: EventBody[]): Next => ({ record: events });
