import type { EventBody } from "../run/schema/events";
import type { RunState } from "../run/state/state";
import type { Buffers, Objects } from "../workspace/workspace";

/** A run, and the user's folder that its proposal is for. */
export interface ProposalContext {
  folder: string;
  prefix: string;
  env: NodeJS.ProcessEnv;
  objects: Objects;
  buffers?: Buffers;
  state: RunState;
  /** Why no agent may write a path, if none may. */
  findProtection(path: string): string | undefined;
}

/** Whoever passes one holds the run's lock and the folder's. */
export interface ApplyContext extends ProposalContext {
  /** Durable when it returns, and folded into `state`. */
  record(event: EventBody): void;
}
