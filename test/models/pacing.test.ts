import { setImmediate as settle } from "node:timers/promises";
import { afterEach, describe, expect, test, vi } from "vitest";
import { withCacheGate } from "../../src/models/cache-gate";
import type { Failure, Listener, Outcome } from "../../src/models/model";
import { retryDelay } from "../../src/models/retry";
import { ask, listening, requestWith } from "./support";

const BUSY: Failure = { kind: "transient", message: "Busy." };

test.each<[Partial<Failure>, number, (number | undefined)[]]>([
  [{}, 0.5, [500, 1000, 2000, 4000, 8000, undefined]],
  [{}, 0, [375, 750]],
  [{}, 1, [625, 1250]],
  [{ retryAfterMs: 1500 }, 0.5, [1500, 1500, 2000]],
  [{ retryAfterMs: 3_600_000 }, 0.5, [60_000]],
  [{ kind: "account", retryAfterMs: 1 }, 0.5, [undefined]],
  [{ kind: "overflow" }, 0.5, [undefined]],
])("after %j with jitter %d, the waits are %j", (failure, jitter, waits) => {
  expect(waits.map((_, retries) => retryDelay({ ...BUSY, ...failure }, retries, jitter))).toEqual(waits);
});

describe("the cache gate", () => {
  afterEach(() => void vi.useRealTimers());

  function gated() {
    const sent: { listener: Listener; end(outcome: Outcome): void }[] = [];
    const call = (_: unknown, listener: Listener) => new Promise<Outcome>((end) => sent.push({ listener, end }));
    const model = withCacheGate({ id: "m", contextTokens: 1, maxOutputTokens: 1, call });
    async function send(count: number, more = {}): Promise<number> {
      for (let n = 0; n < count; n++) void ask(model, more);
      await settle();
      return sent.length;
    }
    return { model, sent, send };
  }

  test("holds requests with the same prefix until the first is being answered, and again once it has expired", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    const { sent, send } = gated();
    expect(await send(3)).toBe(1);
    expect(await send(1, { system: "Review." })).toBe(2);
    sent[0]?.listener.onStart();
    expect(await send(2)).toBe(6);
    vi.setSystemTime(Date.now() + 6 * 60_000);
    expect(await send(2)).toBe(7);
  });

  test("lets them go when the first fails, and holds the retries", async () => {
    const { sent, send } = gated();
    await send(3);
    sent[0]?.end({ failure: BUSY });
    expect(await send(0)).toBe(3);
    expect(await send(2)).toBe(4);
  });

  test("lets them go when the first stays silent, and a waiting one can be stopped", async () => {
    const { model, sent, send } = gated();
    await send(2);
    const stop = new AbortController();
    const stopped = model.call(requestWith(), listening(stop.signal).listener);
    stop.abort(new Error("Stopped"));
    await expect(stopped).rejects.toThrow("Stopped");
    await expect.poll(() => sent.length, { timeout: 60_000 }).toBe(2);
  });
});
