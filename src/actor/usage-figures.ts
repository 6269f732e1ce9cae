// The figures of model use that users and the operator are shown, for any group of calls.
import { type SQL, type SQLWrapper, sql } from "drizzle-orm";
import { z } from "zod";

export const Figures = z.object({
  input: z.int().describe("Fresh and cached tokens together"),
  cached: z.int().describe("The part of `input` that was read from the provider's cache"),
  cacheWritten: z.int().describe("The part of `input` that was written to it at a higher price"),
  output: z.int(),
  tokens: z.int().describe("What counts against an allowance. A cached token counts for less than one"),
  calls: z.int(),
  cost: z.number().nullable().describe("In US dollars, of the calls whose price is known. Null if none is"),
  unpriced: z.int().describe("How many of the calls have no known price"),
});
export type Figures = z.infer<typeof Figures>;

/** As they are stored, where a call with no known price adds nothing to `cost`. */
export type Sums = Record<keyof Figures, number>;

type Columns = Record<keyof Figures, SQLWrapper>;

export function sumsOver(table: Columns): Record<keyof Figures, SQL<number>> {
  const sums = Figures.keyof().options.map((name) => [name, sql<number>`total(${table[name]})`]);
  return Object.fromEntries(sums);
}

/** The same for showing. The cost is rounded, since a sum of reservations and their corrections is not exact. */
export function figuresOver(table: Columns): { [Name in keyof Figures]: SQL<Figures[Name]> } {
  const sums = sumsOver(table);
  return { ...sums, cost: sql`iif(${sums.unpriced} < ${sums.calls}, max(0, round(${sums.cost}, 9)), null)` };
}
