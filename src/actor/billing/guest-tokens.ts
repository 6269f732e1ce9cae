import { and, eq } from "drizzle-orm";
import { hash } from "../../platform/hash.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { Budget } from "../interfaces/usage.ts";
import { guestLimits } from "./guest-allowance.ts";
import { today } from "./meter.ts";
import { guestTokens } from "./tables.ts";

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
