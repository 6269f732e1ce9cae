// The most that all accounts together may spend in a day. No model call waits to ask: each Actor reports afterwards,
// hears the deployment's total in return, and shares it with the other Actors of its isolate.
import { and, eq } from "drizzle-orm";
import { type Database, given, prepared } from "../../platform/db/database.ts";
import { mark } from "../../platform/db/kv.ts";
import type { Actor } from "../interfaces/actor.ts";
import { logError } from "../../platform/log.ts";
import { planSettings } from "./limits.ts";
import { storedBytes } from "./storage.ts";
import { Amount, type Settings, settings } from "../../platform/settings.ts";
import { spending } from "./tables.ts";
import type { Sums } from "../interfaces/usage.ts";
import { sumsOver } from "./usage-figures.ts";



interface Share {
  unreported: number;
  reporting?: Promise<void> | undefined;
}

interface Ledger {
  day: string;
  heard: number;
  /** What this isolate's Actors have set aside or spent since they last reported. */
  unreported: number;
  shares: WeakMap<Database, Share>;
}

const LEAST_DEFAULT = 100_000_000;
const PLANS_BY_DEFAULT = 20;
/** Lets the calls of a quick turn share one report. */
const REPORT_DELAY_MS = 500;
export const NEAR = 0.9;

const ceilingSettings = settings({
  DEPLOYMENT_DAILY_TOKENS: Amount.optional().describe(
    "The [ceiling](operating.md#the-ceiling) for all accounts together. By default 100000000, or 20 default plans if that is more",
  ),
});

/** Stored near the ceiling, so that waking in an isolate which has heard nothing does not buy another call. */
const lastHeard = mark<{ day: string; tokens: number }>("deployment-tokens");

const totals = prepared((db) =>
  db
    .select(sumsOver(spending))
    .from(spending)
    .where(and(eq(spending.day, given("day")), eq(spending.payer, "operator")))
    .prepare(),
);

const ceilings = new WeakMap<object, number>();
let current: Ledger | undefined;

export const ceilingOf: Settings<number> = (env) =>
  ceilings.getOrInsertComputed(
    env,
    () =>
      ceilingSettings(env).DEPLOYMENT_DAILY_TOKENS ??
      Math.max(LEAST_DEFAULT, PLANS_BY_DEFAULT * planSettings(env).PLAN_DAILY_TOKENS),
  );

export function leftUnderCeiling({ db, env }: Actor, day: string): number {
  const { heard, unreported } = ledgerOf(day);
  const stored = lastHeard.read(db);
  return Math.floor(ceilingOf(env) - Math.max(heard, stored?.day === day ? stored.tokens : 0) - unreported);
}

/** Counts tokens against the ceiling at once. They are negative when a call cost less than was set aside. */
export function charge({ db }: Actor, day: string, tokens: number): void {
  const ledger = ledgerOf(day);
  ledger.unreported += tokens;
  ledger.shares.getOrInsert(db, { unreported: 0 }).unreported += tokens;
}

export function reportSoon(actor: Actor, day: string): void {
  report(actor, day).catch((error: unknown) =>
    logError("usage.unreported", error, { account: actor.account }),
  );
}

/** Resolves once the deployment has heard of all that this account has set aside or spent. */
export function report(actor: Actor, day: string): Promise<void> {
  const ledger = ledgerOf(day);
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
    const sums = totals(db).get({ day }) as Sums;
    ledger.heard = await send(actor, { day, ...sums, storedBytes: storedBytes(db) });
  } finally {
    share.reporting = undefined;
  }
  share.unreported -= sent;
  ledger.unreported -= sent;

  const stored = lastHeard.read(db);
  const matters = stored?.day === day ? stored.tokens !== ledger.heard : ledger.heard > NEAR * ceilingOf(env);
  if (matters) lastHeard.write(db, { day, tokens: ledger.heard });
  if (share.unreported !== 0) await report(actor, day);
}

/** A call that ends after midnight gets a ledger of its own, which leaves the new day's alone. */
function ledgerOf(day: string): Ledger {
  if (current?.day === day) return current;
  const ledger: Ledger = { day, heard: 0, unreported: 0, shares: new WeakMap() };
  if (!current || day > current.day) current = ledger;
  return ledger;
}
