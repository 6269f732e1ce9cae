import { and, eq, exists, gt, lt, notInArray, or, sql } from "drizzle-orm";
import { alias } from "drizzle-orm/sqlite-core";
import {
  type AccountId,
  firstDayOfLast,
  getGlobalBudget,
  NEAR_BUDGET_SHARE,
  today,
  type UsageReport,
} from "../actor/index.ts";
import type { Database } from "../platform/index.ts";
import { OUTSIDE } from "../router/tokens.ts";
import { enrol } from "./members.ts";
import type { Registry } from "./registry.ts";
import { members, session, usage, verification } from "./tables.ts";

export const USAGE_DAYS = 366;

/** Total tokens by day. Summed once after the object wakes, then updated from each report. */
const totals = new WeakMap<Database, Map<string, number>>();

/** Returns the tokens of all accounts on that day. */
export function recordUsage(db: Database, account: AccountId, report: UsageReport): number {
  const { day, ...figures } = report;
  const sameDay = and(eq(usage.account, account), eq(usage.day, day));
  const earlier = db.select().from(usage).where(sameDay).get();
  // An outside issuer's account is created by its first token, so this report is how the Accounts object learns of it.
  if (!earlier) enrol(db, { account, issuer: OUTSIDE });
  // Prune on the first report of each day, so that an idle deployment needs no alarm.
  if (!earlier && !db.select().from(usage).where(eq(usage.day, day)).limit(1).get()) prune(db);
  const total = totalOn(db, day) + report.tokens - (earlier?.tokens ?? 0);
  db.insert(usage)
    .values({ account, ...report })
    .onConflictDoUpdate({ target: [usage.account, usage.day], set: figures })
    .run();
  totals.get(db)?.set(day, total);
  return total;
}

export function totalOn(db: Database, day: string): number {
  const tokens = sql<number>`total(${usage.tokens})`;
  const sum = db.select({ tokens }).from(usage).where(eq(usage.day, day));
  return totals.getOrInsert(db, new Map()).getOrInsertComputed(day, () => sum.get()?.tokens ?? 0);
}

/** Open sign-up pauses near the budget, since a new account can make one call before it learns of the limit. */
export function isNearGlobalBudget({ db, env }: Registry): boolean {
  return totalOn(db, today()) > NEAR_BUDGET_SHARE * getGlobalBudget(env);
}

function prune(db: Database): void {
  // Each account's latest row is kept however old, since it gives the last active day and the stored bytes.
  const later = alias(usage, "later");
  const isLater = and(eq(later.account, usage.account), gt(later.day, usage.day));
  const isSuperseded = exists(db.select().from(later).where(isLater));
  const isNobodys = notInArray(usage.account, db.select({ account: members.account }).from(members));
  db.delete(usage)
    .where(and(lt(usage.day, firstDayOfLast(USAGE_DAYS)), or(isSuperseded, isNobodys)))
    .run();
  // better-auth never deletes an expired session or passkey challenge unless it is presented again.
  for (const table of [session, verification]) db.delete(table).where(lt(table.expiresAt, new Date())).run();
}
