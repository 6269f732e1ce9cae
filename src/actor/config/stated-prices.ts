import { z } from "zod";
import type { PriceList } from "#model-table";

export type Prices = readonly PriceList[];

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
