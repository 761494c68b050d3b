import { setImmediate } from "node:timers/promises";

const SLICE_MS = 15;

/** Goes through the items, and lets the event loop turn whenever the work on them has held it for long. */
export async function* paced<Item>(items: Iterable<Item>): AsyncGenerator<Item> {
  let since = performance.now();
  for (const item of items) {
    yield item;
    if (performance.now() - since < SLICE_MS) continue;
    await setImmediate();
    since = performance.now();
  }
}
