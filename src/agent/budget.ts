import { EventEmitter, once } from "node:events";
import type { SelectedModel } from "../models/choose";
import { estimateUsage } from "../models/estimate";
import type { ModelRequest } from "../models/model";
import { countTokens } from "../run/schema/conversation";
import type { Stop } from "../run/schema/stops";
import { sumSpend } from "../run/state/queries";
import type { RunState } from "../run/state/state";

/** A model with no known price must not run without any cap. */
const UNPRICED_TOKENS = 20_000_000;
/** The last reply may take a run this far past its budget, since one that is cut short is paid for and of no use. */
const OVERDRAFT = 1.1;
const LEAST_OUTPUT_TOKENS = 8_000;

interface Amount {
  usd: number;
  tokens: number;
}

/** Permission for one call, whose most possible cost is set aside. */
interface Reservation {
  maxOutputTokens: number;
  /** Call this once the call's real cost is in the journal. */
  release(): void;
}

/** Shared by all agents of a run, so that calls which are under way count too. */
export interface Budget {
  /** Waits while the calls under way could use up the budget. Gives the stop if it is used up, or the run is halting. */
  reserve(model: SelectedModel, request: ModelRequest, signal: AbortSignal): Promise<Reservation | { stop: Stop }>;
}

export function overBudget({ spend, settings }: RunState, reserved: Amount = { usd: 0, tokens: 0 }): Stop | undefined {
  const { tokens, known_usd, cost_usd } = sumSpend(spend);
  if (known_usd + reserved.usd >= settings.budget_usd)
    return {
      name: "budget",
      message: `The run has spent $${known_usd.toFixed(2)} of its $${settings.budget_usd} budget.`,
    };
  const cap = settings.max_tokens ?? (cost_usd === null ? UNPRICED_TOKENS : Number.POSITIVE_INFINITY);
  if (tokens + reserved.tokens >= cap)
    return { name: "budget", message: `The run has used ${tokens} tokens of its budget of ${cap}.` };
  return undefined;
}

function limitOutput(model: SelectedModel, wanted: number, usdLeft: number): number {
  const usd = model.cost({ input: 0, output: wanted, cache_read: 0, cache_write: 0 }) ?? 0;
  if (usd <= usdLeft) return wanted;
  return Math.min(wanted, Math.max(LEAST_OUTPUT_TOKENS, Math.floor((wanted * usdLeft) / usd)));
}

export function createBudget(state: RunState): Budget {
  const underWay = new Set<Amount>();
  const releases = new EventEmitter().setMaxListeners(0);

  function sumUnderWay(): Amount {
    const sum = { usd: 0, tokens: 0 };
    for (const { usd, tokens } of underWay) {
      sum.usd += usd;
      sum.tokens += tokens;
    }
    return sum;
  }

  return {
    async reserve(model, request, signal) {
      while (underWay.size > 0 && overBudget(state, sumUnderWay())) await once(releases, "release", { signal });
      const stop = state.halt ?? overBudget(state);
      if (stop) return { stop };

      const usdLeft = state.settings.budget_usd * OVERDRAFT - sumSpend(state.spend).known_usd - sumUnderWay().usd;
      const maxOutputTokens = limitOutput(model, request.maxOutputTokens, usdLeft);
      const most = { ...estimateUsage(request, { text: "", calls: [] }), output: maxOutputTokens };
      const amount = { usd: model.cost(most) ?? 0, tokens: countTokens(most) };
      underWay.add(amount);
      return {
        maxOutputTokens,
        release() {
          underWay.delete(amount);
          releases.emit("release");
        },
      };
    },
  };
}
