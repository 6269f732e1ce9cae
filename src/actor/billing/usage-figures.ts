// The figures of model use that users and the operator are shown, for any group of calls.
import { type SQL, type SQLWrapper, sql } from "drizzle-orm";
import { UsageFigures } from "../interfaces/usage.ts";

type Columns = Record<keyof UsageFigures, SQLWrapper>;

export function sumsOver(table: Columns): Record<keyof UsageFigures, SQL<number>> {
  const sums = UsageFigures.keyof().options.map((name) => [name, sql<number>`total(${table[name]})`]);
  return Object.fromEntries(sums);
}

/** The same for showing. The cost is rounded, since a sum of reservations and their corrections is not exact. */
export function figuresOver(table: Columns): { [Name in keyof UsageFigures]: SQL<UsageFigures[Name]> } {
  const sums = sumsOver(table);
  return { ...sums, cost: sql`iif(${sums.unpriced} < ${sums.calls}, max(0, round(${sums.cost}, 9)), null)` };
}
