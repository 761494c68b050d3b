import type { Usage } from "../run/schema/conversation";
import type { Price } from "../run/schema/settings";

/** What is published about a model. */
export interface Listing {
  contextTokens?: number;
  /** In dollars. */
  cost(usage: Usage): number;
}

/**
 * Dollars per million tokens, as known on 2026-12-25, for the models that the catalogue lacks. DeepSeek's are those of
 * its peak hours, since the catalogue's follow the clock and a budget must hold at any time.
 */
const OWN_PRICES = new Map<string, Price>([
  ["claude-fable-5-2", { input: 8, output: 40, cache_read: 0.2, cache_write: 10 }],
  // The catalogue has this one, but loading it for the default planner would slow every start.
  ["claude-opus-5-5", { input: 4, output: 20, cache_read: 0.2, cache_write: 5 }],
  ["claude-opus-5-6", { input: 4, output: 20, cache_read: 0.2, cache_write: 5 }],
  ["claude-sonnet-5-6", { input: 2, output: 10, cache_read: 0.1, cache_write: 2.5 }],
  ["deepseek-v4-pro", { input: 1.32, output: 3.96, cache_read: 0.044 }],
  ["deepseek-flash", { input: 0.3, output: 1.2, cache_read: 0.006 }],
]);
/** Only their makers serve these, so a gateway's price is theirs. Anyone may run an open model for nothing. */
const CLOSED_MODELS = /^(claude-|gpt-\d|gemini-|o\d)/;
/** Bedrock charges a tenth more to keep requests in one part of the world. */
const REGIONAL = { prefix: /^(?!global\.)([a-z-]+\.)?anthropic\./, factor: 1.1 };

export function applyPrice(price: Price, usage: Usage): number {
  const microdollars =
    usage.input * price.input +
    usage.output * price.output +
    usage.cache_read * (price.cache_read ?? price.input) +
    usage.cache_write * (price.cache_write ?? price.input);
  return microdollars / 1e6;
}

/** Without a cloud's prefix, and without a date or a version. */
function toPlainName(model: string): string {
  return model.replace(/^(.*[./])?anthropic\./, "").replace(/([-@]\d{4}-?\d\d-?\d\d)?(-v\d(:\d)?)?$/, "");
}

/** The catalogue knows no ARN, and not each of Bedrock's regions, which all cost the same. */
function toListedName(id: string): string {
  return id.replace(/^(arn:.*\/|models\/)/, "").replace(/^(?!global\.)[a-z-]+\.anthropic\./, "us.anthropic.");
}

/** `providerId` is the provider's id in the catalogue. */
export async function findListing(id: string, providerId: string | undefined): Promise<Listing | undefined> {
  const model = toListedName(id);
  const own = OWN_PRICES.get(toPlainName(model));
  const factor = REGIONAL.prefix.test(model) ? REGIONAL.factor : 1;
  if (own) return { cost: (usage) => applyPrice(own, usage) * factor };
  if (!providerId && !CLOSED_MODELS.test(model)) return undefined;

  const { calcPrice } = await import("@pydantic/genai-prices");
  const calculate = ({ input, output, cache_read, cache_write }: Usage): ReturnType<typeof calcPrice> => {
    const tokens = {
      input_tokens: input + cache_read + cache_write,
      cache_read_tokens: cache_read,
      cache_write_tokens: cache_write,
      output_tokens: output,
    };
    return calcPrice(tokens, model, { providerId });
  };
  const found = calculate({ input: 0, output: 0, cache_read: 0, cache_write: 0 });
  if (!found) return undefined;
  return { contextTokens: found.model.context_window, cost: (usage) => calculate(usage)?.total_price ?? 0 };
}
