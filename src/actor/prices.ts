// What a model call costs: in US dollars, and in tokens of a daily allowance.
import { z } from "zod";
import type { PriceList, Tier } from "#model-table";
import type { Usage } from "../agent/model.ts";

export type Prices = readonly PriceList[];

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

const STATED = /^(\S+?)\s*=\s*(\d*\.?\d+(?:\s*\/\s*\d*\.?\d+){1,3})$/;

/** Reads `NAME=INPUT/OUTPUT/CACHED/CACHE_WRITE, ...`. The last two are the input's price if left out. */
export const StatedPrices = z.string().transform((text, context) => {
  const stated = new Map<string, Prices>();
  for (const entry of text.split(",").flatMap((each) => each.trim() || [])) {
    const [, name, figures] = STATED.exec(entry) ?? [];
    if (!name || !figures) {
      context.addIssue(`must be a list such as "my-model=3/15/0.3", but has "${entry}"`);
      return z.NEVER;
    }
    const [fresh = 0, output = 0, cached = fresh, cacheWritten = fresh] = figures.split("/").map(Number);
    stated.set(name, [{ tiers: [[0, fresh, cached, cacheWritten, output]] }]);
  }
  return stated;
});

/** A cached token counts for the share of a fresh one's price that it costs. */
export function billFor(used: Omit<Usage, "estimated">, prices: Prices | undefined, at: number): Bill {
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
