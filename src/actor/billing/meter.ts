import { and, desc, eq, gte, sql } from "drizzle-orm";
import type { Meter, TokenUsage } from "../../agent/model.ts";
import { type Database, param, params, prepared } from "../../platform/db/database.ts";
import { unlessAborted } from "../../platform/deadline.ts";
import { UserError } from "../../platform/errors.ts";
import { hash } from "../../platform/hash.ts";
import { getTimeZone, localTime } from "../account/profile.ts";
import { getAccountStatus, refuseIfSuspended } from "../account/status.ts";
import { getConfig } from "../config/config.ts";
import type { Prices } from "../config/model-settings.ts";
import type { UsageCategory } from "../conversations/options.ts";
import type { Actor } from "../interfaces/actor.ts";
import { type Budget, UsageFigures } from "../interfaces/usage.ts";
import { chargeGlobalBudget, getGlobalBudget, globalTokensLeft, reportUsageSoon } from "./global-budget.ts";
import { allowanceSection, guestLimits } from "./guest-allowance.ts";
import { getAccountPlan } from "./limits.ts";
import { type Bill, billFor } from "./prices.ts";
import { guestTokens, spending } from "./tables.ts";
import { figuresOver } from "./usage-figures.ts";

/** The deployment's ceiling counts only what the operator pays for. */
export type Payer = "operator" | "user";

export interface Spending extends UsageFigures {
  day: string;
  model: string;
  cause: UsageCategory;
  estimated: number;
  ownKey: number;
}

export interface MeterOptions {
  payer?: Payer;
  budget?: Budget | undefined;
  prices?: Prices | undefined;
  /** Told what each call used, once it has ended. */
  onUsage?: ((used: TokenUsage) => void) | undefined;
}

/** A call does not fit in what is left of the day's cap or ceiling, though it would in a fresh day's. */
export class SpentForToday extends UserError {}

/** An answer that could not be even this long is not worth starting. */
const MIN_OUTPUT_TOKENS = 200;
const DAY_MS = 24 * 60 * 60_000;

const NOTHING: Bill = billFor({ input: 0, output: 0 }, undefined, 0);

const GUESTS_SPENT = "Today's allowance for guests is used up. It starts again at midnight UTC.";

const inFlight = new WeakMap<Database, Set<Promise<void>>>();

const total = prepared((db) =>
  db
    .select({ tokens: sql<number>`total(${spending.tokens})` })
    .from(spending)
    .where(
      and(
        eq(spending.day, param("day")),
        eq(spending.cause, sql`coalesce(${param("cause")}, ${spending.cause})`),
      ),
    ),
);

/** The columns that each call adds to. */
const SUMMED = [...UsageFigures.keyof().options, "estimated"] as const;

const add = prepared((db) => {
  const addTo = ({ name }: { name: string }) => sql.raw(`${name} + excluded.${name}`);
  return db
    .insert(spending)
    .values(params("day", "model", "cause", "payer", ...SUMMED))
    .onConflictDoUpdate({
      target: [spending.day, spending.model, spending.cause, spending.payer],
      set: Object.fromEntries(SUMMED.map((key) => [key, addTo(spending[key])])),
    });
});

/**
 * The most that a call can cost is stored as spent before it is made, and corrected after, so neither parallel calls
 * nor a crash can pass the cap. A call that fits only once others have settled waits for them.
 */
export function createMeter(actor: Actor, cause: UsageCategory, options: MeterOptions = {}): Meter {
  const { db } = actor;
  const { payer = "operator", budget, prices, onUsage } = options;
  const others = inFlight.getOrInsert(db, new Set());
  const left = (): number =>
    Math.min(
      tokensLeft(actor),
      cause === "guest" ? guestTokensLeft(actor) : Infinity,
      budget?.left() ?? Infinity,
    );
  return async (model, wanted, signal = new AbortController().signal) => {
    refuseIfSuspended(db);
    while (left() < wanted.input + wanted.output && others.size > 0)
      await unlessAborted(signal, Promise.race(others));
    const day = today();
    const shared = (): number => (payer === "operator" ? globalTokensLeft(actor, day) : Infinity);
    const [own, everyones] = [left(), shared()];
    const output = Math.min(wanted.output, Math.min(own, everyones) - wanted.input);
    const least = Math.min(wanted.output, MIN_OUTPUT_TOKENS);
    if (output < least) {
      if (budget?.left() === own && own <= everyones) throw new UserError("spent", budget.exhaustedMessage);
      if (cause === "guest") throw new UserError("spent", GUESTS_SPENT);
      const ceiling = payer === "operator" ? getGlobalBudget(actor.env) : Infinity;
      const fitsInADay = wanted.input + least <= Math.min(getAccountPlan(actor).limits.dailyTokens, ceiling);
      if (own <= everyones) throw usedUp(db, "Today's allowance of tokens", fitsInADay);
      // Other accounts' calls may since have cost less than was set aside for them.
      reportUsageSoon(actor, day);
      throw usedUp(db, "Today's allowance of tokens for everyone on this Dormouse", fitsInADay);
    }

    const started = Date.now();
    let billed = NOTHING;
    /** Replaces what is stored for this call. */
    const bill = (used: Omit<TokenUsage, "estimated">, { calls = 0, estimated = 0 } = {}): void => {
      const next = billFor(used, prices, started);
      const change = difference(next, billed);
      billed = next;
      add(db).run({ day, model, cause, payer, ...change, calls, estimated, unpriced: prices ? 0 : calls });
      if (payer === "operator") chargeGlobalBudget(actor, day, change.tokens);
      budget?.spend(change.tokens);
    };
    bill({ input: wanted.input, output }, { calls: 1, estimated: 1 });
    const { promise: settled, resolve } = Promise.withResolvers<void>();
    others.add(settled);
    return {
      output,
      extend(tokens: number) {
        const more = Math.max(0, Math.min(tokens, left(), shared()));
        if (more > 0) bill({ input: billed.input, output: billed.output + more });
        return more;
      },
      settle(used: TokenUsage) {
        if (!others.delete(settled)) return;
        resolve();
        bill(used, { estimated: used.estimated ? 0 : -1 });
        reportUsageSoon(actor, day);
        onUsage?.(used);
      },
    };
  };
}

function difference(next: Bill, last: Bill): Bill {
  return {
    input: next.input - last.input,
    cached: next.cached - last.cached,
    cacheWritten: next.cacheWritten - last.cacheWritten,
    output: next.output - last.output,
    tokens: next.tokens - last.tokens,
    cost: next.cost - last.cost,
  };
}

function usedUp(db: Database, allowance: string, fitsInADay: boolean): UserError {
  const lifts = localTime(capLiftsAt(), getTimeZone(db));
  return new (fitsInADay ? SpentForToday : UserError)(
    "spent",
    `${allowance} is used up. It starts again on ${lifts}. Reminders still arrive.`,
  );
}

export function tokensLeft(actor: Actor): number {
  return getAccountPlan(actor).limits.dailyTokens - tokensUsed(actor.db, today());
}

export function tokensUsed(db: Database, day: string): number {
  const { spentBefore } = getAccountStatus(db);
  const before = spentBefore?.day === day ? spentBefore.tokens : 0;
  return before + (total(db).get({ day, cause: null })?.tokens ?? 0);
}

export function guestTokensLeft(actor: Actor): number {
  const spent = total(actor.db).get({ day: today(), cause: "guest" })?.tokens ?? 0;
  return getConfig(actor, allowanceSection).daily_tokens - spent;
}

/** One guest's share of the day's tokens. The owner has none. */
export function guestBudget(actor: Actor, id: string | undefined): Budget | undefined {
  if (id === undefined) return undefined;
  const { db } = actor;
  const guest = hash("guest", id);
  const spent = (): number =>
    db
      .select()
      .from(guestTokens)
      .where(and(eq(guestTokens.guest, guest), eq(guestTokens.day, today())))
      .get()?.tokens ?? 0;
  return {
    left: () => guestLimits(actor).dailyTokens - spent(),
    spend(more) {
      const set = { day: today(), tokens: Math.max(0, spent() + more) };
      db.insert(guestTokens)
        .values({ guest, ...set })
        .onConflictDoUpdate({ target: guestTokens.guest, set })
        .run();
    },
    exhaustedMessage:
      "Your share of today's allowance for guests is used up. It starts again at midnight UTC.",
  };
}

export function capLiftsAt(): number {
  return (Math.floor(Date.now() / DAY_MS) + 1) * DAY_MS;
}

/** By day, model and cause. */
export function spendingSince(db: Database, days: number): Spending[] {
  const { day, model, cause, payer, input, output, estimated } = spending;
  return db
    .select({
      day,
      model,
      cause,
      ...figuresOver(spending),
      estimated: sql<number>`total(${estimated})`,
      ownKey: sql<number>`total(iif(${payer} = 'user', ${input} + ${output}, 0))`,
    })
    .from(spending)
    .where(gte(day, firstDayOfLast(days)))
    .groupBy(day, model, cause)
    .orderBy(desc(day))
    .all();
}

/** The first of the last so many UTC days, today included. */
export function firstDayOfLast(days: number): string {
  return today(Date.now() - (days - 1) * DAY_MS);
}

export function today(now = Date.now()): string {
  return new Date(now).toISOString().slice(0, 10);
}
