// The most that all accounts together may spend in a day. No model call waits to ask: each Actor reports afterwards,
// hears the deployment's total in return, and shares it with the other Actors of its isolate.
import { and, eq } from "drizzle-orm";
import { type Database, param, prepared } from "../../platform/db/database.ts";
import { kv } from "../../platform/db/kv.ts";
import { logError } from "../../platform/log.ts";
import { Amount, type Settings, settings } from "../../platform/settings.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { UsageSums } from "../interfaces/usage.ts";
import { planSettings } from "./limits.ts";
import { storedBytes } from "./storage.ts";
import { spending } from "./tables.ts";
import { sumsOver } from "./usage-figures.ts";

interface Share {
  unreported: number;
  reporting?: Promise<void> | undefined;
}

interface Ledger {
  day: string;
  globalTotal: number;
  /** What this isolate's Actors have set aside or spent since they last reported. */
  unreported: number;
  shares: WeakMap<Database, Share>;
}

const MIN_DEFAULT_TOKENS = 100_000_000;
const PLANS_BY_DEFAULT = 20;
/** Lets the calls of a quick turn share one report. */
const REPORT_DELAY_MS = 500;
export const NEAR_BUDGET_SHARE = 0.9;

const globalBudgetSettings = settings({
  DEPLOYMENT_DAILY_TOKENS: Amount.optional().describe(
    "The [ceiling](../hosting/operating.md#the-ceiling) for all accounts together. By default 100000000, or 20 default plans if that is more",
  ),
});

/**
 * Stored only near the ceiling. Otherwise an Actor that wakes in a fresh isolate would not know the total, and make one
 * more call.
 */
const lastGlobalTotal = kv<{ day: string; tokens: number }>("deployment-tokens");

const totals = prepared((db) =>
  db
    .select(sumsOver(spending))
    .from(spending)
    .where(and(eq(spending.day, param("day")), eq(spending.payer, "operator"))),
);

const globalBudgets = new WeakMap<object, number>();
let current: Ledger | undefined;

export const getGlobalBudget: Settings<number> = (env) =>
  globalBudgets.getOrInsertComputed(
    env,
    () =>
      globalBudgetSettings(env).DEPLOYMENT_DAILY_TOKENS ??
      Math.max(MIN_DEFAULT_TOKENS, PLANS_BY_DEFAULT * planSettings(env).PLAN_DAILY_TOKENS),
  );

export function globalTokensLeft({ db, env }: Actor, day: string): number {
  const { globalTotal, unreported } = getLedger(day);
  const stored = lastGlobalTotal.read(db);
  const reported = Math.max(globalTotal, stored?.day === day ? stored.tokens : 0);
  return Math.floor(getGlobalBudget(env) - reported - unreported);
}

/** Counts tokens against the ceiling at once. They are negative when a call cost less than was set aside. */
export function chargeGlobalBudget({ db }: Actor, day: string, tokens: number): void {
  const ledger = getLedger(day);
  ledger.unreported += tokens;
  ledger.shares.getOrInsert(db, { unreported: 0 }).unreported += tokens;
}

export function reportUsageSoon(actor: Actor, day: string): void {
  reportUsage(actor, day).catch((error: unknown) =>
    logError("usage.unreported", error, { account: actor.account }),
  );
}

/** Resolves once the deployment has heard of all that this account has set aside or spent. */
export function reportUsage(actor: Actor, day: string): Promise<void> {
  const ledger = getLedger(day);
  const share = ledger.shares.getOrInsert(actor.db, { unreported: 0 });
  share.reporting ??= sendReport(actor, ledger, share);
  return share.reporting;
}

async function sendReport(actor: Actor, ledger: Ledger, share: Share): Promise<void> {
  const { db, env } = actor;
  const [send] = actor.handlers("reportUsage");
  const { day } = ledger;
  if (!send) return;
  await scheduler.wait(REPORT_DELAY_MS);
  const sent = share.unreported;
  try {
    const sums = totals(db).get({ day }) as UsageSums;
    ledger.globalTotal = await send(actor, { day, ...sums, storedBytes: storedBytes(db) });
  } finally {
    share.reporting = undefined;
  }
  share.unreported -= sent;
  ledger.unreported -= sent;

  const stored = lastGlobalTotal.read(db);
  const matters =
    stored?.day === day
      ? stored.tokens !== ledger.globalTotal
      : ledger.globalTotal > NEAR_BUDGET_SHARE * getGlobalBudget(env);
  if (matters) lastGlobalTotal.write(db, { day, tokens: ledger.globalTotal });
  if (share.unreported !== 0) await reportUsage(actor, day);
}

/** A call that ends after midnight gets a ledger of its own, which leaves the new day's alone. */
function getLedger(day: string): Ledger {
  if (current?.day === day) return current;
  const ledger: Ledger = { day, globalTotal: 0, unreported: 0, shares: new WeakMap() };
  if (!current || day > current.day) current = ledger;
  return ledger;
}
