import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { change, useRead } from "../api/reads.ts";
import { NO_TIME_LIMIT } from "../api/request.ts";
import { api } from "../api/session.ts";
import { dotted, formatDateTime, formatLabel } from "../ui/format.ts";
import { Badge, Row, Section } from "../ui/page.tsx";
import { Act, List } from "../ui/parts.tsx";
import { Loaded } from "../ui/states.tsx";
import { DAYS_SHOWN, Gauge, UsageChart } from "../usage/chart.tsx";
import { CostSummary, Totals } from "../usage/totals.tsx";

const HEALTH = {
  ok: <Badge tone="good">Working</Badge>,
  failing: <Badge tone="bad">Failing</Badge>,
  off: <Badge>Not set up</Badge>,
};

export function Overview(): ReactNode {
  return (
    <Loaded read={useRead("GET /api/operator/usage", { query: { days: DAYS_SHOWN } })}>
      {({ ceiling, today, liftsAt, days, heaviest }) => (
        <>
          <Section
            title="Tokens that you pay for"
            about={`Today against the whole deployment’s ceiling, then the last ${DAYS_SHOWN} days. A cached token counts as only part of a token.`}
          >
            <Gauge
              label="Today"
              used={today}
              most={ceiling}
              words={`${today.toLocaleString()} of ${ceiling.toLocaleString()}`}
            />
            <CostSummary rows={days} days={DAYS_SHOWN} />
            <UsageChart spent={days} cap={ceiling} liftsAt={liftsAt} />
            {heaviest.length > 0 && (
              <Totals
                heading="Heaviest accounts"
                totals={heaviest.map((used) => [used.label || used.account, used])}
              />
            )}
          </Section>
          <Health />
          <ParkedEvents />
        </>
      )}
    </Loaded>
  );
}

/** Runs only on request, since each check is a paid call. */
function Health(): ReactNode {
  const { data, mutateAsync } = useMutation({
    mutationFn: () => api("GET /api/operator/health", NO_TIME_LIMIT),
  });
  return (
    <Section
      title="Health"
      about="Calls each service, and tries the model for a tool call, an image and a cache hit. That takes some 10,000 tokens."
      actions={
        <Act done="Checked." onPress={() => mutateAsync()}>
          Check now
        </Act>
      }
    >
      <List label="Services" items={data?.services ?? []}>
        {({ name, status, detail, ms }) => (
          <Row key={name} title={formatLabel(name)} detail={dotted(detail, status !== "off" && `${ms} ms`)}>
            {HEALTH[status]}
          </Row>
        )}
      </List>
    </Section>
  );
}

function ParkedEvents(): ReactNode {
  return (
    <Section title="Parked events" about="Matrix events that were given up on. Their content is not shown.">
      <Loaded read={useRead("GET /api/operator/parked")}>
        {({ events }) => (
          <List label="Parked events" items={events} empty={<p className="detail">There are none.</p>}>
            {({ id, room, event, fault, at }) => (
              <Row key={id} title={fault} detail={dotted(formatDateTime(at), room, event)}>
                <Act
                  label={`Dismiss ${event}`}
                  onPress={() => change("DELETE /api/operator/parked/{id}", { params: { id } })}
                >
                  Dismiss
                </Act>
              </Row>
            )}
          </List>
        )}
      </Loaded>
    </Section>
  );
}
