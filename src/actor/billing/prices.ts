// What a model call costs: in US dollars, and in tokens of a daily allowance.
import type { PriceList, Tier } from "#model-table";
import type { TokenUsage } from "../../agent/model.ts";
import type { Prices } from "../config/model-settings.ts";

export interface Bill {
  input: number;
  output: number;
  cached: number;
  cacheWritten: number;
  /** Against allowances. */
  tokens: number;
  /** Zero if the prices are not known. */
  cost: number;
}

const DAY_MS = 24 * 60 * 60_000;
/** The least that a cached token counts for, and what it counts for where its price is not known. */
const MIN_CACHED_WEIGHT = 0.1;

/** A cached token counts for the share of a fresh one's price that it costs. */
export function billFor(used: Omit<TokenUsage, "estimated">, prices: Prices | undefined, at: number): Bill {
  const { input, output } = used;
  const cached = Math.min(used.cached ?? 0, input);
  const cacheWritten = Math.min(used.cacheWritten ?? 0, input - cached);
  const [, freshPrice = 0, cachedPrice = 0, writtenPrice = 0, outputPrice = 0] =
    tierFor(prices, input, at) ?? [];
  const weight = Math.min(1, Math.max(MIN_CACHED_WEIGHT, freshPrice > 0 ? cachedPrice / freshPrice : 0));
  const millionths =
    (input - cached - cacheWritten) * freshPrice +
    cached * cachedPrice +
    cacheWritten * writtenPrice +
    output * outputPrice;
  return {
    input,
    output,
    cached,
    cacheWritten,
    tokens: input - cached + Math.round(cached * weight) + output,
    cost: millionths / 1e6,
  };
}

function tierFor(prices: Prices | undefined, input: number, at: number): Tier | undefined {
  const { tiers } = prices?.findLast((list) => applies(list, at)) ?? prices?.[0] ?? {};
  return tiers?.findLast(([above]) => input > above) ?? tiers?.[0];
}

function applies({ from = 0, hours }: PriceList, at: number): boolean {
  if (!hours) return at >= from;
  const [start, end] = hours;
  const time = at % DAY_MS;
  return end < start ? time >= start || time < end : time >= start && time < end;
}
