import "./totals.css";
import type { ReactNode } from "react";
import {
  cachedShare,
  formatDollars,
  sumUsage,
  type UsageTotals,
  unpricedNote,
} from "../../src/actor/billing/usage-wording.ts";

const UNKNOWN = "Not known";

/** The largest first. */
export function totalsBy<Row extends UsageTotals>(
  rows: Row[],
  keyOf: (row: Row) => string,
): [string, UsageTotals][] {
  return Array.from(Map.groupBy(rows, keyOf), ([key, group]): [string, UsageTotals] => [
    key,
    sumUsage(group),
  ]).sort(([, a], [, b]) => b.tokens - a.tokens);
}

export function Totals({ heading, totals }: { heading: string; totals: [string, UsageTotals][] }): ReactNode {
  return (
    <table className="totals">
      <thead>
        <tr>
          <th>{heading}</th>
          <th>Tokens</th>
          <th>Cached</th>
          <th>Cost</th>
        </tr>
      </thead>
      <tbody>
        {totals.map(([name, used]) => (
          <tr key={name}>
            <td>{name}</td>
            <td>{used.tokens.toLocaleString()}</td>
            <td>{cachedShare(used)}</td>
            <td>
              {used.cost === null ? UNKNOWN : `${used.unpriced > 0 ? "≥ " : ""}${formatDollars(used.cost)}`}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** What some calls cost, and the kinds of token that went into it. */
export function CostSummary({ rows, days }: { rows: UsageTotals[]; days: number }): ReactNode {
  const used = sumUsage(rows);
  if (used.calls === 0) return null;
  const { input, cached, output, cost } = used;
  const figures = [
    [
      `Cost in ${days} days`,
      cost === null ? UNKNOWN : formatDollars(cost),
      cost === null ? "The model has no known price" : unpricedNote(used) || "US dollars",
    ],
    ["Fresh input", (input - cached).toLocaleString(), "tokens"],
    ["Cached input", cached.toLocaleString(), `tokens, ${cachedShare(used)} of all input`],
    ["Output", output.toLocaleString(), "tokens"],
  ];
  return (
    <dl className="cost-summary panel">
      {figures.map(([label, figure, note]) => (
        <div key={label}>
          <dt className="detail">{label}</dt>
          <dd className="figure">{figure}</dd>
          <dd className="detail">{note}</dd>
        </div>
      ))}
    </dl>
  );
}
