import { and, count, desc, eq, gte, sql } from "drizzle-orm";
import { z } from "zod";
import {
  type AccountId,
  capLiftsAt,
  figuresOver,
  firstDayOfLast,
  getGlobalBudget,
  Timestamp,
  timestamp,
  today,
  UsageFigures,
} from "../../actor/index.ts";
import { type RegistryRoute, registryRoute } from "../registry.ts";
import { members, usage, user } from "../tables.ts";
import { totalOn, USAGE_DAYS } from "../usage.ts";

const HEAVIEST = 10;

const sums = figuresOver(usage);

export const usageRoute: RegistryRoute = registryRoute({
  method: "get",
  path: "/api/operator/usage",
  summary:
    "Read the tokens that the operator pays for and their cost, against the ceiling, by day and by account",
  access: "operator",
  query: z.object({
    days: z.coerce.number().int().min(1).max(USAGE_DAYS).default(30),
    account: z.string().optional().describe("Keeps `days` and `heaviest` to one account"),
  }),
  response: z.object({
    ceiling: z.number(),
    today: z.int(),
    liftsAt: Timestamp,
    days: z.array(UsageFigures.extend({ day: z.iso.date(), accounts: z.int() })),
    heaviest: z.array(UsageFigures.extend({ account: z.string(), label: z.string() })),
  }),
  run({ db, env }, { query: { days, account } }) {
    const wanted = and(
      gte(usage.day, firstDayOfLast(days)),
      account ? eq(usage.account, account as AccountId) : undefined,
    );
    return {
      ceiling: getGlobalBudget(env),
      today: totalOn(db, today()),
      liftsAt: timestamp(capLiftsAt()),
      days: db
        .select({ day: usage.day, ...sums, accounts: count() })
        .from(usage)
        .where(wanted)
        .groupBy(usage.day)
        .orderBy(desc(usage.day))
        .all(),
      heaviest: db
        .select({
          account: usage.account,
          label: sql<string>`coalesce(${user.email}, ${members.subject}, '')`,
          ...sums,
        })
        .from(usage)
        .leftJoin(members, eq(members.account, usage.account))
        .leftJoin(user, eq(user.id, members.userId))
        .where(wanted)
        .groupBy(usage.account)
        .orderBy(desc(sums.tokens))
        .limit(HEAVIEST)
        .all(),
    };
  },
});
