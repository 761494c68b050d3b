import type { Usage } from "../run/schema/conversation";
import type { Price } from "../run/schema/settings";

interface ListPrice extends Price {
  /** What the whole request costs when its prompt, cached tokens included, is longer than this. */
  above?: Price & { tokens: number };
}

function per(input: number, output: number, cache_read: number, cache_write: number): Price {
  return { input, output, cache_read, cache_write };
}

/** Dollars per million tokens, as known on 2026-12-25. DeepSeek's are those of its peak hours. */
const LIST_PRICES: Record<string, ListPrice> = {
  "claude-fable-5-2": per(8, 40, 0.2, 10),
  "claude-fable-5-1": per(10, 50, 0.25, 12.5),
  "claude-opus-5-6": per(4, 20, 0.2, 5),
  "claude-opus-5-5": per(4, 20, 0.2, 5),
  "claude-opus-5": per(5, 25, 0.5, 6.25),
  "claude-opus-4-8": per(5, 25, 0.5, 6.25),
  "claude-sonnet-5-6": per(2, 10, 0.1, 2.5),
  "claude-sonnet-5-5": per(2, 10, 0.1, 2.5),
  "claude-sonnet-5": per(2, 10, 0.2, 2.5),
  "claude-sonnet-4-6": per(3, 15, 0.3, 3.75),
  "claude-haiku-5-5": { ...per(0.1, 0.5, 0.01, 0.125), above: { tokens: 100_000, ...per(0.5, 2.5, 0.05, 0.625) } },
  "claude-haiku-4-5": per(1, 5, 0.1, 1.25),
  "gpt-6-astra": { ...per(10, 50, 1, 12.5), above: { tokens: 272_000, ...per(20, 75, 2, 25) } },
  "gpt-6.1-sol": { ...per(2, 10, 0.1, 2.5), above: { tokens: 272_000, ...per(4, 15, 0.2, 5) } },
  "gpt-6-sol": { ...per(2, 10, 0.2, 2.5), above: { tokens: 272_000, ...per(4, 15, 0.4, 5) } },
  "gpt-6-luna": { ...per(0.1, 0.5, 0.01, 0.125), above: { tokens: 272_000, ...per(0.2, 0.75, 0.02, 0.25) } },
  "deepseek-v4-pro": per(1.32, 3.96, 0.044, 1.32),
  "deepseek-flash": per(0.3, 1.2, 0.006, 0.3),
};

interface Pricing {
  overrides: Record<string, Price>;
  /** Whether list prices apply. */
  listed: boolean;
}

/** Dollars by the user's price, else as the service billed them, else by the list price, else null. */
export function computeCost(model: string, usage: Usage, { overrides, listed }: Pricing): number | null {
  const override = Object.hasOwn(overrides, model) ? overrides[model] : undefined;
  if (!override && usage.billed_usd !== undefined) return usage.billed_usd;
  const price = override ?? (listed ? listPrice(model, usage) : undefined);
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
