import { setImmediate as nextTurn } from "node:timers/promises";

// Long loops over files use synchronous calls, which are several times faster than their promises, and yield to the
// event loop often enough for the editor to stay responsive.

const TURN_MS = 10;
let turnEnds = 0;

export async function forEachYielding<T>(items: Iterable<T>, visit: (item: T) => unknown): Promise<void> {
  for (const item of items) {
    if (performance.now() > turnEnds) {
      await nextTurn();
      turnEnds = performance.now() + TURN_MS;
    }
    const pending = visit(item);
    if (pending instanceof Promise) await pending;
  }
}

export async function filterYielding<T>(items: Iterable<T>, isKept: (item: T) => boolean): Promise<T[]> {
  const kept: T[] = [];
  await forEachYielding(items, (item) => {
    if (isKept(item)) kept.push(item);
  });
  return kept;
}
