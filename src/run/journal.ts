import type { Ask } from "./schema/asks";
import type { EventBody, RunEvent, Streamed } from "./schema/events";
import { findTask } from "./state/queries";
import type { RunState } from "./state/state";

/** A run's journal and its folded state, as whoever drives the run holds them. */
export interface RunJournal {
  readonly state: RunState;
  /** Records the events all together or not at all, and folds them before it returns. */
  record(...events: EventBody[]): RunEvent[];
  stream(streamed: Streamed): void;
  /** The journal so far. */
  events(): Iterable<RunEvent>;
  /** Calls the listener after each record. Gives the function that stops that. */
  watch(listener: () => void): () => void;
}

/** Thrown through a job when the run is pausing. The job goes on from the same place after a resume. */
export class Halted extends Error {}

export function until(journal: RunJournal, holds: () => boolean, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const check = (): void => {
      if (signal.aborted) reject(signal.reason);
      else if (holds()) resolve();
      else if (journal.state.halt) reject(new Halted());
      else return;
      unwatch();
      signal.removeEventListener("abort", check);
    };
    const unwatch = journal.watch(check);
    signal.addEventListener("abort", check);
    check();
  });
}

/** A step that may have to wait for the user or for another task. */
export interface Waiter {
  agent: string;
  /** The same for this step after a resume, and for no other. */
  key: string;
  signal: AbortSignal;
  until(holds: () => boolean): Promise<void>;
}

/** Asks once, however often the step is resumed, unless the ask lapsed. Null: nobody is there. A task sleeps meanwhile. */
export async function askUser(
  journal: RunJournal,
  waiter: Waiter,
  question: Omit<Ask, "id" | "agent"> & { topic?: string },
): Promise<string | null> {
  const { state } = journal;
  const { topic, ...rest } = question;
  const id = [waiter.key, question.kind, topic].filter(Boolean).join(":");
  const task = findTask(state, waiter.agent);
  const asked = (): RunState["asks"][number] | undefined => state.asks.find((ask) => ask.id === id);
  if (!asked() || (asked()?.answer === null && !state.settings.unattended)) {
    if (state.settings.unattended) return null;
    const sleep: EventBody[] =
      task?.status === "running" ? [{ type: "task_slept", task: waiter.agent, on: "ask", id }] : [];
    journal.record({ type: "asked", ask: { ...rest, id, agent: waiter.agent } }, ...sleep);
  }
  await waiter.until(() => asked()?.answer !== undefined && task?.asleep?.id !== id);
  return asked()?.answer ?? null;
}

/** Tells the user something, unless this run has said it before. */
export function notice(journal: RunJournal, text: string): void {
  if (!journal.state.notices.includes(text)) journal.record({ type: "noticed", text });
}
