// Usage summed and put into words, for `/usage`, the web app and the operator's command line.

export interface UsageTotals {
  input: number;
  cached: number;
  output: number;
  tokens: number;
  calls: number;
  /** Null if no call has a known price. */
  cost: number | null;
  unpriced: number;
}

export function sumUsage(rows: readonly UsageTotals[]): UsageTotals {
  const sum = (name: keyof UsageTotals): number => rows.reduce((total, row) => total + (row[name] ?? 0), 0);
  return {
    input: sum("input"),
    cached: sum("cached"),
    output: sum("output"),
    tokens: sum("tokens"),
    calls: sum("calls"),
    cost: rows.some(({ cost }) => cost !== null) ? sum("cost") : null,
    unpriced: sum("unpriced"),
  };
}

/** Such as "$0.042 for 1,200 fresh, 8,800 cached and 350 output tokens (88% of input cached)". */
export function describeUsage(rows: readonly UsageTotals[]): string {
  const used = sumUsage(rows);
  const { input, cached, output, tokens, calls, cost } = used;
  if (calls === 0) return "no tokens";
  // The operator's figures from version 0.1.0 have only a total.
  const kinds =
    input > 0
      ? `${whole(input - cached)} fresh, ${whole(cached)} cached and ${whole(output)} output tokens (${cachedShare(used)} of input cached)`
      : `${whole(tokens)} tokens`;
  if (cost === null) return `${kinds}, price not known`;
  return [`${formatDollars(cost)} for ${kinds}`, unpricedNote(used)].filter(Boolean).join(", ");
}

export function cachedShare({ input, cached }: UsageTotals): string {
  return `${input > 0 ? Math.floor((100 * cached) / input) : 0}%`;
}

/** Empty unless a cost is known for only some of the calls. */
export function unpricedNote({ cost, unpriced }: UsageTotals): string {
  if (cost === null || unpriced === 0) return "";
  return `plus ${whole(unpriced)} ${unpriced === 1 ? "call" : "calls"} at an unknown price`;
}

/** Small amounts keep two significant digits, since an answer can cost far less than a cent. */
export function formatDollars(cost: number): string {
  const decimals = cost > 0 ? Math.min(8, Math.max(2, 1 - Math.floor(Math.log10(cost)))) : 2;
  return `$${cost.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: decimals })}`;
}

function whole(count: number): string {
  return count.toLocaleString("en");
}
