// Whether Automatrix may work now, and on what.
import type { Opportunity } from "./tables.ts";

const DAY_MS = 24 * 60 * 60_000;
const STALE_MS = 14 * DAY_MS;
/** The share of the day's tokens that is left for what the user asks for. */
const RESERVE = 0.5;

export interface AutomatrixBudget {
  runsLeft: number;
  tokensLeft: number;
  dailyTokens: number;
}

/** Why nothing more starts today, or undefined. */
export function reasonToRest({ runsLeft, tokensLeft, dailyTokens }: AutomatrixBudget): string | undefined {
  if (runsLeft <= 0) return "Today's runs are used up.";
  return tokensLeft < dailyTokens * RESERVE
    ? "The rest of today's tokens are kept for your own messages."
    : undefined;
}

export function isOpportunityStale({ at }: Opportunity, now: number): boolean {
  return now - at > STALE_MS;
}

/** In the order that they are worked on: the most valuable first, and among equals the one that has waited longest. */
export function ranked(queued: readonly Opportunity[]): Opportunity[] {
  return queued.toSorted((a, b) => b.value - a.value || a.at - b.at);
}
