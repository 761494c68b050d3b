import type { Stop } from "../run/schema/stops";
import { sumSpend } from "../run/state/queries";
import type { RunState } from "../run/state/state";

/** A model with no known price must not run without any cap. */
const UNPRICED_TOKENS = 20_000_000;

export function overBudget({ spend, settings }: RunState): Stop | undefined {
  const { tokens, known_usd, cost_usd } = sumSpend(spend);
  if (known_usd >= settings.budget_usd)
    return {
      name: "budget",
      message: `The run has spent $${known_usd.toFixed(2)} of its $${settings.budget_usd} budget.`,
    };
  const cap = settings.max_tokens ?? (cost_usd === null ? UNPRICED_TOKENS : Number.POSITIVE_INFINITY);
  if (tokens >= cap) return { name: "budget", message: `The run has used ${tokens} tokens of its budget of ${cap}.` };
  return undefined;
}
