import { setTimeout as sleep } from "node:timers/promises";
import type { Model } from "./model";

const LONGEST_WAIT_MS = 3_000;
const CACHE_LIFE_MS = 5 * 60_000;

interface Prefix {
  usedAt: number;
  /** Aborts when the request that fills the cache has begun to be answered, or has ended. */
  filled: AbortSignal;
}

/**
 * A prompt can be read from the cache only once a request with it has begun to be answered. So of several that share a
 * system prompt, tools and first turns, one goes ahead and the rest wait for it, instead of all paying for the same prefix.
 */
export function withCacheGate(model: Model): Model {
  const prefixes = new Map<string, Prefix>();
  return {
    id: model.id,
    contextTokens: model.contextTokens,
    maxOutputTokens: model.maxOutputTokens,
    async call(request, listener) {
      const key = JSON.stringify([request.system, request.tools, request.sharedTurns]);
      const known = prefixes.get(key);
      if (known && Date.now() - known.usedAt < CACHE_LIFE_MS) {
        known.usedAt = Date.now();
        if (!known.filled.aborted) {
          const signal = AbortSignal.any([known.filled, listener.signal]);
          await sleep(LONGEST_WAIT_MS, undefined, { signal }).catch(() => listener.signal.throwIfAborted());
        }
        return model.call(request, listener);
      }

      const filling = new AbortController();
      prefixes.set(key, { usedAt: Date.now(), filled: filling.signal });
      try {
        return await model.call(request, {
          ...listener,
          onStart(usage) {
            filling.abort();
            listener.onStart(usage);
          },
        });
      } finally {
        if (!filling.signal.aborted) prefixes.delete(key);
        filling.abort();
      }
    },
  };
}
