import type { Usage } from "../run/conversation";
import type { Price } from "../run/settings";

interface ListPrice extends Price {
  /** What the whole request costs when its prompt, cached tokens included, is longer than this. */
  above?: Price & { tokens: number };
}

/** Dollars per million tokens, as of 2026-12-25. Writes are to the five-minute cache. */
const LIST_PRICES: Record<string, ListPrice> = {
  "claude-fable-5-2": { input: 8, output: 40, cache_read: 0.2, cache_write: 10 },
  "claude-opus-5-6": { input: 4, output: 20, cache_read: 0.2, cache_write: 5 },
  "claude-opus-5-5": { input: 4, output: 20, cache_read: 0.2, cache_write: 5 },
  "claude-sonnet-5-6": { input: 2, output: 10, cache_read: 0.1, cache_write: 2.5 },
  "claude-haiku-5-5": {
    input: 0.1,
    output: 0.5,
    cache_read: 0.01,
    cache_write: 0.125,
    above: { tokens: 100_000, input: 0.5, output: 2.5, cache_read: 0.05, cache_write: 0.625 },
  },
  "claude-haiku-4-5": { input: 1, output: 5, cache_read: 0.1, cache_write: 1.25 },
};

interface Pricing {
  overrides: Record<string, Price>;
  /** Whether list prices apply. */
  listed: boolean;
}

/** Dollars, or null where the price is unknown. */
export function costOf(model: string, usage: Usage, { overrides, listed }: Pricing): number | null {
  const price = Object.hasOwn(overrides, model) ? overrides[model] : listed ? listPrice(model, usage) : undefined;
  if (!price) return null;
  const microdollars =
    usage.input * price.input +
    usage.output * price.output +
    usage.cache_read * (price.cache_read ?? price.input) +
    usage.cache_write * (price.cache_write ?? price.input);
  return microdollars / 1e6;
}

function listPrice(model: string, usage: Usage): Price | undefined {
  const undated = model.replace(/-\d{4}-?\d\d-?\d\d$/, "");
  const price = Object.hasOwn(LIST_PRICES, undated) ? LIST_PRICES[undated] : undefined;
  const prompt = usage.input + usage.cache_read + usage.cache_write;
  return price?.above && prompt > price.above.tokens ? price.above : price;
}
