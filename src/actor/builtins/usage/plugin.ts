import { z } from "zod";
import { formatCount } from "../../../cortex/recall/lines.ts";
import { bulletList, joinParagraphs } from "../../../platform/markdown.ts";
import { getTimeZone, localTime } from "../../account/profile.ts";
import { getAccountPlan, PlanLimits } from "../../billing/limits.ts";
import { capLiftsAt, spendingSince, tokensLeft } from "../../billing/meter.ts";
import { storedBytes } from "../../billing/storage.ts";
import { describeUsage } from "../../billing/usage-wording.ts";
import { endpoint, Timestamp, timestamp } from "../../http/endpoint.ts";
import type { Command } from "../../interfaces/command.ts";
import type { Plugin } from "../../interfaces/plugin.ts";
import { UsageFigures } from "../../interfaces/usage.ts";

const Row = UsageFigures.extend({
  day: z.iso.date().describe("In UTC"),
  model: z.string(),
  cause: z.string(),
  estimated: z.int().describe("How many of the calls have no figures from their provider"),
  ownKey: z.int().describe("How many of the input and output tokens went to the user's own provider"),
});

const DAYS_SHOWN = 30;

const command: Command = {
  name: "usage",
  summary: "Show the tokens used today and lately, and their cost",
  access: "private",
  run({ actor }) {
    const { db } = actor;
    const today = spendingSince(db, 1);
    const causes = Array.from(
      Map.groupBy(today, ({ cause }) => cause),
      ([cause, rows]) => `${cause}: ${describeUsage(rows)}`,
    );
    const left = formatCount(Math.max(0, tokensLeft(actor)), "token");
    return joinParagraphs(
      `Today: ${describeUsage(today)}.`,
      causes.length > 1 ? bulletList(causes) : "",
      `In ${DAYS_SHOWN} days: ${describeUsage(spendingSince(db, DAYS_SHOWN))}.`,
      `You have ${left} left until ${localTime(capLiftsAt(), getTimeZone(db))}.`,
    );
  },
};

export const usage: Plugin = {
  name: "usage",
  commands: [command],
  http: {
    endpoints: [
      endpoint({
        method: "get",
        path: "/api/usage",
        summary:
          "Read the plan, the storage used, the tokens and their cost by day, model and cause, and what is left of today's",
        query: z.object({ days: z.coerce.number().int().min(1).max(366).default(30) }),
        response: z.object({
          plan: z.object({ name: z.string(), limits: PlanLimits }),
          storedBytes: z.int(),
          cap: z.number(),
          left: z.number(),
          liftsAt: Timestamp,
          usage: z.array(Row),
        }),
        run: (actor, { query }) => ({
          plan: getAccountPlan(actor),
          storedBytes: storedBytes(actor.db),
          cap: getAccountPlan(actor).limits.dailyTokens,
          left: Math.max(0, tokensLeft(actor)),
          liftsAt: timestamp(capLiftsAt()),
          usage: spendingSince(actor.db, query.days),
        }),
      }),
    ],
  },
};
