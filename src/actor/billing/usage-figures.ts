// The figures of model use that users and the operator are shown, for any group of calls.
import { type SQL, type SQLWrapper, sql } from "drizzle-orm";
import { Figures } from "../interfaces/usage.ts";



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
