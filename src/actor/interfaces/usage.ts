import { z } from "zod";

/** A cap on one piece of work, within the account's own. */
export interface Budget {
  left(): number;
  /** Negative for tokens that were set aside and not used. */
  spend(tokens: number): void;
  /** What the user is told when a call does not fit. */
  exhaustedMessage: string;
}

export const UsageFigures = z.object({
  input: z.int().describe("Fresh and cached tokens together"),
  cached: z.int().describe("The part of `input` that was read from the provider's cache"),
  cacheWritten: z.int().describe("The part of `input` that was written to it at a higher price"),
  output: z.int(),
  tokens: z.int().describe("What counts against an allowance. A cached token counts for less than one"),
  calls: z.int(),
  cost: z.number().nullable().describe("In US dollars, of the calls whose price is known. Null if none is"),
  unpriced: z.int().describe("How many of the calls have no known price"),
});

export type UsageFigures = z.infer<typeof UsageFigures>;

/** As they are stored, where a call with no known price adds nothing to `cost`. */
export type UsageSums = Record<keyof UsageFigures, number>;

/** Of the calls that the operator pays for. Totals and not differences, so that a lost report is made good by the next. */
export interface UsageReport extends UsageSums {
  day: string;
  storedBytes: number;
}
