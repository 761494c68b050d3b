// For a host that can show only one question at a time.

import type { Ask } from "../run/schema/asks";
import { getPlanAskId, isActive, openAsks } from "../run/state/queries";
import type { RunState } from "../run/state/state";
import type { Run } from "./api";

/** A plan waits while the planner is at work on a message, since it may be replaced. */
function listDueAsks(state: RunState): Ask[] {
  if (state.halt || !isActive(state.status) || state.settings.unattended) return [];
  return openAsks(state).filter(
    ({ id, kind }) => kind !== "plan" || (id === getPlanAskId(state) && !state.planner.awake),
  );
}

/**
 * Hands each ask to `take`, which must answer it or stop the run. Its signal aborts when the ask is no longer due.
 * Gives the function that ends this.
 */
export function takeAsksInTurn(run: Run, take: (ask: Ask, withdrawn: AbortSignal) => Promise<void>): () => void {
  let current: { id: string; withdrawn: AbortController } | undefined;
  let isOver = false;

  function askNext(): void {
    const asks = isOver ? [] : listDueAsks(run.state);
    if (current && !asks.some(({ id }) => id === current?.id)) current.withdrawn.abort();
    const [ask] = asks;
    if (current || !ask) return;
    current = { id: ask.id, withdrawn: new AbortController() };
    void take(ask, current.withdrawn.signal).finally(() => {
      current = undefined;
      askNext();
    });
  }

  const unsubscribe = run.subscribe({ onEvent: askNext });
  return () => {
    isOver = true;
    unsubscribe();
    askNext();
  };
}
