import type { ReactNode } from "react";
import { useRead } from "../api/reads.ts";
import type { Output } from "../api/routes.ts";
import { formatBytes, formatDateTime, formatLabel } from "../ui/format.ts";
import { Page, Section } from "../ui/page.tsx";
import { Facts } from "../ui/parts.tsx";
import { Loaded } from "../ui/states.tsx";
import { DAYS_SHOWN, Gauge, UsageChart } from "./chart.tsx";
import { limitsInWords } from "./limits.ts";
import { CostSummary, Totals, totalsBy } from "./totals.tsx";

type Usage = Output<"GET /api/usage">;

export function UsagePage(): ReactNode {
  return (
    <Page>
      <Loaded read={useRead("GET /api/usage", { query: { days: DAYS_SHOWN } })}>
        {(usage) => <Report {...usage} />}
      </Loaded>
    </Page>
  );
}

function Report({ plan, storedBytes, cap, left, liftsAt, usage: spent }: Usage): ReactNode {
  const room = plan.limits.storageMb * 2 ** 20;
  return (
    <>
      <div className="pair">
        <Gauge
          label="Tokens today"
          used={cap - left}
          most={cap}
          words={`${(cap - left).toLocaleString()} of ${cap.toLocaleString()}`}
        />
        <Gauge
          label="Storage"
          used={storedBytes}
          most={room}
          words={`${formatBytes(storedBytes)} of ${formatBytes(room)}`}
        />
      </div>
      <Section
        title={`The last ${DAYS_SHOWN} days`}
        about={`Days go by UTC, so today’s count starts again on ${formatDateTime(liftsAt)}. A cached token counts as only part of a token, since it costs less.`}
      >
        <CostSummary rows={spent} days={DAYS_SHOWN} />
        <UsageChart spent={spent} cap={cap} liftsAt={liftsAt} />
        {spent.length > 0 && (
          <div className="pair">
            <Totals heading="Spent on" totals={totalsBy(spent, ({ cause }) => formatLabel(cause))} />
            <Totals heading="Model" totals={totalsBy(spent, ({ model }) => model)} />
          </div>
        )}
      </Section>
      <Section title={`Your plan: ${plan.name}`} about="Whoever runs this Dormouse can change it.">
        <Facts facts={limitsInWords(plan.limits)} />
      </Section>
    </>
  );
}
