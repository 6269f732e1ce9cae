import "./chart.css";
import type { ReactNode } from "react";
import { sumUsage, type UsageTotals } from "../../src/actor/billing/usage-wording.ts";
import { counted, formatDay } from "../ui/format.ts";
import { Totals, totalsBy } from "./totals.tsx";

export const DAYS_SHOWN = 30;
const DAY_MS = 86_400_000;
/** If the cap is more than this many times the tallest bar, the chart scales to the bars instead. */
const MAX_HEADROOM = 5;

const brief = new Intl.NumberFormat(undefined, { notation: "compact", maximumFractionDigits: 1 }).format;

interface Props {
  /** A day may come several times, or not at all. */
  spent: (UsageTotals & { day: string })[];
  cap: number;
  /** When today ends, by the Worker's clock. */
  liftsAt: string;
}

export function UsageChart({ spent, cap, liftsAt }: Props): ReactNode {
  const totals = new Map(totalsBy(spent, ({ day }) => day));
  const days = Array.from({ length: DAYS_SHOWN }, (_, index) => {
    const day = new Date(Date.parse(liftsAt) - (DAYS_SHOWN - index) * DAY_MS).toISOString().slice(0, 10);
    return { name: formatDay(day, "UTC"), ...(totals.get(day) ?? sumUsage([])) };
  });
  const peak = Math.max(...days.map(({ tokens }) => tokens));
  const offScale = peak > 0 && cap > peak * MAX_HEADROOM;
  const top = offScale ? peak * 1.3 : Math.max(peak, cap, 1);
  const height = (tokens: number): { height: string } => ({ height: `${Math.min(tokens / top, 1) * 100}%` });
  return (
    <div className="panel stack">
      <div
        className="chart"
        role="img"
        aria-label={`Tokens on each of the last ${DAYS_SHOWN} days: at most ${brief(peak)}, against a cap of ${brief(cap)}`}
      >
        <div className="bars">
          {days.map(({ name, tokens }) => (
            <div key={name} title={`${name}: ${counted(tokens, "token")}`}>
              {tokens > 0 && <span className={tokens >= cap ? "bar capped" : "bar"} style={height(tokens)} />}
            </div>
          ))}
          {peak === 0 && <p className="unused">No tokens were used in this time.</p>}
          {offScale && (
            <p className="level" style={height(peak)}>
              <span>Busiest day {brief(peak)}</span>
            </p>
          )}
          <p className="level cap" style={height(cap)}>
            <span>
              Daily cap {brief(cap)}
              {offScale && ", far above this scale"}
            </span>
          </p>
        </div>
        <p className="ends">
          <span>{days[0]?.name}</span> <span>Today</span>
        </p>
      </div>
      {peak > 0 && (
        <details className="folded">
          <summary>As a table</summary>
          <Totals
            heading="Day"
            totals={days.filter(({ tokens }) => tokens > 0).map((day) => [day.name, day])}
          />
        </details>
      )}
    </div>
  );
}

export function Gauge({
  label,
  used,
  most,
  words,
}: {
  label: string;
  used: number;
  most: number;
  words: string;
}): ReactNode {
  return (
    <label className="gauge panel">
      <span className="detail">{label}</span>
      <span>{words}</span>
      <progress value={Math.min(used, most)} max={most} className={used >= most ? "capped" : undefined} />
    </label>
  );
}
