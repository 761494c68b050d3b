import type { EventBody } from "../run/schema/events";
import type { RunState } from "../run/state/state";
import type { Buffers, Objects } from "../workspace/workspace";

/** Where the user decides. Whoever passes one holds the run's lock and the folder's. */
export interface ApplyContext {
  folder: string;
  objects: Objects;
  buffers?: Buffers;
  state: RunState;
  /** Durable when it returns, and folded into `state`. */
  record(event: EventBody): void;
}
