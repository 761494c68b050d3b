import type { RunStatus } from "../schema/events";
import { ENGINE, USER } from "../schema/plan";
import { sumSpend } from "../state/queries";
import type { Spend } from "../state/state";

// A run's figures and states as people read them, the same in every place that shows them.

export const STATUS_WORDS: Record<RunStatus, string> = {
  planning: "Planning",
  awaiting_approval: "Awaiting approval",
  building: "Building",
  checking: "Checking",
  reviewing: "Reviewing",
  ready: "Ready",
  paused: "Paused",
  needs_attention: "Needs attention",
  failed: "Failed",
  cancelled: "Discarded",
};

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function dollarsText(usd: number): string {
  return usd > 0 && usd < 0.005 ? "<$0.01" : `$${usd.toFixed(2)}`;
}

export function tokensText(spend: readonly Spend[]): string {
  const { tokens } = sumSpend(spend);
  const about = spend.some(({ usage }) => usage.estimated) ? "~" : "";
  if (tokens < 1000) return `${about}${tokens}`;
  return about + (tokens < 999_500 ? `${Math.round(tokens / 1000)}k` : `${(tokens / 1e6).toFixed(1)}M`);
}

export const REPLAY_ESTIMATE =
  "An estimate of what the recorded replies would cost from a real model. The replay itself costs nothing.";

/** Whether this is the spend of a replay whose recording estimates its cost. */
export function hasReplayEstimate(spend: readonly Spend[]): boolean {
  return spend.some(({ usage }) => usage.replayed_usd);
}

/** Dollars, or tokens where a price is unknown. */
export function costText(spend: readonly Spend[]): string {
  if (hasReplayEstimate(spend))
    return `~${dollarsText(spend.reduce((sum, { usage }) => sum + (usage.replayed_usd ?? 0), 0))}`;
  const { cost_usd } = sumSpend(spend);
  return cost_usd === null ? `${tokensText(spend)} tokens` : dollarsText(cost_usd);
}

/** A turn with those before it. Where a price is unknown, this turn's own figure stands in. */
export function conversationCostText(spend: readonly Spend[], earlier: readonly { cost_usd: number | null }[]): string {
  const total = addCosts([sumSpend(spend), ...earlier].map(({ cost_usd }) => cost_usd));
  return total === null ? costText(spend) : dollarsText(total);
}

/** Null if any is unknown. */
export function addCosts(costs: readonly (number | null)[]): number | null {
  return costs.includes(null) ? null : costs.reduce<number>((sum, cost) => sum + (cost ?? 0), 0);
}

export function durationText(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (ms < 999.5) return `${Math.round(ms)}ms`;
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

export function authorText(author: string): string {
  if (author === USER) return "you";
  return author === ENGINE ? "Crewboard" : author;
}
