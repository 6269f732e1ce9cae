// What an account may use. Its plan is stored here, so that no limit needs a look-up elsewhere.

import { z } from "zod";
import { formatCount } from "../../cortex/recall/lines.ts";
import type { Database } from "../../platform/db/database.ts";
import { kv } from "../../platform/db/kv.ts";
import { UserError } from "../../platform/errors.ts";
import { Amount, settings } from "../../platform/settings.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { Rpc } from "../interfaces/rpc.ts";

export const PlanLimits = z.strictObject({
  messagesPerMinute: z.int().min(0),
  dailyTokens: z.int().min(0),
  storageMb: z.number().min(0),
  schedules: z.int().min(0),
});
export type PlanLimits = z.infer<typeof PlanLimits>;

/** The limits that it leaves out are those of the settings. */
export interface AccountPlan {
  name: string;
  limits: Partial<PlanLimits>;
}

export const DEFAULT_PLAN: AccountPlan = { name: "default", limits: {} };

export const planSettings = settings({
  PLAN_MESSAGES_PER_MINUTE: Amount.transform(Math.floor)
    .default(60)
    .describe("The default [plan](../hosting/operating.md#plans)'s messages a minute"),
  PLAN_DAILY_TOKENS: Amount.transform(Math.floor).default(5_000_000).describe("Its tokens a day"),
  PLAN_STORAGE_MB: Amount.default(1000).describe("Its storage"),
  PLAN_SCHEDULES: Amount.transform(Math.floor).default(2000).describe("Its number of schedules"),
});

const MINUTE_MS = 60_000;

/** An object is evicted after ten idle seconds at the soonest. */
const EVICTIONS_PER_MINUTE = 6;

interface Minute {
  since: number;
  messages: number;
}

const assigned = kv<AccountPlan>("plan");

/** Stored, because an object can be evicted several times a minute. Guests and a client's own requests cannot use up the owner's count. */
const minutes = {
  owner: kv<Minute>("minute"),
  guests: kv<Minute>("guests-minute"),
  clientTasks: kv<Minute>("client-tasks-minute"),
};
/** Low counts are kept only in memory. Even if every eviction loses one, the limit still holds. */
const unstored = new WeakMap<Database, Map<string, Minute>>();

export const setPlan: Rpc<AccountPlan, void> = {
  name: "plan.set",
  allowWhenInactive: true,
  run: ({ db }, plan) => assigned.write(db, plan),
};

export function defaultLimits(env: object): PlanLimits {
  const given = planSettings(env);
  return {
    messagesPerMinute: given.PLAN_MESSAGES_PER_MINUTE,
    dailyTokens: given.PLAN_DAILY_TOKENS,
    storageMb: given.PLAN_STORAGE_MB,
    schedules: given.PLAN_SCHEDULES,
  };
}

export function getAccountPlan({ db, env }: Actor): { name: string; limits: PlanLimits } {
  const { name, limits } = assigned.read(db) ?? DEFAULT_PLAN;
  return { name, limits: { ...defaultLimits(env), ...limits } };
}

/** Counts a message that will start a turn, or refuses it. */
export function countMessage(actor: Actor, from: keyof typeof minutes): void {
  const most = getAccountPlan(actor).limits.messagesPerMinute;
  const now = Date.now();
  const held = unstored.getOrInsert(actor.db, new Map());
  const last = held.get(from) ?? minutes[from].read(actor.db);
  const { since, messages } = last && now - last.since < MINUTE_MS ? last : { since: now, messages: 0 };
  if (messages >= most) {
    const wait = Math.ceil((since + MINUTE_MS - now) / 1000);
    throw new UserError(
      "rate_limited",
      `The plan allows ${formatCount(most, "message")} a minute. Send this one again in ${formatCount(wait, "second")}.`,
      wait,
    );
  }
  const minute = { since, messages: messages + 1 };
  if (minute.messages * EVICTIONS_PER_MINUTE <= most) return void held.set(from, minute);
  held.delete(from);
  minutes[from].write(actor.db, minute);
}
